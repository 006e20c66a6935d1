"""What a place says while it has nothing to show: why, and what to do next."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QWidget

from ckm_desktop.ui.widgets.basics import MARGIN, STRETCH, boxed, button, column, label, row

Offer = tuple[str, Callable[[], object]]

_WIDTH_IN_CHARACTERS = 62


class EmptyState(QWidget):
    def __init__(self, title: str = "", text: str = "", offer: Offer | None = None) -> None:
        super().__init__()
        self.title = label(role="heading", wrap=True)
        self.text = label(role="muted", wrap=True)
        self.button = button("", self._accept_offer, primary=True)
        for line in (self.title, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = boxed(
            column(STRETCH, self.title, self.text, row(STRETCH, self.button, STRETCH), STRETCH)
        )
        middle.setMaximumWidth(self.fontMetrics().averageCharWidth() * _WIDTH_IN_CHARACTERS)
        self.setLayout(row(middle, margin=MARGIN))
        self.say(title, text, offer)

    def say(self, title: str, text: str = "", offer: Offer | None = None) -> None:
        self.title.setText(title)
        self.text.setText(text)
        self._offer = offer
        self.button.setText(offer[0] if offer else "")
        if offer is None and self.button.hasFocus():
            self.setFocus()  # or the keyboard would wander off the page with the button
        self.button.setVisible(offer is not None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self._offer:
            self.button.setFocus()

    def _accept_offer(self) -> None:
        if self._offer:
            self._offer[1]()
