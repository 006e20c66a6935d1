"""A card in a list: what it holds, and how it is measured and painted."""

import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QTextLayout
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import one_line
from ckm_desktop.text.words import spans_of
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.theme import Tone

Index = QModelIndex | QPersistentModelIndex

_SIDE, _PAD, _GAP, _INSET = 18, 9, 3, 6
_LONGEST_SHOWN = 900
_ELIDE = Qt.TextElideMode.ElideRight
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True, slots=True)
class Tag:
    text: str
    tone: Tone = Tone.NEUTRAL


@dataclass(frozen=True, slots=True)
class Row:
    """All of its text is plain; any LaTeX in the title and body is made readable."""

    id: Hashable
    title: str
    body: str = ""
    meta: str = ""
    tags: tuple[Tag, ...] = ()
    unread: bool = False  # a dot in the margin
    dimmed: bool = False
    heading: bool = False  # a section's title and meta line, which cannot be selected
    marks: frozenset[str] = frozenset()  # the stems of the words to highlight
    value: Any = None  # the owner's own


def marker_colour() -> QColor:
    """Behind the words that a search has matched."""
    return QColor(250, 200, 50, 56)


class TextStyle:
    """One style of text, which remembers its measurements."""

    def __init__(self, font: QFont, most_lines: int = 1) -> None:
        self.font = font
        self.metrics = QFontMetrics(font)
        self.leading = self.metrics.height() + 2
        self._most_lines = most_lines
        self._measured = lru_cache(8192)(self._measure)
        self.lines = lru_cache(256)(self._lines)

    def height(self, text: str, width: int) -> int:
        return self._count(text, width) * self.leading

    def _measure(self, text: str) -> tuple[str, int]:
        shown = one_line(readable(text))[:_LONGEST_SHOWN]
        return shown, self.metrics.horizontalAdvance(shown) + 1  # Qt may have rounded it down

    def _count(self, text: str, width: int) -> int:
        """Estimated from the text's length, since a long list cannot afford to wrap every row."""
        if not text or not self._most_lines:
            return 0
        beyond = max(0, self._measured(text)[1] - width)
        usable = max(1, width - 7 * self.leading // 4)
        wrapped = 1 + math.ceil((beyond + 2 * self.leading) / usable) if beyond else 1
        return min(self._most_lines, wrapped)

    def _lines(self, text: str, width: int) -> list[str]:
        rest, lines = self._measured(text)[0], []
        for _ in range(self._count(text, width) - 1):
            layout = QTextLayout(rest, self.font)
            layout.beginLayout()
            line = layout.createLine()
            line.setLineWidth(width)
            layout.endLayout()
            # Qt counts UTF-16 units, in which a mathematical letter takes two.
            lines.append(rest.encode("utf-16-le")[: 2 * line.textLength()].decode("utf-16-le"))
            rest = rest[len(lines[-1]) :]
        # The count may be one too many, which must leave no blank line inside the row.
        return list(filter(None, [*lines, self.metrics.elidedText(rest, _ELIDE, width)]))

    def draw(
        self, painter: QPainter, text: str, area: QRect, colour: str, marks: Collection[str] = ()
    ) -> None:
        """Paint at the top of the area, and take that much off it."""
        if not self._count(text, area.width()):
            return
        painter.setFont(self.font)
        painter.setPen(QColor(colour))
        for line in self.lines(text, area.width()):
            for start, end in spans_of(marks, line) if marks else ():
                left, right = (self.metrics.horizontalAdvance(line[:at]) for at in (start, end))
                behind = QRect(area.left() + left, area.top(), right - left, self.leading)
                painter.fillRect(behind, marker_colour())
            painter.drawText(area.left(), area.top() + self.metrics.ascent() + 1, line)
            area.setTop(area.top() + self.leading)
        area.setTop(area.top() + _GAP)


class CardPainter(QStyledItemDelegate):
    def __init__(self, view: QListView, rows: list[Row], title_lines: int, body_lines: int) -> None:
        super().__init__(view)
        self._view = view
        self._rows = rows
        self._title = TextStyle(theme.font(1.04, QFont.Weight.Medium), title_lines)
        self._body = TextStyle(theme.font(), body_lines)
        self._small = TextStyle(theme.font(0.92))
        self._heading = TextStyle(theme.font(1.0, QFont.Weight.DemiBold))

    def size(self, row: Row) -> QSize:
        if row.heading:
            return QSize(0, self._heading.leading + 2 * _PAD + _GAP)
        width = self._view.viewport().width() - 2 * _SIDE
        heights = (
            self._title.height(row.title, width),
            self._body.height(row.body, width),
            self._small.leading + 2 if row.meta or row.tags else 0,
        )
        return QSize(0, sum(height + _GAP for height in heights if height) - _GAP + 2 * _PAD)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, colours = self._rows[index.row()], theme.colours()
        area = option.rect.adjusted(_SIDE, _PAD, -_SIDE, -_PAD)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if row.heading:
            self._paint_heading(painter, row, area.translated(0, _PAD // 2))
        else:
            self._paint_background(painter, option)
            if row.unread:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.accent))
                painter.drawEllipse(area.topLeft() + QPoint(-7, self._title.leading // 2), 2, 2)
            self._title.draw(
                painter, row.title, area, colours.muted if row.dimmed else colours.text, row.marks
            )
            self._body.draw(painter, row.body, area, colours.muted, row.marks)
            area.setHeight(self._small.leading + 2)
            self._paint_footer(painter, row, area)
        painter.restore()

    def _paint_heading(self, painter: QPainter, row: Row, area: QRect) -> None:
        painter.setFont(self._heading.font)
        painter.setPen(QColor(theme.colours().accent))
        painter.drawText(area, _LEFT, row.title)
        area.setLeft(area.left() + self._heading.metrics.horizontalAdvance(row.title) + _PAD)
        self._paint_footer(painter, row, area)

    def _paint_background(self, painter: QPainter, option: QStyleOptionViewItem) -> None:
        colours = theme.colours()
        if option.state & QStyle.StateFlag.State_Selected:
            fill = colours.selected if self._view.hasFocus() else colours.hover
        elif option.state & QStyle.StateFlag.State_MouseOver:
            fill = colours.panel
        else:
            return
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(option.rect.adjusted(_INSET, 1, -_INSET, -1), 6, 6)

    def _paint_footer(self, painter: QPainter, row: Row, area: QRect) -> None:
        colours, metrics = theme.colours(), self._small.metrics
        painter.setFont(self._small.font)
        for tag in row.tags:
            if area.width() < 2 * metrics.height():
                return
            text = metrics.elidedText(tag.text, _ELIDE, area.width() - 2 * _INSET)
            pill = QRect(area)
            pill.setWidth(metrics.horizontalAdvance(text) + 2 * _INSET)
            tint = colours.of(tag.tone)
            tint.setAlphaF(0.13)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            painter.drawRoundedRect(pill, 4, 4)
            painter.setPen(colours.of(tag.tone))
            painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
            area.setLeft(pill.right() + _INSET)
        painter.setPen(QColor(colours.muted))
        painter.drawText(area, _LEFT, metrics.elidedText(one_line(row.meta), _ELIDE, area.width()))
