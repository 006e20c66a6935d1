"""A text field that searches as the user types."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from ckm_desktop.ui import icons

_PAUSE_MS = 150


class SearchBox(QLineEdit):
    settled = Signal()  # the typing has paused

    def __init__(self, name: str, placeholder: str, results: QWidget) -> None:
        super().__init__(placeholderText=placeholder, clearButtonEnabled=True)
        self.setAccessibleName(name)
        self.addAction(icons.icon("magnifying-glass"), QLineEdit.ActionPosition.LeadingPosition)
        self._results = results
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self.settled)
        self.textEdited.connect(lambda: self._pause.start())

    def enter(self, text: str) -> None:
        """Search for this at once."""
        self._pause.stop()
        self.setText(text)
        self.settled.emit()

    def take_focus(self) -> None:
        self.setFocus()
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if self._pause.isActive():
                self.enter(self.text())
            self._results.setFocus()
        elif event.key() == Qt.Key.Key_Escape and self.text():
            self.enter("")
        else:
            super().keyPressEvent(event)
