"""A query's papers per month, as bars."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from ckm_desktop.reading.preview import Month
from ckm_desktop.ui import theme

_BAR_SHARE = 0.64  # of a month's width
_CENTRE = Qt.AlignmentFlag.AlignCenter


class VolumeBars(QWidget):
    """An estimated month is paler, and its number starts with a tilde."""

    def __init__(self) -> None:
        super().__init__()
        self.months: Sequence[Month] = ()
        self.setAccessibleName("Papers per month")
        self.setFont(theme.font(0.85))
        self.setFixedHeight(self.fontMetrics().height() * 6)

    def set_months(self, months: Sequence[Month]) -> None:
        self.months = months
        self.setAccessibleDescription(", ".join(f"{m.start:%B}: {m.number}" for m in months))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, line = theme.colours(), self.fontMetrics().height()
        tallest = max((month.papers for month in self.months), default=0) or 1
        floor = self.height() - line - 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, month in enumerate(self.months):
                width = self.width() / len(self.months)
                left = position * width
                height = max((floor - line - 2) * month.papers / tallest, 1)
                ink = QColor(colours.accent if month.papers else colours.border)
                ink.setAlphaF(0.4 if month.estimated else 1)
                inset = width * (1 - _BAR_SHARE) / 2
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(ink)
                bar = QRectF(left + inset, floor - height, width * _BAR_SHARE, height)
                painter.drawRoundedRect(bar, 2, 2)
                painter.setPen(QColor(colours.muted))
                above = QRectF(left - inset, bar.top() - line - 1, width + 2 * inset, line)
                painter.drawText(above, _CENTRE, month.number)
                painter.drawText(QRectF(left, floor + 2, width, line), _CENTRE, f"{month.start:%b}")
