"""Labels, buttons and layouts in the app's style. Text given to them always stays text."""

import html
from collections.abc import Callable
from typing import Literal, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

Box = TypeVar("Box", bound=QBoxLayout)
LabelRole = Literal["body", "title", "heading", "strong", "muted", "good", "warning", "error"]

GAP = 8
MARGIN = 16
STRETCH = None  # among a layout's items: the space left over
Item = QWidget | QLayout | None


def label(text: str = "", role: LabelRole = "body", *, wrap: bool = False) -> QLabel:
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("role", role)
    return made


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


def tool_button(action: QAction, *, text: bool = True) -> QToolButton:
    """A flat button that follows an action's label, icon and enabled state."""
    made = QToolButton()
    made.setDefaultAction(action)
    made.setAccessibleName(action.iconText())
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if text:
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return made


def row(*items: Item, margin: int = 0, gap: int = GAP) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, margin, gap)


def column(*items: Item, margin: int = 0, gap: int = GAP) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, margin, gap)


def boxed(layout: QLayout, *, panel: bool = False) -> QFrame:
    """A layout as a widget; a panel has a tinted, rounded background."""
    frame = QFrame()
    frame.setProperty("role", "panel" if panel else "")
    frame.setLayout(layout)
    return frame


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
    line = row(heading, summary or STRETCH, *items)
    line.addStrut(heading.fontMetrics().height() + 2 * GAP)  # as high with no buttons as with
    line.setStretch(1, 1)
    line.insertSpacing(1, GAP)
    line.setContentsMargins(MARGIN, 14, MARGIN, 12)
    return boxed(column(line, rule(), gap=0))


def _filled(layout: Box, items: tuple[Item, ...], margin: int, gap: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(gap)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
