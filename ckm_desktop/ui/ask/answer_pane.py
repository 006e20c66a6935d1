"""One answer: its text, the evidence behind each sentence, and what can be done with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from ckm_desktop.asking.documents import AnswerDocument, add_to_note, as_document, card_basis
from ckm_desktop.asking.questions import WRITER, conversation, delete_answer, has_model
from ckm_desktop.core.answer import NOT_FOUND, Answer
from ckm_desktop.core.briefing import Point, Sentence, Voice
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.cycle.briefing.documents import as_markdown, closed
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.ask.choosing import choose, choose_topic
from ckm_desktop.ui.base.actions import Command, add_command, local_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    boxed,
    column,
    named,
    row,
    rule,
    tool_button,
)
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.workspace import Workspace

_ALL = "all"


@dataclass(frozen=True, slots=True)
class _Shown:
    answer: Answer
    document: AnswerDocument
    earlier: list[Answer]
    has_model: bool


class AnswerPane(QWidget):
    followed_up = Signal(Answer, str)
    source_wanted = Signal(Answer)
    writing_wanted = Signal(Answer)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._shown: _Shown | None = None
        self._opened: set[str] = set()  # the sentences whose evidence shows
        self.writing: set[int] = set()  # the answers that a model is at work on
        self.view = MarkdownView(context, "Answer")
        self.follow_up = named(QLineEdit(placeholderText="Ask a follow-up (F)"), "Follow-up")
        self._offer = boxed(
            row(ModelOffer(context, "answer from these", WRITER), margin=(MARGIN, 0, GAP, 0))
        )
        self.evidence = self._command("Show Evidence", self._toggle_all, "E", "quotes")
        self.at_source = self._command("Search the Source", self.source_wanted.emit, "X", "globe")
        self.at_source.setToolTip("Send its key words to arXiv or the topic's source (X)")
        extras = [
            self._command("Copy with Citations", self._copy, "C", "copy"),
            self._command("Export…", self._export, "Shift+E", "export"),
            self._command("Add to a Note…", self._choose_note, "N", "note-pencil"),
            self._command("Make a Card…", self._choose_topic, "H", "lightbulb"),
            self._command("Delete Answer", self._delete, "Del", "trash"),
        ]
        write = add_command(self, "Ask a Follow-Up", self.follow_up.setFocus, "F")
        self.commands = [self.evidence, self.at_source, *extras, write]
        self._evidence_button = tool_button(self.evidence)
        buttons = (tool_button(command, text=False) for command in extras)
        bar = row(
            tool_button(self.at_source), self._evidence_button, STRETCH, *buttons, margin=GAP, gap=2
        )
        foot = row(self.follow_up, margin=GAP)
        self.setLayout(column(bar, rule(), self.view, self._offer, rule(), foot, gap=0))
        self.setFocusProxy(self.view)
        self.view.followed.connect(self._follow_link)
        self.follow_up.returnPressed.connect(self._ask_follow_up)

    def show_answer(self, answer: Answer | None) -> None:
        for command in self.commands:
            command.setVisible(answer is not None)
        if answer is not None:
            self._context.read(self, partial(_load, self._context.workspace, answer), self._show)

    def _command(
        self, name: str, handler: Callable[[Answer], object], key: str, icon: str
    ) -> Command:
        def run() -> None:
            if self._shown:
                handler(self._shown.answer)

        return add_command(self, name, run, key, icon=icon)

    def _show(self, shown: _Shown) -> None:
        is_same = self._shown is not None and self._shown.answer.id == shown.answer.id
        self._shown, answer = shown, shown.answer
        if not is_same:
            self._opened.clear()
        self._evidence_button.setVisible(bool(answer.points))
        self.evidence.setText("Hide Evidence" if _ALL in self._opened else "Show Evidence")
        self._offer.setVisible(not (answer.writing or answer.is_not_found))
        blocks = _blocks(shown, self._opened, is_writing=answer.id in self.writing)
        self.view.set_markdown("\n\n".join(blocks), keep_scroll=is_same)

    def _follow_link(self, name: str) -> None:
        if self._shown and name == "write":
            self.writing_wanted.emit(self._shown.answer)
        elif self._shown:
            self._opened = set() if _ALL in self._opened else self._opened ^ {name}
            self._show(self._shown)

    def _toggle_all(self, _: Answer) -> None:
        self._follow_link(_ALL)

    def _ask_follow_up(self) -> None:
        if self._shown and self.follow_up.text().strip():
            self.followed_up.emit(self._shown.answer, self.follow_up.text())

    def _copy(self, _: Answer) -> None:
        if self._shown:
            self._context.copy(as_markdown(self._shown.document), "the answer with its citations")

    def _export(self, answer: Answer) -> None:
        from ckm_desktop.cycle.briefing.export import save_document

        context = self._context

        def save(suffix: str) -> None:
            if self._shown and (path := context.ask_where_to_save(self, answer.question, suffix)):
                path = path if path.suffix else path.with_suffix(suffix)
                write = partial(save_document, self._shown.document, path, quotes=True)
                context.write(write, lambda _: context.say_saved(path), announce=False)

        formats = {"Markdown": ".md", "LaTeX and BibTeX": ".tex"}
        choose(self, [(name, partial(save, suffix)) for name, suffix in formats.items()])

    def _choose_note(self, answer: Answer) -> None:
        def add(paper_id: str, name: str) -> None:
            edit = partial(add_to_note, self._context.workspace, answer, paper_id)
            self._context.edit(edit, toast=f"Added to your note on {name}.")

        names = self._shown.document.references if self._shown else {}
        choices = [(f"Note on {names[k]}", partial(add, k, names[k])) for k in answer.cited]
        if choices:
            choose(self, choices)
        else:
            self._context.toast("A note belongs to a paper, and this question found none.")

    def _choose_topic(self, answer: Answer) -> None:
        def prepare(topic: Topic) -> None:
            sample = topic.kind is TopicKind.SAMPLE
            read = partial(card_basis, self._context.notebook, answer, sample=sample)
            self._context.read(self, read, partial(self._make_card, topic), key="card")

        choose_topic(self._context, self, answer.scope.topic_id, prepare)

    def _make_card(self, topic: Topic, basis: tuple[str, list[str]]) -> None:
        from ckm_desktop.ui.hypotheses.tab import NewHypothesisDialog

        dialog = NewHypothesisDialog(self._context, topic)
        dialog.texts["rationale"].setPlainText(basis[0])
        dialog.sources.setText(" ".join(basis[1]))
        dialog.added.connect(self._context.show_hypothesis)
        dialog.show()

    def _delete(self, answer: Answer) -> None:
        delete = partial(delete_answer, self._context.workspace, answer)
        self._context.edit(delete, toast="Deleted the answer.")


def _load(workspace: Workspace, answer: Answer) -> _Shown:
    notebook = workspace.notebook
    document, earlier = as_document(notebook, answer), conversation(notebook, answer)
    return _Shown(answer, document, earlier, has_model(workspace))


def _blocks(shown: _Shown, opened: set[str], *, is_writing: bool) -> Iterator[str]:
    answer, document = shown.answer, shown.document
    yield from (f"###### After: {escape_markdown(turn.question)}" for turn in shown.earlier[-1:])
    yield f"# {escape_markdown(answer.question)}"
    if answer.is_not_found:
        yield f"**{NOT_FOUND}** Try other words, look more widely, or search the source."
    if is_writing:
        yield "*Writing an answer from these papers…*"
    elif shown.has_model and answer.findings and not answer.writing:
        anyway = "Have the model read the nearest papers anyway"
        yield local_link(anyway if answer.is_not_found else "Write an answer from these", "write")
    for number, section in enumerate(document.sections):
        if section.heading != "Answer":
            yield f"## {section.heading}"
        for place, point in enumerate(section.points):
            if point.said(Voice.QUOTED):
                yield from _quotations(point, document, with_text=not answer.is_not_found)
            else:
                yield from _prose(point, document, f"{number}.{place}", opened)
    yield f"###### {escape_markdown(document.byline.removeprefix(NOT_FOUND))}"


def _quotations(point: Point, document: AnswerDocument, *, with_text: bool) -> Iterator[str]:
    paper = document.papers[point.paper_ids[0]]
    yield f"{paper_link(document.references[paper.id], paper.id)} {escape_markdown(paper.title)}"
    if with_text and point.heading:
        yield "> " + " … ".join(escape_markdown(sentence.text) for sentence in point.sentences)


def _prose(point: Point, document: AnswerDocument, key: str, opened: set[str]) -> Iterator[str]:
    """A paragraph, which breaks after each sentence whose evidence is open."""
    run = [f"**{escape_markdown(closed(point.heading))}**"] if point.heading else []
    for number, sentence in enumerate(point.sentences):
        name = f"{key}.{number}"
        cited = ", ".join(document.references[paper_id] for paper_id in sentence.paper_ids)
        if not cited:
            run.append(escape_markdown(closed(sentence.text)))
            continue
        text = escape_markdown(sentence.text.removesuffix("."))
        run.append(f"{text} ({local_link(cited, name)}).")
        if opened & {name, _ALL}:
            yield from (" ".join(run), _evidence(sentence, document))
            run = []
    yield " ".join(run)


def _evidence(sentence: Sentence, document: AnswerDocument) -> str:
    return "\n>\n".join(
        f"> “{escape_markdown(item.quote)}” "
        + paper_link(document.references[item.paper_id], item.paper_id)
        for item in sentence.evidence
    )
