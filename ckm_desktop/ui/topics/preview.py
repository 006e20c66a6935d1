"""What a query would bring: its monthly volume and its newest papers."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from ckm_desktop.core.errors import CkmError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.library.topics import Month, Preview, preview
from ckm_desktop.text.identity import known_date
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import EmptyState, boxed, column, label, rule
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.markdown import open_in_browser

_BAR_SHARE = 0.64  # of a month's width
_CENTRE = Qt.AlignmentFlag.AlignCenter
TYPING_PAUSE_MS = 600  # each request uses up three seconds of arXiv's allowance


class QueryPreview(QStackedWidget):
    found = Signal(Preview)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._draft: Callable[[], Topic] | None = None
        self._job = Job()
        self._timer = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._timer.timeout.connect(self._look_up)
        self.message = EmptyState()
        self.summary = label(role="strong", wrap=True)
        self.advice = label(role="warning", wrap=True)
        self.bars = VolumeBars()
        self.papers = CardList("Newest matching papers")
        self.papers.opened.connect(self._open)
        top = column(self.summary, self.advice, self.bars, margin=12)
        self.results = boxed(column(top, rule(), self.papers, gap=0))
        self.addWidget(self.message)
        self.addWidget(self.results)

    def follow(self, draft: Callable[[], Topic]) -> None:
        """Preview a topic once the typing pauses. `draft` is called on another thread."""
        self.say("Searching…")
        self._draft = draft
        self._timer.start()

    def say(self, title: str, text: str = "", *, retry: bool = False) -> None:
        self.stop()
        self.message.say(title, text, ("Try Again", self._retry) if retry else None)
        self.setCurrentWidget(self.message)

    def stop(self) -> None:
        self._timer.stop()
        self._job.cancel()

    def _retry(self) -> None:
        self.say("Searching…")
        self._look_up()

    def _look_up(self) -> None:
        workspace, draft = self._context.workspace, self._draft
        if draft:
            self._job = self._context.look_up(
                self, lambda job: preview(workspace, draft(), job), self._show, failed=self._fail
            )

    def _show(self, found: Preview) -> None:
        self.found.emit(found)
        if not found.papers:
            self.say("No papers", found.advice)
            return
        self.summary.setText(found.summary)
        self.advice.setText(found.advice)
        self.advice.setVisible(bool(found.advice))
        self.bars.set_months(found.months)
        rows = (
            Row(p.id, p.title, meta=f"{known_date(p)} · {p.public_id}", value=p.url)
            for p in found.papers
        )
        self.papers.set_rows(rows, restart=True)
        self.setCurrentWidget(self.results)

    def _fail(self, error: CkmError) -> None:
        self.say("No preview", str(error), retry=isinstance(error, SourceError))

    def _open(self, row: Row) -> None:
        if row.value:
            open_in_browser(row.value)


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
