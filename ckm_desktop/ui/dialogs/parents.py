"""Choose the two papers that an insight builds on."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.topic import Topic
from ckm_desktop.insight.pairs import partners
from ckm_desktop.insight.parents import possible_parents
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.pages.library import paper_row
from ckm_desktop.ui.widgets.basics import column, label, row
from ckm_desktop.ui.widgets.card_list import CardList
from ckm_desktop.ui.widgets.search_box import SearchBox

_LISTED = 50


class _Chooser(QWidget):
    def __init__(self, name: str, hint: str) -> None:
        super().__init__()
        self.list = CardList(name)
        self.filter = SearchBox(f"Search for the {name.lower()}", hint, self.list)
        self.list.empty.say("No papers", "Search by other words, or by an id.")
        self.setLayout(column(label(name, "strong"), self.filter, self.list))

    @property
    def paper(self) -> Paper | None:
        return self.list.current.value if self.list.current else None

    def offer(self, papers: Sequence[Paper]) -> None:
        self.list.set_rows(map(paper_row, papers), restart=True)


class ParentsDialog(Dialog):
    chosen = Signal(object)  # two paper ids

    def __init__(self, context: Context, topic: Topic, first: Paper | None = None) -> None:
        super().__init__(context, "Choose Two Papers")
        self._topic = topic
        self.first = _Chooser("First paper", "The topic's latest; type to search the library")
        self.second = _Chooser("Second paper", "Suggested partners; type to search the library")
        self.body.addLayout(row(self.first, self.second, gap=16))
        self.choose = self.add_primary("Choose", self._choose)
        self.first.filter.settled.connect(self._list_first)
        self.first.list.current_changed.connect(self._change_first)
        self.second.filter.settled.connect(self._list_second)
        self.second.list.current_changed.connect(self._enable)
        self.first.list.opened.connect(self._go_to_second)
        self.second.list.opened.connect(self._choose)
        self.set_size(62, 42)
        self._enable()
        if first:
            self.first.offer([first])
            self._go_to_second()
        else:
            self._list_first()

    def _search(self, text: str) -> Callable[[Job], list[Paper]]:
        return partial(possible_parents, self.workspace, self._topic, text, _LISTED)

    def _list_first(self) -> None:
        self.context.look_up(self.first, self._search(self.first.filter.text()), self.first.offer)

    def _change_first(self) -> None:
        self._enable()
        if not self.second.filter.text().strip():
            self._list_second()

    def _list_second(self) -> None:
        text, first = self.second.filter.text(), self.first.paper
        find = self._search(text)
        if first and not text.strip():
            find = partial(partners, self.workspace, self._topic, first, _LISTED)
        self.context.look_up(self.second, find, self.second.offer)

    def _go_to_second(self) -> None:
        self.second.list.setFocus()

    def _enable(self) -> None:
        first, second = self.first.paper, self.second.paper
        self.choose.setEnabled(bool(first and second and first.id != second.id))

    def _choose(self) -> None:
        if self.choose.isEnabled():
            self.chosen.emit(tuple(p.id for p in (self.first.paper, self.second.paper) if p))
            self.accept()
