"""Labels, buttons, inputs and layouts in the app's style. Text given to them stays text."""

import html
from collections.abc import Callable, Iterable, Mapping
from typing import Literal, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.background import delayed

Box = TypeVar("Box", bound=QBoxLayout)
Widget = TypeVar("Widget", bound=QWidget)
Item = QWidget | QLayout | None
Margin = int | tuple[int, int, int, int]  # all round, or left, top, right and bottom
Offer = tuple[str, Callable[[], object]]  # a button's text, and what it does
LabelRole = Literal["body", "title", "heading", "strong", "muted", "good", "warning", "error"]

GAP = 8
MARGIN = 16
STRETCH = None  # among a layout's items: the space left over
_FIELD_PADDING = 6  # a field's border and padding, which its title needs to be level with its text
_PAUSE_MS = 150
_WIDTH_IN_CHARACTERS = 62


def named(widget: Widget, name: str) -> Widget:
    """The widget, with the name that a screen reader speaks."""
    widget.setAccessibleName(name)
    return widget


def label(text: str = "", role: LabelRole = "body", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


class Notice(QLabel):
    """Wrapped plain text that takes no room while it is empty."""

    def __init__(self, role: LabelRole) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setProperty("role", role)
        self.hide()

    def say(self, text: str) -> None:
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line of plain text that takes the room it is given and has a tooltip if that is short."""

    def __init__(self, text: str = "", role: LabelRole = "body") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.elide = Qt.TextElideMode.ElideRight

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self.elide, self.width())
        self.setToolTip("" if text == self.text() else tooltip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def tooltip(text: str) -> str:
    """For `setToolTip`, which would otherwise render any HTML in the text."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def button(text: str, handler: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(text.replace("&", "&&"), autoDefault=False)
    made.setProperty("primary", primary)
    made.clicked.connect(lambda: handler())
    return made


def link_button(text: str, handler: Callable[[], object]) -> QPushButton:
    """For a lesser action that stands in a line of text."""
    made = button(text, handler)
    made.setProperty("role", "link")
    return made


def tool_button(action: QAction, *, text: bool = True) -> QToolButton:
    """A flat button that follows an action's label, icon and enabled state."""
    made = named(QToolButton(), action.iconText())
    made.setDefaultAction(action)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def row(
    *items: Item, margin: Margin = 0, gap: int = GAP, stretch: Iterable[int] = ()
) -> QHBoxLayout:
    """`stretch` gives the first items their shares of the spare room."""
    return _filled(QHBoxLayout(), items, margin, gap, stretch)


def column(
    *items: Item, margin: Margin = 0, gap: int = GAP, stretch: Iterable[int] = ()
) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, gap, stretch)


def boxed(layout: QLayout, *, panel: bool = False) -> QFrame:
    """A layout as a widget; a panel has a tinted, rounded background."""
    frame = QFrame()
    frame.setProperty("role", "panel" if panel else "")
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout) -> QScrollArea:
    """For content that a small screen cannot hold. It has no frame, and takes no focus itself."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(boxed(layout))
    return area


def rule() -> QFrame:
    line = QFrame()
    line.setProperty("role", "rule")
    line.setFixedHeight(1)
    return line


def split(*parts: tuple[QWidget, int]) -> QSplitter:
    """Widgets side by side, each with its share of the width."""
    splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
    for position, (widget, share) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(position, min(share, 1))
    splitter.setSizes([share * 1000 for _, share in parts])
    policy = splitter.sizePolicy()
    policy.setVerticalStretch(1)
    splitter.setSizePolicy(policy)
    return splitter


def page_header(title: str, *items: Item, summary: QLabel | None = None) -> QFrame:
    """A page's title, with its controls on the right."""
    heading = label(title, "title")
    line = row(heading, summary or STRETCH, *items, margin=(MARGIN, 14, MARGIN, 12), stretch=(0, 1))
    line.addStrut(heading.fontMetrics().height() + 2 * GAP)  # as high with no buttons as with
    line.insertSpacing(1, GAP)
    return boxed(column(line, rule(), gap=0))


def _filled(
    layout: Box, items: tuple[Item, ...], margin: Margin, gap: int, stretch: Iterable[int]
) -> Box:
    layout.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    for position, share in enumerate(stretch):
        layout.setStretch(position, share)
    return layout


class Form(QFormLayout):
    def __init__(self) -> None:
        super().__init__(horizontalSpacing=MARGIN, verticalSpacing=GAP)

    def add(self, title: str, field: QWidget | QLayout) -> None:
        if isinstance(field, QWidget) and not field.accessibleName():
            field.setAccessibleName(title)
        heading = label(title)
        heading.setAlignment(Qt.AlignmentFlag.AlignTop)
        heading.setContentsMargins(0, _FIELD_PADDING, 0, 0)
        self.addRow(heading, field)


def choice(name: str, options: Iterable[str], chosen: str = "") -> QComboBox:
    """A mapping's values are shown, and its keys are the `currentData`."""
    box = named(QComboBox(), name)
    for key in options:
        box.addItem(options[key] if isinstance(options, Mapping) else key, str(key))
    box.setCurrentIndex(max(0, box.findData(str(chosen))))
    return box


def number(name: str, most: int, value: int = 1) -> QSpinBox:
    box = named(QSpinBox(minimum=1, maximum=most, value=value), name)
    box.setAlignment(Qt.AlignmentFlag.AlignRight)
    box.setFixedWidth(box.fontMetrics().horizontalAdvance("0" * 10))
    return box


class SearchBox(QLineEdit):
    settled = Signal()  # the typing has paused
    submitted = Signal()  # by Enter

    def __init__(self, name: str, placeholder: str, results: QWidget) -> None:
        super().__init__(placeholderText=placeholder, clearButtonEnabled=True)
        self.setAccessibleName(name)
        self.addAction(theme.icon("magnifying-glass"), QLineEdit.ActionPosition.LeadingPosition)
        self._results = results
        self._pause = delayed(self, _PAUSE_MS, self.settled.emit)
        self.textEdited.connect(lambda: self._pause.start())

    def enter(self, text: str) -> None:
        """Search for this at once."""
        self._pause.stop()
        self.setText(text)
        self.settled.emit()

    def settle(self) -> None:
        """Search now for what was just typed, instead of after the pause."""
        if self._pause.isActive():
            self.enter(self.text())

    def take_focus(self) -> None:
        self.setFocus()
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.settle()
            self._results.setFocus()
            if event.key() != Qt.Key.Key_Down:
                self.submitted.emit()
        elif event.key() == Qt.Key.Key_Escape and self.text():
            self.enter("")
        else:
            super().keyPressEvent(event)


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
            self.setFocus()  # hiding a focused button would move the focus off the page
        self.button.setVisible(offer is not None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self._offer:
            self.button.setFocus()

    def _accept_offer(self) -> None:
        if self._offer:
            self._offer[1]()
