"""The base of the screens that show a list of cards beside a pane for the current one."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtWidgets import QLayout, QWidget

from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.ui.base.background import RunningJob
from ckm_desktop.ui.base.context import Context, Failed
from ckm_desktop.ui.widgets.basics import GAP, Item, boxed, column, rule, split
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.screens import Page, TopicTab
from ckm_desktop.ui.widgets.status import JobProgress

T = TypeVar("T")


class ListPage(Page):
    """Make `list` and call `lay_out`. Then have `refresh` read `limit` rows for `show_rows`."""

    page_size = 100  # the rows that are read at first

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.list: CardList
        self.limit = self.page_size
        self.question: object = None  # the filter or search that the rows on show answer

    @property
    def current(self) -> Any:
        """The value of the current row, or None."""
        return self.list.current.value if self.list.current else None

    def lay_out(
        self,
        *top: Item,
        pane: QWidget,
        shares: tuple[int, int] = (1, 1),
        filters: QLayout | None = None,
        footer: QWidget | None = None,
    ) -> None:
        """`top` spans the page. The filters go above the list alone, and the footer below it."""
        above: list[Item] = [filters, rule()] if filters else []
        below = [footer] if footer else []
        side = boxed(column(*above, self.list, *below, gap=0))
        self._pane = pane
        self.halves = split((side, shares[0]), (pane, shares[1]))
        self.outline = column(*top, self.halves, gap=0)
        self.setLayout(self.outline)
        self.setFocusProxy(self.list)
        self.list.current_changed.connect(self.show_current)
        self.list.more_wanted.connect(self._read_more)

    def show_current(self) -> None:
        """Fill the pane from `current`."""
        raise NotImplementedError

    def show_rows(self, rows: list[Row], question: object = None, *, more: bool = False) -> None:
        """The answer to a new question starts at the top. With no rows, the pane is hidden."""
        restart, self.question = question != self.question, question
        self.list.set_rows(rows, more=more, restart=restart)
        self._pane.setVisible(bool(rows))

    def restart(self) -> None:
        """Read the first page again, after the question has changed."""
        self.limit = self.page_size
        self.refresh()

    def _read_more(self) -> None:
        self.limit += max(self.page_size, self.limit // 2)
        self.refresh()


class ListTab(TopicTab, ListPage):
    """A topic's list page, which can show a job's progress under its toolbar."""

    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self.progress = JobProgress()

    def toolbar(self, *lines: Item) -> QLayout:
        return column(column(*lines, self.progress, margin=GAP), rule(), gap=0)

    def start(
        self,
        title: str,
        work: Callable[[Job], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
    ) -> RunningJob:
        running = self.context.start(title, work, then, topic_id=self.topic.id, failed=failed)
        self.progress.follow(running)
        return running
