"""Editing a claim's wording or a sub-theme's notes."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QPlainTextEdit

from ckm_desktop.domain.edit import Edit
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import label


class TextDialog(Dialog):
    def __init__(
        self,
        context: Context,
        title: str,
        hint: str,
        text: str,
        save: Callable[[str], Edit],
        *,
        subject: object,
    ) -> None:
        super().__init__(context, title, subject=subject)
        self._save = save
        self.editor = QPlainTextEdit(tabChangesFocus=True)
        self.editor.setPlainText(text)
        self.editor.setAccessibleName(title)
        self.editor.setMinimumWidth(32 * self.fontMetrics().height())
        self.body.addWidget(label(f"{hint} Ctrl+Enter saves.", "muted", wrap=True))
        self.body.addWidget(self.editor)
        self.add_primary("Save", self.save)
        QShortcut(QKeySequence("Ctrl+Return"), self, self.save)

    def save(self) -> None:
        text, save = self.editor.toPlainText(), self._save
        self.context.edit(lambda: save(text), self.accept, failed=self.show_error)
