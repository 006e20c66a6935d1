"""Search the whole notebook, by words or by meaning."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtWidgets import QStackedWidget

from ckm_desktop.core.job import Job
from ckm_desktop.core.search import Hit, HitKind
from ckm_desktop.core.strings import counted
from ckm_desktop.hypotheses.details import claim_reference
from ckm_desktop.library.search import search
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import add_command, claim_link, hypothesis_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.library.page import paper_row
from ckm_desktop.ui.library.paper_pane import PaperPane
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    SearchBox,
    boxed,
    button,
    choice,
    column,
    label,
    page_header,
    row,
    rule,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.list_page import ListPage
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.workspace import Workspace

_SCOPES = {
    "Everything": (HitKind.PAPER, HitKind.CLAIM, HitKind.HYPOTHESIS),
    "Papers": (HitKind.PAPER,),
    "Claims": (HitKind.CLAIM,),
    "Hypotheses": (HitKind.HYPOTHESIS,),
}


@dataclass(frozen=True, slots=True)
class _Question:
    text: str
    by_meaning: bool
    kinds: tuple[HitKind, ...]


@dataclass(frozen=True, slots=True)
class _Answer:
    question: _Question
    rows: list[Row]
    more: bool
    final: bool
    note: str = ""
    unembedded: int = 0


class SearchPage(ListPage):
    page_size = 50  # each result needs an excerpt, and the search runs as the user types

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.list = CardList("Results", title_lines=3)
        self.box = SearchBox("Search", "Search papers, claims and hypotheses", self.list)
        self.method = choice("Search by", ["By words", "By meaning"])
        self.scope = choice("Search in", list(_SCOPES))
        self.note = label(role="muted", wrap=True)
        self.embed_button = button("Embed All", self._embed_all)
        footer = row(self.note, self.embed_button, margin=GAP + 2)
        footer.setStretch(0, 1)
        self.footer = boxed(column(rule(), footer, gap=0))
        self.footer.hide()
        self.pane = PaperPane(context)
        self.view = MarkdownView(context, "Result")
        self.details = QStackedWidget()
        self.details.addWidget(self.view)
        self.details.addWidget(self.pane)
        self.details.hide()
        self.list.addActions(self.pane.commands)
        add_command(self, "Edit Search", self.box.take_focus, "/")
        add_command(self, "Switch Between Words and Meaning", self._switch, "M")

        bar = row(self.box, self.method, self.scope)
        bar.setContentsMargins(MARGIN, GAP + 2, MARGIN, GAP + 2)
        self.lay_out(page_header("Search"), bar, rule(), pane=self.details, footer=self.footer)
        self.setFocusProxy(self.box)
        self.box.settled.connect(self.restart)
        self.method.currentIndexChanged.connect(self.restart)
        self.scope.currentIndexChanged.connect(self.restart)
        self.list.opened.connect(self._open)
        self.view.followed.connect(self._open)

    def refresh(self) -> None:
        scope = _SCOPES[self.scope.currentText()]
        question = _Question(self.box.text().strip(), self.method.currentIndex() == 1, scope)
        self._ask(question, final=not (question.by_meaning and question.text))

    def reveal(self, item: object) -> None:
        self.box.enter(str(item))

    def show_current(self) -> None:
        hit: Hit | None = self.current
        self.pane.show_paper(hit.paper.id if hit and hit.paper else None)
        if hit and hit.paper:
            self.details.setCurrentWidget(self.pane)
        elif hit:
            self.details.setCurrentWidget(self.view)
            read = partial(_details, self.workspace, hit)
            self.context.read(self, read, self.view.set_markdown, key="details")

    def _switch(self) -> None:
        self.method.setCurrentIndex(1 - self.method.currentIndex())

    def _ask(self, question: _Question, *, final: bool) -> None:
        """Meaning answers twice: at once from cached vectors, and again after embedding more."""
        work = partial(_answer, self.workspace, question, self.limit, final)
        self.context.look_up(self, work, self._show)

    def _show(self, answer: _Answer) -> None:
        self._explain_empty(answer)
        # Until the user moves, the selection follows the best result as the order improves.
        unmoved = self.list.currentIndex().row() <= 0 and self.limit == self.page_size
        if unmoved and answer.rows != self.list.rows:
            self.question = None
        self.show_rows(answer.rows, answer.question, more=answer.more)
        if answer.final:
            self.note.setText(answer.note)
            self.embed_button.setVisible(answer.unembedded > 0)
            self.footer.setVisible(bool(answer.note))
        else:
            self._ask(answer.question, final=True)

    def _explain_empty(self, answer: _Answer) -> None:
        say = self.list.empty.say
        if not answer.question.text:
            say(
                "Search your notebook",
                "By words finds what has all of them; put a phrase in quotes. "
                "By meaning also finds the same idea in other words.",
            )
        elif not answer.final:
            say("Searching…", "The first search by meaning takes a little longer.")
        elif answer.question.by_meaning:
            say("Nothing found", "Try describing it in a whole sentence.")
        else:
            by_meaning = ("Search by Meaning", self._switch)
            say("Nothing found", "Nothing has all these words.", by_meaning)

    def _open(self) -> None:
        hit: Hit = self.current
        if hit.paper:
            self.pane.setFocus()
        elif hit.kind is HitKind.CLAIM:
            self.context.show_claim(hit.topic_id, hit.number)
        else:
            self.context.show_hypothesis(hit.number)

    def _embed_all(self) -> None:
        workspace = self.workspace

        def work(job: Job) -> None:
            from ckm_desktop.library.semantic_search import embed_everything

            embed_everything(workspace, job)

        self.embed_button.setEnabled(False)
        running = self.context.start("Embed the library", work)
        running.finished.connect(self._allow_embedding)

    def _allow_embedding(self) -> None:
        self.embed_button.setEnabled(True)


def _answer(workspace: Workspace, asked: _Question, limit: int, final: bool, job: Job) -> _Answer:
    quick = not (final and asked.by_meaning)
    hits = search(workspace, asked.text, job, limit=limit, kinds=asked.kinds, quick=quick).hits
    answer = _Answer(asked, [_row(hit, asked.text) for hit in hits], len(hits) == limit, final)
    if not (final and asked.by_meaning and asked.text):
        return answer
    if not workspace.vectors.ready:
        return replace(answer, note="There is no embedding model, so these match by words.")
    from ckm_desktop.library.semantic_search import unembedded

    if missing := sum(len(unembedded(workspace, kind)) for kind in asked.kinds):
        note = f"{counted(missing, 'item')} not embedded yet can be found only by their words."
        return replace(answer, note=note, unembedded=missing)
    return answer


def _row(hit: Hit, text: str) -> Row:
    if hit.paper:
        return replace(
            paper_row(hit.paper), body="".join(q.text for q in hit.quotes[:1]), value=hit
        )
    status = (Tag(hit.status.capitalize()),) if hit.status not in ("", "new") else ()
    return Row(
        (hit.kind, hit.row),
        hit.text,
        meta=hit.topic if hit.kind is HitKind.CLAIM else f"{hit.label} · {hit.topic}",
        tags=(Tag(hit.kind.capitalize(), Tone.ACCENT), *status),
        value=hit,
    )


def _details(workspace: Workspace, hit: Hit) -> str:
    """The page of a claim or a hypothesis, with a link to its place in the topic."""
    from ckm_desktop.ui.hypotheses.cards import card_markdown, card_page

    notebook = workspace.notebook
    if hit.kind is HitKind.HYPOTHESIS:
        card = card_markdown(card_page(workspace, hit.number))
        link = hypothesis_link(f"{hit.label} in {hit.topic}", hit.number)
        return f"###### {link}\n\n{card}"
    claim = notebook.knowledge.claim(hit.topic_id, hit.number)
    link = claim_link(
        f"{claim_reference(notebook, claim)} in {hit.topic}", hit.topic_id, hit.number
    )
    blocks = [f"## {escape_markdown(hit.text)}", f"###### {link}", "### Evidence"]
    for evidence in claim.evidence:
        paper = notebook.papers.get(evidence.paper_id)
        blocks += [f"> {escape_markdown(evidence.quote)}", paper_link(paper.title, paper.id)]
    return "\n\n".join(blocks)
