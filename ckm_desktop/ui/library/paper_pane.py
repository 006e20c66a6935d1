"""The reading pane: one paper, what was noted from it, and the keys that act on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Entry
from ckm_desktop.core.paper import SAMPLE_NOTICE, Listed, Paper, Vote
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.entries import entries
from ckm_desktop.library import reading_list
from ckm_desktop.library.citations import bibtex
from ckm_desktop.library.search import similar_papers
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import add_command, local_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, boxed, column, row, rule, tool_button
from ckm_desktop.ui.widgets.drafts import SavedText
from ckm_desktop.ui.widgets.markdown import MarkdownView, open_in_browser
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.workspace import Workspace

_MOST_AUTHORS = 12
_VOTE_LABELS = {Vote.SEED: "Seed", Vote.SAVED: "Saved", Vote.DISMISSED: "Dismissed"}


@dataclass(frozen=True, slots=True)
class _Shown:
    listed: Listed
    note: str
    entry: Entry | None


class PaperPane(QWidget):
    finished = Signal()  # the paper was saved, dismissed or read, so a list may move on

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._paper_id: str | None = None
        self._topic_id: int | None = None
        self._shown: _Shown | None = None  # None until the current paper has loaded
        self._similar: list[Paper] | None = None
        self.view = MarkdownView(context, "Paper")
        self.note = SavedText(context, "Your note on this paper", "Your note (N)", most=6)
        self.save = add_command(self, "Save", self._save, "S", icon="bookmark-simple")
        self.dismiss = add_command(self, "Dismiss", self._dismiss, "D", icon="x")
        self.read = add_command(self, "Mark Read", self._toggle_read, "R", icon="check")
        extras = [
            add_command(self, "More Like This", self._find_similar, "L", icon="stack"),
            add_command(self, "Copy BibTeX", self._copy, "B", icon="quotes"),
            add_command(self, "Open PDF", self._open, "O", icon="file-pdf"),
        ]
        write = add_command(self, "Write a Note", self.note.setFocus, "N")
        self.commands = [self.save, self.dismiss, self.read, *extras, write]
        self._save_button, self._dismiss_button = tool_button(self.save), tool_button(self.dismiss)
        bar = row(
            self._save_button,
            self._dismiss_button,
            tool_button(self.read),
            STRETCH,
            *(tool_button(command, text=False) for command in extras),
            margin=GAP,
            gap=2,
        )
        parts = (bar, rule(), self.view, rule(), row(self.note, margin=GAP))
        self._content = boxed(column(*parts, gap=0))
        self.setLayout(column(self._content))
        self.setFocusProxy(self.view)
        self.view.followed.connect(self._follow)
        context.changed.connect(self._load)
        self.show_paper(None)

    def show_paper(self, paper_id: str | None, topic_id: int | None = None) -> None:
        """Saving and dismissing are offered only within a topic."""
        if (paper_id, topic_id) != (self._paper_id, self._topic_id):
            self._paper_id, self._topic_id = paper_id, topic_id
            self._shown = self._similar = None
        self._content.setVisible(paper_id is not None)
        for command in self.commands:
            command.setVisible(paper_id is not None)
        in_topic = paper_id is not None and topic_id is not None
        for part in (self.save, self.dismiss, self._save_button, self._dismiss_button):
            part.setVisible(in_topic)
        self._load()

    def _load(self) -> None:
        if self._paper_id is not None:
            read = partial(_look_at, self._context.notebook, self._paper_id, self._topic_id)
            self._context.read(self, read, self._show)

    def _show(self, shown: _Shown | None) -> None:
        if shown is None or shown.listed.paper.id != self._paper_id:
            return
        same_paper, self._shown, listed = self._shown is not None, shown, shown.listed
        self.view.set_markdown("\n\n".join(_blocks(shown, self._similar)), keep_scroll=same_paper)
        write = partial(reading_list.write_note, self._context.workspace, listed.paper.id)
        self.note.show_stored(listed.paper.id, shown.note, write)
        for command, text in (
            (self.save, "Unsave" if listed.vote in (Vote.SAVED, Vote.SEED) else "Save"),
            (self.dismiss, "Restore" if listed.vote is Vote.DISMISSED else "Dismiss"),
            (self.read, "Mark Unread" if listed.read else "Mark Read"),
        ):
            command.setText(text)
            command.setToolTip(f"{text} ({command.keys})")

    def _save(self) -> None:
        if self._shown and self._shown.listed.vote in (Vote.SAVED, Vote.SEED):
            self._vote(reading_list.clear_vote, "No longer saved.")
        else:
            self._vote(reading_list.save, "Saved. Papers like it will rank higher.")
            self.finished.emit()

    def _dismiss(self) -> None:
        if self._shown and self._shown.listed.vote is Vote.DISMISSED:
            self._vote(reading_list.clear_vote, "Restored.")
        else:
            self._vote(reading_list.dismiss, "Dismissed. Papers like it will rank lower.")
            self.finished.emit()

    def _vote(self, vote: Callable[[Workspace, Topic, str], Edit], toast: str) -> None:
        context, paper_id, topic_id = self._context, self._paper_id, self._topic_id
        if paper_id is not None and topic_id is not None:

            def cast() -> Edit:
                return vote(context.workspace, context.notebook.topics.get(topic_id), paper_id)

            context.edit(reranking(context, topic_id, cast), toast=toast)

    def _toggle_read(self) -> None:
        if self._paper_id is not None:
            read = not (self._shown and self._shown.listed.read)
            mark = partial(
                reading_list.mark_read, self._context.workspace, [self._paper_id], read=read
            )
            self._context.edit(mark, toast="Marked read." if read else "Marked unread.")
            if read:
                self.finished.emit()

    def _with_paper(self, command: str, use: Callable[[Paper], object]) -> None:
        """A key may be pressed before the paper has loaded."""
        if self._paper_id is not None:
            read = partial(self._context.notebook.papers.get, self._paper_id)
            self._context.read(self, read, use, key=command)

    def _copy(self) -> None:
        self._with_paper("copy", lambda paper: self._context.copy(bibtex([paper]), "BibTeX"))

    def _open(self) -> None:
        self._with_paper("open", lambda paper: self._browse(paper.pdf_url or paper.url))

    def _follow(self) -> None:
        self._with_paper("open", lambda paper: self._browse(paper.url))

    def _browse(self, url: str | None) -> None:
        if url:
            open_in_browser(url)
        else:
            self._context.toast("This paper has no arXiv id or DOI to open it by.")

    def _find_similar(self) -> None:
        def find(paper: Paper) -> None:
            look = partial(similar_papers, self._context.workspace, paper)
            self._context.look_up(self, look, partial(show, paper.id), key="similar")

        def show(paper_id: str, similar: list[Paper]) -> None:
            if paper_id == self._paper_id:
                self._similar = similar
                self._show(self._shown)
                bar = self.view.verticalScrollBar()
                bar.setValue(bar.maximum())

        self._with_paper("similar", find)


class PaperDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Paper")
        self.pane = PaperPane(context)
        self.body.addWidget(self.pane)
        self.set_size(44, 38)
        self.pane.setFocus()


def _look_at(notebook: Notebook, paper_id: str, topic_id: int | None) -> _Shown | None:
    if (listed := notebook.reading.listed(topic_id, paper_id)) is None:
        return None
    topic_ids = [topic_id] if topic_id else [topic.id for topic in notebook.topics.visible()]
    known = (notebook.knowledge.about(each, paper_id) for each in topic_ids)
    found = (entry for each in known for entry in entries(each, {paper_id: listed.paper}))
    return _Shown(listed, notebook.reading.note(paper_id), next(found, None))


def _blocks(shown: _Shown, similar: list[Paper] | None) -> Iterator[str]:
    listed, paper = shown.listed, shown.listed.paper
    yield f"# {escape_markdown(paper.title)}"
    if paper.authors:
        others = len(paper.authors) - _MOST_AUTHORS
        more = f" and {others:,} more" if others > 0 else ""
        yield escape_markdown(", ".join(paper.authors[:_MOST_AUTHORS]) + more)
    facts = (known_date(paper), paper.venue, ", ".join(paper.categories))
    link = [local_link(paper.public_id, "page")] if paper.url else []
    yield "###### " + " · ".join([*map(escape_markdown, filter(None, facts)), *link])
    labels = (
        "Withdrawn" * paper.withdrawn,
        "Sample" * paper.sample,
        _VOTE_LABELS[listed.vote] if listed.vote else "",
        "Read" * listed.read,
    )
    yield " ".join(f"`{text}`" for text in labels if text)
    if paper.withdrawn:
        yield "> The authors have withdrawn this paper."
    yield escape_markdown(paper.abstract) or "*The library has no abstract for this paper.*"
    if paper.sample:
        yield f"###### {SAMPLE_NOTICE}"
    if listed.reason and not listed.vote:
        yield from _field("Why it is here", listed.reason)
    if shown.entry:
        yield "## Noted from this paper"
        for heading, statements in shown.entry.parts.items():
            yield from _field(heading, ", ".join(each.text for each in statements))
    if similar is not None:
        yield "## More like this"
        lines = (
            f"- {paper_link(other.title, other.id)} ({known_date(other)})" for other in similar
        )
        yield "\n".join(lines) or "The library has no similar paper."


def _field(name: str, text: str) -> list[str]:
    return [f"### {name}", escape_markdown(text)] if text else []


def rerank(context: Context, topic_id: int) -> None:
    _Reranker.of(context).wanted.emit(topic_id)


def reranking(context: Context, topic_id: int, function: Callable[[], Edit]) -> Callable[[], Edit]:
    """Wrap an edit, so that the topic is ranked again after it and after its undo."""
    reranker = _Reranker.of(context)

    def apply() -> Edit:
        edit = function()
        reranker.wanted.emit(topic_id)

        def undo() -> None:
            edit.undo()
            reranker.wanted.emit(topic_id)

        return Edit(edit.label, undo)

    return apply


class _Reranker(QObject):
    """Lives as long as the context, because an edit can be undone after its view has closed."""

    wanted = Signal(int)  # a topic's id; from the writer's thread

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self.wanted.connect(self._rerank)
        context.closing.connect(lambda: self.blockSignals(True))

    @classmethod
    def of(cls, context: Context) -> "_Reranker":
        return context.findChild(cls) or cls(context)

    def _rerank(self, topic_id: int) -> None:
        context = self._context

        def follow(job: Job) -> None:
            from ckm_desktop.app.update import follow_votes  # too heavy for the window's start

            follow_votes(context.workspace, context.notebook.topics.get(topic_id), job)

        if not self.signalsBlocked():
            context.look_up(self, follow, lambda _: context.announce(), key=str(topic_id))
