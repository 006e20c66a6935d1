"""What a query would bring: its monthly volume and its newest papers."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QStackedWidget

from ckm_desktop.domain.errors import CkmError, SourceError
from ckm_desktop.domain.identity import known_date
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.topic import Topic
from ckm_desktop.reading.preview import Preview, preview
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.widgets.basics import boxed, column, label, rule
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.empty_state import EmptyState
from ckm_desktop.ui.widgets.markdown import open_in_browser
from ckm_desktop.ui.widgets.volume_bars import VolumeBars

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
        self.papers.set_rows(
            (
                Row(p.id, p.title, meta=f"{known_date(p)} · {p.public_id}", value=p.url)
                for p in found.papers
            ),
            restart=True,
        )
        self.setCurrentWidget(self.results)

    def _fail(self, error: CkmError) -> None:
        self.say("No preview", str(error), retry=isinstance(error, SourceError))

    def _open(self, row: Row) -> None:
        if row.value:
            open_in_browser(row.value)
