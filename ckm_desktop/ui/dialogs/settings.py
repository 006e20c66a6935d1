"""Settings. Each change applies at once and can be undone."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QTabWidget

from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.dialogs.draft import Field
from ckm_desktop.ui.settings.engines import EnginesTab
from ckm_desktop.ui.settings.form import SettingsForm
from ckm_desktop.ui.settings.general import GeneralTab, ReadingTab
from ckm_desktop.ui.settings.spending import SpendingTab


class SettingsDialog(Dialog):
    lasting_draft = False  # a key pasted into the wrong field must not reach a file

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Settings")
        self.engines = EnginesTab(self)
        self.spending = SpendingTab(self)
        self.reading = ReadingTab(self)
        self.general = GeneralTab(self)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.setAccessibleName("Settings")
        self.tabs.addTab(self.engines, "Engines")
        self.tabs.addTab(self.spending, "Spending")
        self.tabs.addTab(self.reading, "Reading")
        self.tabs.addTab(self.general, "General")
        self.body.addWidget(self.tabs)
        self.set_size(62, 44)
        self.tabs.currentChanged.connect(self._refresh)
        context.changed.connect(self._refresh)
        self._refresh()

    def drafted_fields(self) -> list[Field]:
        """Only those that do not save themselves."""
        saved = [field for tab in self.findChildren(SettingsForm) for field in tab.inputs.values()]
        return [field for field in super().drafted_fields() if field not in saved]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter confirms a field; it must not also close the dialog.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def done(self, result: int) -> None:
        # Leaving the field saves what was being typed in it.
        if focused := QApplication.focusWidget():
            focused.clearFocus()
        super().done(result)

    def _refresh(self) -> None:
        tab = self.tabs.currentWidget()
        assert isinstance(tab, SettingsForm)
        tab.refresh()
