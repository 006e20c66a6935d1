"""Every paper in the notebook, beside the reading pane."""

from dataclasses import dataclass
from functools import partial

from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import counted
from ckm_desktop.library.citations import save_bibtex
from ckm_desktop.library.search import search
from ckm_desktop.text.identity import known_date, surname
from ckm_desktop.text.query import HitKind
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.library.adding import choose_and_import, seed_topic
from ckm_desktop.ui.library.paper_pane import PaperPane
from ckm_desktop.ui.widgets.basics import (
    GAP,
    SearchBox,
    boxed,
    column,
    label,
    page_header,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.screens import Page
from ckm_desktop.workspace import Workspace

PAGE = 100


@dataclass(frozen=True, slots=True)
class _Shelf:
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


class LibraryPage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._limit = PAGE
        self._shown_filter = ""
        self.list = CardList("Papers in the library", body_lines=0, multiple=True)
        self.filter = SearchBox("Filter the library", "Title, author, abstract or id", self.list)
        self.count = label(role="muted")
        self.pane = PaperPane(context)
        self.add = add_command(self, "Add Paper…", self._add, "A", icon="plus")
        self.import_files = add_command(self, "Import…", self._import, icon="download-simple")
        self.export = add_command(self, "Export BibTeX…", self._export, "E", icon="export")
        self.seed = add_command(self, "Seed a Topic…", self._seed, "T", icon="leaf")
        add_command(self, "Filter Library", self.filter.take_focus, "/")
        self.export.setToolTip("Export the selected papers, or else all that are listed (E)")
        self.seed.setToolTip("Start a topic from the selected papers (T)")
        self.list.addActions([*self.pane.commands, self.seed, self.export])

        commands = (self.add, self.import_files, self.export, self.seed)
        bar = row(self.filter, self.count, margin=GAP + 2)
        shelf = boxed(column(bar, rule(), self.list, gap=0))
        header = page_header("Library", *map(tool_button, commands))
        self.setLayout(column(header, split((shelf, 1), (self.pane, 1)), gap=0))
        self.setFocusProxy(self.list)
        self.filter.settled.connect(self._restart)
        self.list.more_wanted.connect(self._extend)
        self.list.current_changed.connect(self._show_paper)

    def refresh(self) -> None:
        workspace, text, limit = self.workspace, self.filter.text().strip(), self._limit
        self.context.read(self, lambda: _shelf(workspace, text, limit), self._show)

    def reveal(self, item: object) -> None:
        if not any(shown.id == item for shown in self.list.rows):
            self.filter.enter(str(item))
        self.list.select(item)

    def _restart(self) -> None:
        self._limit = PAGE
        self.refresh()

    def _extend(self) -> None:
        self._limit += max(PAGE, self._limit // 2)
        self.refresh()

    def _show(self, shelf: _Shelf) -> None:
        if shelf.total:
            self.count.setText(_count(shelf))
            self.list.empty.say("No paper matches", "Try fewer words, or search by meaning.")
        else:
            self.count.clear()
            self.list.empty.say(
                "Your library is empty",
                "Topics add the papers that they find. To bring your own, drop PDFs or an export "
                "from Zotero, JabRef or EndNote on this window.",
                ("Import…", self._import),
            )
        self.list.set_rows(shelf.rows, more=shelf.more, restart=shelf.filter != self._shown_filter)
        self._shown_filter = shelf.filter
        self.pane.setVisible(bool(shelf.total))
        for command in (self.export, self.seed):
            command.setEnabled(bool(shelf.rows))

    def _show_paper(self, current: Row | None) -> None:
        self.pane.show_paper(current.value.id if current else None)

    def _add(self) -> None:
        from ckm_desktop.ui.library.adding import AddPaperDialog

        AddPaperDialog(self.context).show()

    def _import(self) -> None:
        choose_and_import(self.context)

    def _seed(self) -> None:
        seed_topic(self.context, [chosen.value.id for chosen in self.list.selected])

    def _export(self) -> None:
        context, text = self.context, self._shown_filter
        if (path := context.ask_where_to_save(self, text or "library", ".bib")) is None:
            return
        # One row is always selected, so only a selection of several is a choice.
        selected = self.list.selected
        chosen = [each.value for each in selected] if len(selected) > 1 else []
        work = partial(save_bibtex, self.workspace, path, chosen=chosen, words=text)
        context.start(f"Export {path.name}", work, lambda _: context.say_saved(path))


def _papers(workspace: Workspace, text: str, limit: int) -> list[Paper]:
    if not text:
        return workspace.notebook.papers.page(limit)
    hits = search(workspace, text, Job(), limit=limit, kinds=[HitKind.PAPER])
    return [hit.paper for hit in hits if hit.paper]


def _shelf(workspace: Workspace, text: str, limit: int) -> _Shelf:
    papers = _papers(workspace, text, limit + 1)
    rows = [paper_row(paper) for paper in papers[:limit]]
    return _Shelf(text, rows, len(papers) > limit, workspace.notebook.papers.count())


def _count(shelf: _Shelf) -> str:
    if not shelf.filter:
        return counted(shelf.total, "paper")
    return f"{len(shelf.rows):,}{'+' * shelf.more} of {shelf.total:,}"
