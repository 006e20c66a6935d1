"""One box: typing searches the notebook, a question gets an answer, and an idea gets checked."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QStackedWidget

from ckm_desktop.asking import questions
from ckm_desktop.core.answer import Answer
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import Hit, HitKind, Scope
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.library import reading_list
from ckm_desktop.library.search import search
from ckm_desktop.text.query import is_question
from ckm_desktop.ui.ask.answer_pane import AnswerPane
from ckm_desktop.ui.ask.choosing import choose_topic
from ckm_desktop.ui.ask.marking import Marker
from ckm_desktop.ui.ask.results import answer_row, hit_page, hit_row, rows_of_answer
from ckm_desktop.ui.base.actions import Tab, add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.library.paper_pane import PaperPane, reranking
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    Notice,
    SearchBox,
    boxed,
    button,
    choice,
    column,
    named,
    page_header,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.drafts import Draft
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import Page
from ckm_desktop.ui.widgets.status import JobProgress
from ckm_desktop.workspace import Workspace

_PAGE = 40  # results; each needs a quotation, and the search runs as the user types
_KINDS = {
    "Everything": tuple(HitKind),
    "Papers": (HitKind.PAPER,),
    "Claims": (HitKind.CLAIM,),
    "Hypotheses": (HitKind.HYPOTHESIS,),
}


@dataclass(frozen=True, slots=True)
class _Search:
    text: str
    scope: Scope
    kinds: tuple[HitKind, ...]
    discarded: bool


@dataclass(frozen=True, slots=True)
class _Listing:
    subject: _Search | int | None  # a search, an answer's id, or None for the kept answers
    rows: list[Row]
    more: bool = False
    final: bool = True
    note: str = ""


class AskPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._listing = _Listing(None, [])
        self._answer_id: int | None = None  # of the answer that stands in for the search
        self._asking: Job | None = None
        self._limit = _PAGE
        self._selection: list[Scope] = []
        self.list = CardList("Results", body_lines=3)
        self.box = SearchBox("Ask", "Search, ask a question or describe an idea", self.list)
        self.scope = named(QComboBox(), "Look in")
        self.scope.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.scope.setMaximumWidth(self.fontMetrics().averageCharWidth() * 40)
        self.kinds = choice("Show", list(_KINDS))
        self.discarded = QCheckBox("Discarded too")
        self.note = Notice("muted")
        self.progress = JobProgress()
        self.paper = PaperPane(context)
        self.answer = AnswerPane(context)
        self.text = MarkdownView(context, "Result")
        self._markers = Marker(self.paper.view), Marker(self.text)
        self._fill_scopes([])
        self._add_commands()
        self._lay_out()
        self._connect()
        self._keep_unsent_text()
        context.look_up(self, partial(_prepare, self.workspace), lambda _: None, key="prepare")

    def _add_commands(self) -> None:
        add_command(self, "Ask", self.ask, "Ctrl+Return; Ctrl+Enter")
        add_command(self, "Check as an Idea", self.check, "Ctrl+Shift+Return; Ctrl+Shift+Enter")
        add_command(self, "Edit Question", self.box.take_focus, "/")
        add_command(self, "Embed the Whole Library", self._embed_all)
        self.save = add_command(self, "Save…", self._save, "S", icon="bookmark-simple")
        self.save.setToolTip("Save this paper to a topic (S)")
        self.list.addActions([self.save, *self.paper.commands, *self.answer.commands])

    def _lay_out(self) -> None:
        self.details = QStackedWidget()
        for pane in (self.text, self.paper, self.answer):
            self.details.addWidget(pane)
        self.details.hide()
        self._save_button = tool_button(self.save)
        self.note.setContentsMargins(MARGIN, GAP, MARGIN, GAP)
        self._filters = boxed(row(self.kinds, self.discarded))
        foot = row(self._filters, STRETCH, self._save_button, margin=GAP)
        self._foot = boxed(column(rule(), foot, gap=0))
        side = boxed(column(self.note, self.list, self._foot, gap=0))
        self.body = QStackedWidget()
        self.body.addWidget(split((side, 2), (self.details, 3)))
        ask, check = button("Ask", self.ask, primary=True), button("Check as an Idea", self.check)
        ask.setToolTip("Answer it from the papers (Ctrl+Enter)")
        check.setToolTip("See whether it has been done (Ctrl+Shift+Enter)")
        bar = row(self.box, ask, check, margin=(MARGIN, GAP + 2, MARGIN, GAP + 2))
        header = page_header("Ask", self.progress, self.scope)
        self.setLayout(column(header, bar, rule(), self.body, gap=0, stretch=(0, 0, 0, 1)))
        self.setFocusProxy(self.box)

    def _connect(self) -> None:
        self.box.settled.connect(self._search_afresh)
        self.box.submitted.connect(self._submit)
        self.scope.currentIndexChanged.connect(self._search_afresh)
        self.kinds.currentIndexChanged.connect(self._search_afresh)
        self.discarded.toggled.connect(self._search_afresh)
        self.list.current_changed.connect(self._show_current)
        self.list.more_wanted.connect(self._read_more)
        self.list.opened.connect(self._open)
        self.text.followed.connect(self._open)
        self.answer.followed_up.connect(self._follow_up)
        self.answer.source_wanted.connect(self._ask_at_source)
        self.answer.writing_wanted.connect(self._write)

    def _keep_unsent_text(self) -> None:
        self._question_draft = Draft(self.context, self)
        self._question_draft.restored.connect(self._resume)
        self._question_draft.follow("Ask", [self.box], lasting=True)
        Draft(self.context, self).follow("Follow-up", [self.answer.follow_up], lasting=True)

    def _resume(self) -> None:
        self.box.enter(self.box.text())
        self.box.selectAll()  # so that typing starts afresh

    def refresh(self) -> None:
        self.context.read(self, self.notebook.topics.visible, self._fill_scopes, key="scopes")
        self._list()

    def reveal(self, item: object) -> None:
        """Words to search for, or a `Scope` to ask within."""
        if not isinstance(item, Scope):
            self.box.enter(str(item))
            return
        if item.paper_ids:
            self._selection = [item]
        read = self.notebook.topics.visible
        self.context.read(self, read, partial(self._fill_scopes, chosen=item), key="chosen")

    def ask(self) -> None:
        self._ask(self.box.text(), self.scope.currentData())

    def check(self) -> None:
        from ckm_desktop.ui.hypotheses.idea_check import CheckPane

        if (pane := self.findChild(CheckPane)) is None:
            self.body.addWidget(pane := CheckPane(self.context))
        self.box.settle()
        self.body.setCurrentWidget(pane)
        pane.check(self.box.text(), self.scope.currentData().topic_id)

    def _fill_scopes(self, topics: list[Topic], chosen: Scope | None = None) -> None:
        names = {Scope(): "Whole library", Scope(own=True): "My papers"}
        names |= {s: counted(len(s.paper_ids), "selected paper") for s in self._selection}
        names |= {Scope(topic.id): topic.name for topic in topics}
        before = self.scope.currentData() or Scope()
        listed = {self.scope.itemData(n): self.scope.itemText(n) for n in range(self.scope.count())}
        chosen = chosen or before
        with QSignalBlocker(self.scope):
            if listed != names:  # an open list stays open
                self.scope.clear()
                for scope, name in names.items():
                    self.scope.addItem(name, scope)
            self.scope.setCurrentIndex(list(names).index(chosen) if chosen in names else 0)
        if self.scope.currentData() != before:
            self._search_afresh()

    # The list

    def _search_afresh(self) -> None:
        if self._asking:
            self._asking.cancel()
        self._answer_id, self._limit = None, _PAGE
        self.body.setCurrentIndex(0)
        self._list()

    def _read_more(self) -> None:
        self._limit += _PAGE
        self._list()

    def _list(self) -> None:
        """A new search is listed twice: at once by its words, and then by meaning as well."""
        if self._answer_id is not None or not (text := self.box.text().strip()):
            read = partial(_kept, self.workspace, self._answer_id, self._limit)
        else:
            kinds = _KINDS[self.kinds.currentText()]
            wanted = _Search(text, self.scope.currentData(), kinds, self.discarded.isChecked())
            final = wanted == self._listing.subject
            read = partial(_found, self.workspace, wanted, self._limit, final)
        self.context.look_up(self, read, self._show)

    def _show(self, listing: _Listing) -> None:
        if isinstance(listing.subject, int) and not listing.rows:
            self._search_afresh()  # the answer has been deleted
            return
        # Until the user moves, the selection follows the best result as the order improves.
        improves = not self._listing.final and self.list.currentIndex().row() <= 0
        restart = improves or listing.subject != self._listing.subject
        self._listing = listing
        self._explain_empty(listing)
        self.list.set_rows(listing.rows, more=listing.more, restart=restart)
        self.note.say(listing.note)
        self._show_current()
        if not listing.final:
            self._list()

    def _explain_empty(self, listing: _Listing) -> None:
        if listing.subject is None:
            self.list.empty.say(
                "Ask your papers",
                "Type a question, a “phrase”, an author or an id. Your answers are kept here.",
            )
        elif listing.final:
            self.list.empty.say("Nothing found", "Try other words, or look more widely.")
        else:
            self.list.empty.say("Searching…")

    def _show_current(self) -> None:
        current = self.list.current
        value, marks = (current.value, current.marks) if current else (None, frozenset[str]())
        topic_id = self.scope.currentData().topic_id
        paper_id = value.id if isinstance(value, Paper) else None
        self.details.setVisible(value is not None)
        for marker in self._markers:
            marker.mark(marks)
        self.paper.show_paper(paper_id, topic_id)
        self.answer.show_answer(value if isinstance(value, Answer) else None)
        for part in (self.save, self._save_button):
            part.setVisible(paper_id is not None and topic_id is None)
        is_search = isinstance(self._listing.subject, _Search)
        self._filters.setVisible(is_search)
        self._foot.setVisible(is_search or self.save.isVisible())
        if isinstance(value, Hit):
            self.details.setCurrentWidget(self.text)
            read = partial(hit_page, self.workspace, value)
            self.context.read(self, read, self.text.set_markdown, key="details")
        else:
            self.details.setCurrentWidget(self.paper if paper_id else self.answer)

    def _open(self) -> None:
        value = self.list.current.value if self.list.current else None
        if isinstance(value, Answer) and value.id != self._answer_id:
            self._show_answer(value)
        elif not isinstance(value, Hit):
            (self.answer if isinstance(value, Answer) else self.paper).setFocus()
        elif value.kind is HitKind.CLAIM:
            self.context.show_claim(value.topic_id, value.number)
        elif value.kind is HitKind.NOTE:
            self.context.show_topic(value.topic_id, Tab.KNOWLEDGE)
        else:
            self.context.show_hypothesis(value.number)

    def _save(self) -> None:
        def save(paper: Paper, topic: Topic) -> None:
            vote = partial(reading_list.save, self.workspace, topic, paper.id)
            saved = f"Saved to “{topic.name}”."
            self.context.edit(reranking(self.context, topic.id, vote), toast=saved)

        if self.list.current and isinstance(paper := self.list.current.value, Paper):
            choose_topic(self.context, self.list, None, partial(save, paper))

    def _embed_all(self) -> None:
        from ckm_desktop.library.semantic_search import embed_everything

        self.context.start("Embed the library", partial(embed_everything, self.workspace))

    # Questions

    def _submit(self) -> None:
        """Enter on a few words only leads to the results, so no search goes to a model unasked."""
        if is_question(self.box.text()):
            self.ask()

    def _follow_up(self, earlier: Answer, question: str) -> None:
        self._ask(question, earlier.scope, earlier.id)

    def _ask_at_source(self, answer: Answer) -> None:
        self._ask(answer.question, answer.scope, answer.follows, at_source=True)

    def _ask(
        self, question: str, scope: Scope, follows: int | None = None, *, at_source: bool = False
    ) -> None:
        workspace = self.workspace

        def find(job: Job) -> tuple[Answer, bool, tuple[str, ...]]:
            earlier = workspace.notebook.answers.find(follows) if follows else None
            answer = questions.ask(
                workspace, question, job, scope=scope, follows=earlier, at_source=at_source
            )
            return answer, questions.has_model(workspace), job.progress.notices if at_source else ()

        def show(found: tuple[Answer, bool, tuple[str, ...]]) -> None:
            answer, has_model, notices = found
            if self.box.text() == question:
                self._question_draft.forget()  # the answer keeps it now
            if self.answer.follow_up.text() == question:
                self.answer.follow_up.clear()
            for notice in notices:
                self.context.toast(notice)
            self._show_answer(answer)
            if has_model and answer.is_worth_writing:
                self._write(answer)

        def refuse(error: CkmError) -> None:
            self.note.say(self._listing.note)
            self.context.toast(str(error), error=True)

        self.box.settle()
        self.body.setCurrentIndex(0)
        self.note.say("Searching the source…" if at_source else "Reading the best papers…")
        self._asking = self.context.look_up(self, find, show, key="ask", failed=refuse)

    def _show_answer(self, answer: Answer) -> None:
        self._answer_id = answer.id
        self._list()

    def _write(self, answer: Answer) -> None:
        if answer.id not in self.answer.writing:
            self.answer.writing.add(answer.id)
            work = partial(questions.write_answer, self.workspace, answer)
            running = self.context.start("Write an answer", work, topic_id=answer.scope.topic_id)
            running.finished.connect(partial(self.answer.writing.discard, answer.id))
            self.progress.follow(running)
            self._show_current()


def _prepare(workspace: Workspace, job: Job) -> None:
    from ckm_desktop.library.retrieval import prepare

    prepare(workspace, job)


def _kept(workspace: Workspace, answer_id: int | None, limit: int, job: Job) -> _Listing:
    if answer_id is not None:
        return _Listing(answer_id, rows_of_answer(workspace.notebook, answer_id))
    answers = workspace.notebook.answers.latest(limit)
    return _Listing(None, list(map(answer_row, answers)), more=len(answers) == limit)


def _found(workspace: Workspace, wanted: _Search, limit: int, final: bool, job: Job) -> _Listing:
    results = search(
        workspace,
        wanted.text,
        job,
        scope=wanted.scope,
        kinds=wanted.kinds,
        limit=limit,
        discarded=wanted.discarded,
        quick=not final,
    )
    rows = [hit_row(hit, results.stems) for hit in results.hits]
    is_far = final and results.found is False and any(hit.paper for hit in results.hits)
    note = "No paper is close. These are the nearest." if is_far else ""
    return _Listing(wanted, rows, len(rows) == limit, final, note)
