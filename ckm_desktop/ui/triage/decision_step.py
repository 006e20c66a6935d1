"""Step 5: the reason for a discard, typed or picked from the usual ones."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from ckm_desktop.triage.protocol import DISCARD_REASONS
from ckm_desktop.ui.widgets.basics import column, label


class DecisionStep(QWidget):
    confirmed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.reason = QLineEdit(placeholderText="Type one, or pick with ↑ and ↓; Enter discards")
        self.reason.setAccessibleName("Reason for discarding")
        self.reason.returnPressed.connect(self.confirmed)
        self.usual = QListWidget()
        self.usual.setAccessibleName("Usual reasons")
        self.usual.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.usual.setSpacing(3)
        self.usual.addItems(DISCARD_REASONS)
        self.usual.currentTextChanged.connect(self.reason.setText)
        self.usual.clicked.connect(lambda: self.reason.setFocus())
        self.usual.doubleClicked.connect(self.confirmed)
        why = label(
            "If you discard it, why? The reason informs the next cards.", "muted", wrap=True
        )
        self.setLayout(column(why, self.reason, self.usual, gap=4))

    def clear(self) -> None:
        self.usual.setCurrentRow(-1)
        self.reason.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The arrows that the reason's field passes on pick a usual reason."""
        if event.key() == Qt.Key.Key_Down:
            self.usual.setCurrentRow((self.usual.currentRow() + 1) % self.usual.count())
        elif event.key() == Qt.Key.Key_Up:
            self.usual.setCurrentRow((max(self.usual.currentRow(), 0) - 1) % self.usual.count())
        else:
            super().keyPressEvent(event)
