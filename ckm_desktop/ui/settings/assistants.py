"""The lines that connect an assistant to the notebook."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QPlainTextEdit

from ckm_desktop.app.assistant import client_setups
from ckm_desktop.ui.settings.form import SettingsForm
from ckm_desktop.ui.widgets.basics import STRETCH, button, choice, label, named, row
from ckm_desktop.ui.widgets.screens import Dialog

_LINES = 17  # the longest setup, with the box's frame


class AssistantsTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        self._setups = client_setups()
        self.client = choice("Assistant", [setup.client for setup in self._setups])
        self.where = label(wrap=True)
        self.lines = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Lines to paste")
        self.lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.lines.setMinimumHeight(_LINES * self.lines.fontMetrics().lineSpacing())
        self.copy = button("Copy", lambda: self.context.copy(self.lines.toPlainText(), "the lines"))
        self.add_note(
            "An assistant that you already use can search this notebook, check ideas, and add "
            "hypotheses and notes. It needs no key, changes nothing that is there, and never uses "
            "the model that you chose here."
        )
        self.form.add("Assistant", row(self.client, STRETCH, self.copy))
        self.form.addRow(self.where)
        self.form.addRow(self.lines)
        self.add_note(
            "What it reads goes to its maker. Your notes, own hypotheses and unpublished PDFs "
            "are left out unless you have agreed to send your own words."
        )
        self.client.currentIndexChanged.connect(self._show)
        self._show(0)

    def _show(self, index: int) -> None:
        self.where.setText(self._setups[index].where)
        self.lines.setPlainText(self._setups[index].lines)
