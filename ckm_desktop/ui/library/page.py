"""Every paper in the notebook, beside the reading pane."""

from dataclasses import dataclass
from functools import partial

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import Scope
from ckm_desktop.core.strings import counted
from ckm_desktop.library.citations import save_bibtex
from ckm_desktop.library.search import papers_with_words
from ckm_desktop.text.identity import known_date, surname
from ckm_desktop.ui.base.actions import PageName, add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.library.adding import AddPaperDialog, choose_and_import, seed_topic
from ckm_desktop.ui.library.paper_pane import PaperPane
from ckm_desktop.ui.widgets.basics import (
    GAP,
    SearchBox,
    label,
    page_header,
    row,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.list_page import ListPage
from ckm_desktop.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _LibraryRows:
    filter: str
    rows: list[Row]
    more: bool
    total: int


def paper_row(paper: Paper) -> Row:
    authors = surname(readable(paper.authors[0])) if paper.authors else ""
    if len(paper.authors) > 1:
        authors += " et al."
    flags = ((paper.sample, Tag("Sample")), (paper.withdrawn, Tag("Withdrawn", Tone.BAD)))
    return Row(
        paper.id,
        paper.title,
        meta=" · ".join(filter(None, (authors, known_date(paper), paper.venue or paper.arxiv_id))),
        tags=tuple(tag for applies, tag in flags if applies),
        value=paper,
    )


class LibraryPage(ListPage):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.list = CardList("Papers in the library", body_lines=0, multiple=True)
        self.filter = SearchBox("Filter the library", "Title, author, abstract or id", self.list)
        self.count = label(role="muted")
        self.pane = PaperPane(context)
        self._import = partial(choose_and_import, context)
        self.add = add_command(self, "Add Paper…", self._add, "A", icon="plus")
        self.import_files = add_command(self, "Import…", self._import, icon="download-simple")
        self.export = add_command(self, "Export BibTeX…", self._export, "E", icon="export")
        self.seed = add_command(self, "Seed a Topic…", self._seed, "T", icon="leaf")
        self.ask = add_command(self, "Ask These", self._ask, "Q", icon="chat-text")
        self.ask.setToolTip("Ask a question of the selected papers (Q)")
        add_command(self, "Filter Library", self.filter.take_focus, "/")
        self.export.setToolTip("Export the selected papers, or else all that are listed (E)")
        self.seed.setToolTip("Start a topic from the selected papers (T)")
        self.list.addActions([*self.pane.commands, self.ask, self.seed, self.export])

        commands = (self.add, self.import_files, self.export, self.seed, self.ask)
        bar = row(self.filter, self.count, margin=GAP + 2)
        header = page_header("Library", *map(tool_button, commands))
        self.lay_out(header, pane=self.pane, filters=bar)
        self.filter.settled.connect(self.restart)

    def refresh(self) -> None:
        read = partial(_find, self.workspace, self.filter.text().strip(), self.limit)
        self.context.read(self, read, self._show)

    def reveal(self, item: object) -> None:
        if not any(shown.id == item for shown in self.list.rows):
            self.filter.enter(str(item))
        self.list.select(item)

    def show_current(self) -> None:
        self.pane.show_paper(self.current and self.current.id)

    def _show(self, found: _LibraryRows) -> None:
        if found.total:
            self.count.setText(_count(found))
            self.list.empty.say("No paper matches", "Try fewer words, or ask it as a question.")
        else:
            self.count.clear()
            self.list.empty.say(
                "Your library is empty",
                "Topics add the papers that they find. To bring your own, drop PDFs or an export "
                "from Zotero, JabRef or EndNote on this window.",
                ("Import…", self._import),
            )
        self.show_rows(found.rows, found.filter, more=found.more)
        self.pane.setVisible(bool(found.total))  # so that the filter keeps its width while typing
        for command in (self.export, self.seed):
            command.setEnabled(bool(found.rows))

    def _add(self) -> None:
        AddPaperDialog(self.context).show()

    def _seed(self) -> None:
        seed_topic(self.context, [chosen.value.id for chosen in self.list.selected])

    def _ask(self) -> None:
        chosen = tuple(each.value.id for each in self.list.selected)
        self.context.show_page(PageName.ASK, Scope(paper_ids=chosen))

    def _export(self) -> None:
        context, text = self.context, str(self.question or "")
        if (path := context.ask_where_to_save(self, text or "library", ".bib")) is None:
            return
        # One row is always selected, so only a selection of several is a choice.
        selected = self.list.selected
        chosen = [each.value for each in selected] if len(selected) > 1 else []
        work = partial(save_bibtex, self.workspace, path, chosen=chosen, words=text)
        context.start(f"Export {path.name}", work, lambda _: context.say_saved(path))


def _find(workspace: Workspace, text: str, limit: int) -> _LibraryRows:
    if text:
        notebook = workspace.notebook
        papers = list(papers_with_words(notebook.papers, notebook.search, text, limit + 1))
    else:
        papers = workspace.notebook.papers.page(limit + 1)
    rows = [paper_row(paper) for paper in papers[:limit]]
    return _LibraryRows(text, rows, len(papers) > limit, workspace.notebook.papers.count())


def _count(found: _LibraryRows) -> str:
    if not found.filter:
        return counted(found.total, "paper")
    return f"{len(found.rows):,}{'+' * found.more} of {found.total:,}"
