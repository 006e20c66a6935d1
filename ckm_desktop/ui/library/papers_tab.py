"""A topic's ranked papers beside the reading pane or as a table, and the rules that hide some."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QLineEdit

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Listed, Shelf, Vote
from ckm_desktop.core.topic import Rule, Topic
from ckm_desktop.library.reading_list import RANKED_PAPERS, mark_read, shelf, what_is_left
from ckm_desktop.library.rules import RulesPreview, make_rule, preview_rules, set_rules
from ckm_desktop.ui.base.actions import Tab, add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone, icon
from ckm_desktop.ui.library.page import paper_row
from ckm_desktop.ui.library.paper_pane import PaperPane, rerank, reranking
from ckm_desktop.ui.library.table_view import LiteratureTable
from ckm_desktop.ui.widgets.basics import (
    GAP,
    STRETCH,
    SearchBox,
    boxed,
    choice,
    column,
    label,
    row,
    rule,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.list_page import ListTab
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.workspace import Workspace

_PAUSE_MS = 250
_HINTS = {
    "words": "Words or phrases",
    "authors": "Full or family names",
    "categories": "cs.CL, math",
}
_HELP = (
    "Separate entries with commas. Hidden papers are neither listed nor read into the knowledge. "
    "Saved and seed papers are never hidden."
)
_VOTE_TAGS = {Vote.SEED: Tag("Seed", Tone.ACCENT), Vote.SAVED: Tag("Saved", Tone.ACCENT)}


@dataclass(frozen=True, slots=True)
class _View:
    shelf: Shelf
    text: str


@dataclass(frozen=True, slots=True)
class _Found:
    view: _View
    rows: list[Row]
    more: bool
    has_papers: bool
    left: str  # what is still to read when the Unread list is empty


class PapersTab(ListTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self._wanted: object = None
        self.list = CardList("Papers", body_lines=1)
        self.pane = PaperPane(context)
        self.filter = SearchBox("Filter the papers", "Filter", self.list)
        self.shelves = choice("Papers to show", [which.capitalize() for which in Shelf])
        self.rules = add_command(self, "Rules…", self._edit_rules, icon="funnel")
        self.read_all = add_command(self, "Mark All Read", self._read_all, "Shift+R", icon="checks")
        self.download = add_command(self, "Download Model", self._download, icon="download-simple")
        add_command(self, "Filter Papers", self._focus_filter, "/")
        self.table: LiteratureTable | None = None  # made when it is first wanted
        self.switch = add_command(self, "Show as Table", self._switch_view, "T", icon="table")
        for key, which in enumerate(Shelf, 1):
            show = partial(self.show_shelf, which)
            add_command(self, f"Show {which.capitalize()} Papers", show, str(key))
        combine = add_command(self, "Combine in an Insight…", self._combine, "I")
        self.list.addActions([*self.pane.commands, combine])

        self._download_button = tool_button(self.download)
        notice = row(label("Ranked by words alone.", "muted"), STRETCH, self._download_button)
        notice.setContentsMargins(2 * GAP, GAP // 2, GAP, GAP // 2)
        self.words_alone = boxed(column(rule(), notice, gap=0))
        self.words_alone.hide()
        self.rules.setIconText("Rules on")  # shown only while there are any
        self._rules_button = tool_button(self.rules, text=False)
        self._rules_button.setAccessibleName("Rules")
        buttons = (
            tool_button(self.read_all, text=False),
            self._rules_button,
            tool_button(self.switch, text=False),
        )
        bar = row(self.shelves, self.filter, *buttons, margin=GAP, gap=GAP // 2)
        self.lay_out(pane=self.pane, shares=(4, 5), filters=bar, footer=self.words_alone)
        self.shelves.currentIndexChanged.connect(self.restart)
        self.filter.settled.connect(self.restart)
        self.list.opened.connect(lambda: self.pane.setFocus())
        self.pane.finished.connect(self.list.step)
        context.jobs_changed.connect(self.invalidate)

    @property
    def shelf(self) -> Shelf:
        return list(Shelf)[self.shelves.currentIndex()]

    def show_shelf(self, which: Shelf) -> None:
        self.show_table(False)
        self.shelves.setCurrentIndex(list(Shelf).index(which))

    def show_table(self, wanted: bool) -> None:
        """The literature table, or else the list."""
        if wanted == self.halves.isHidden():
            return
        if self.table is None:
            self.table = LiteratureTable(self.context, self.topic, self.switch)
            self.outline.addWidget(self.table)
        self.halves.setVisible(not wanted)
        self.table.setVisible(wanted)
        self.switch.setText("Show as List" if wanted else "Show as Table")
        self.switch.setToolTip(f"{self.switch.label} ({self.switch.keys})")
        self.switch.setIcon(icon("list" if wanted else "table"))
        self.read_all.setVisible(not wanted)
        self.setFocusProxy(self.table if wanted else self.list)
        self.setFocus()

    def refresh(self) -> None:
        if self.table:
            self.table.topic = self.topic
        workspace, view = self.workspace, _View(self.shelf, self.filter.text().strip())
        find = partial(_find, workspace, self.topic.id, view, self.limit)
        self.context.look_up(self, find, self._show)
        self.context.read(self, partial(_model_state, workspace), self._show_model, key="model")

    def reveal(self, item: object) -> None:
        self._wanted = item
        if item is not None:
            self.show_table(False)
        self.filter.clear()
        self.refresh()

    def show_current(self) -> None:
        self.pane.show_paper(self.current and self.current.id, self.topic.id)

    def _show(self, found: _Found) -> None:
        wanted, self._wanted = self._wanted, None
        self._explain_emptiness(found)
        self.show_rows(found.rows, found.view, more=found.more)
        self.read_all.setEnabled(self.shelf is Shelf.UNREAD and bool(found.rows))
        ruled = self.topic.include != Rule() or self.topic.exclude != Rule()
        style = Qt.ToolButtonStyle
        self._rules_button.setToolButtonStyle(
            style.ToolButtonTextBesideIcon if ruled else style.ToolButtonIconOnly
        )
        if wanted is None:
            return
        if any(shown.id == wanted for shown in found.rows):
            self.list.select(wanted)
        elif self.shelf is not Shelf.ALL or (found.more and self.limit < RANKED_PAPERS):
            self.show_shelf(Shelf.ALL)
            self.limit = RANKED_PAPERS
            self.reveal(wanted)
        else:
            self.context.show_paper(str(wanted), self.topic.id)

    def _explain_emptiness(self, found: _Found) -> None:
        say, everything = self.list.empty.say, ("Show All", partial(self.show_shelf, Shelf.ALL))
        updating = self.topic.id in self.context.cycles
        if found.view.text:
            say("No paper matches", "Try fewer words, or another list.")
        elif self.shelf is Shelf.SAVED:
            say("Nothing saved", "Press S on a paper to keep it here and to get more like it.")
        elif self.shelf is Shelf.DISMISSED:
            say("Nothing dismissed", "Press D on a paper to hide it and to get fewer like it.")
        elif updating and found.has_papers:
            say("Updating", "The best new papers appear here once they are ranked.", everything)
        elif updating:
            say("Updating", "Papers appear here as they arrive.")
        elif not found.has_papers:
            run = ("Run Now", lambda: self.context.run_topic(self.topic))
            say("No papers yet", "Run the topic, or widen its query in its settings.", run)
        elif found.left:
            say("Nothing more to recommend", found.left, everything)
        elif self.shelf is Shelf.UNREAD:
            say("All caught up", "The best of each update’s papers appear here.", everything)
        else:
            rules = ("Rules…", self._edit_rules)
            say("Every paper is hidden", "Rules or dismissals hide them.", rules)

    def _show_model(self, state: tuple[bool, bool]) -> None:
        ready, chosen = state
        self.words_alone.setVisible(not ready)
        for part in (self.download, self._download_button):
            part.setVisible(chosen and not ready)

    def _switch_view(self) -> None:
        self.show_table(not self.halves.isHidden())

    def _focus_filter(self) -> None:
        (self.table if self.table and self.table.isVisible() else self).filter.take_focus()

    def _combine(self) -> None:
        if current := self.list.current:
            self.context.show_topic(self.topic.id, Tab.INSIGHTS, (current.id,))

    def _edit_rules(self) -> None:
        RulesDialog(self.context, self.topic).show()

    def _read_all(self) -> None:
        mark = partial(mark_read, self.workspace, [shown.value.id for shown in self.list.rows])
        self.context.edit(mark, toast="Marked all read.")

    def _download(self) -> None:
        context, topic_id = self.context, self.topic.id
        context.start(
            "Download the embedding model",
            lambda job: context.workspace.vectors.download(job),
            lambda _: rerank(context, topic_id),
        )


def _find(workspace: Workspace, topic_id: int, view: _View, limit: int, job: Job) -> _Found:
    topic = workspace.notebook.topics.get(topic_id)
    listed, more = shelf(workspace, topic, view.shelf, limit, job, view.text)
    has_papers = bool(listed) or workspace.notebook.reading.has_papers(topic_id)
    finished = view.shelf is Shelf.UNREAD and not listed
    left = what_is_left(workspace.notebook, topic_id) if finished else ""
    return _Found(view, [_row(item, view.shelf) for item in listed], more, has_papers, left)


def _model_state(workspace: Workspace) -> tuple[bool, bool]:
    return workspace.vectors.ready, bool(workspace.vectors.model)


def _row(item: Listed, which: Shelf) -> Row:
    plain = paper_row(item.paper)
    tags = [_VOTE_TAGS[item.vote]] if item.vote in _VOTE_TAGS else []
    return replace(
        plain,
        body="" if item.vote else item.reason,
        tags=(*tags, *plain.tags, *[Tag("Read")] * item.read),
        unread=which is Shelf.UNREAD,
        dimmed=item.read and which is Shelf.ALL,
    )


class RulesDialog(Dialog):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, "Rules", subject=topic.id)
        self._topic = topic
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._preview)
        grid = QGridLayout()
        grid.setSpacing(GAP)
        for line, kind in enumerate(_HINTS, 1):
            grid.addWidget(label(kind.capitalize()), line, 0)
        self.include = self._add_column(grid, 1, "Keep only papers with one of", topic.include)
        self.exclude = self._add_column(grid, 2, "Hide papers with any of", topic.exclude)
        self.summary = label(role="strong")
        self.hidden = CardList("Papers that the rules hide", title_lines=1, body_lines=0)
        self.hidden.empty.say("Nothing is hidden", "Papers that the rules hide are listed here.")
        self.body.addWidget(label(f"Rules for “{topic.name}”", "heading", wrap=True))
        self.body.addWidget(label(_HELP, "muted", wrap=True))
        self.body.addLayout(grid)
        self.body.addWidget(rule())
        self.body.addWidget(self.summary)
        self.body.addWidget(self.hidden, 1)
        self.apply = self.add_primary("Apply Rules", self._apply)
        self.set_size(42, 34)
        self._preview()

    def _add_column(
        self, grid: QGridLayout, place: int, heading: str, stored: Rule
    ) -> dict[str, QLineEdit]:
        grid.addWidget(label(heading, "strong"), 0, place)
        grid.setColumnStretch(place, 1)
        fields = {}
        for line, (kind, hint) in enumerate(_HINTS.items(), 1):
            field = fields[kind] = QLineEdit(", ".join(getattr(stored, kind)), placeholderText=hint)
            field.setAccessibleName(f"{heading} these {kind}")
            field.textEdited.connect(lambda: self._pause.start())
            grid.addWidget(field, line, place)
        return fields

    def _typed(self) -> tuple[Rule, Rule] | None:
        try:
            include, exclude = (
                make_rule(*([field.text()] for field in fields.values()))
                for fields in (self.include, self.exclude)
            )
        except CkmError as error:
            self.show_error(error)
            return None
        self.show_error("")
        return include, exclude

    def _preview(self) -> None:
        if rules := self._typed():
            look = partial(preview_rules, self.workspace, self._topic, *rules)
            self.context.look_up(self, look, self._show, failed=self.show_error)

    def _show(self, preview: RulesPreview) -> None:
        self.summary.setText(preview.summary)
        rows = (Row(paper.id, paper.title, meta=reason) for paper, reason in preview.hidden)
        self.hidden.set_rows(rows, restart=True)

    def _apply(self) -> None:
        if rules := self._typed():
            edit = partial(set_rules, self.workspace, self._topic, *rules)
            self.context.edit(
                reranking(self.context, self._topic.id, edit),
                self.accept,
                toast="Rules applied.",
                failed=self.show_error,
            )
