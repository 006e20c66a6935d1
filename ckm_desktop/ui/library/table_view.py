"""A topic's entries as a sortable table, above the quotations behind the current cell."""

from functools import partial

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHeaderView, QMenu, QStackedWidget, QTableView, QToolButton

from ckm_desktop.core.knowledge import Entry
from ckm_desktop.core.paper import SAMPLE_NOTICE
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.table import (
    FORMATS,
    Column,
    cell,
    matching,
    quotations,
    save_table,
    sorted_by,
    statements,
    table_entries,
)
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import as_text, escape_markdown
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import add_command, claim_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    GAP,
    EmptyState,
    SearchBox,
    column,
    label,
    named,
    row,
    rule,
    split,
    tool_button,
)
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import TopicTab

COLUMNS = list(Column)
LINES_PER_ROW = 5
# In line heights, so that they follow the size of the font.
_WIDTHS = {Column.APPROACH: 17, Column.RESULT: 17, Column.LIMITATION: 12, Column.CODE: 12}
_NARROW = 7
_CELL_FRAME = 13  # a cell's padding and border in window.qss; with more, Qt draws half a line

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_TOP_LEFT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Entry] = []

    def show(self, entries: list[Entry]) -> None:
        self.beginResetModel()
        self.entries = entries
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.entries)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        if role == Role.DisplayRole:
            return cell(self.entries[index.row()], COLUMNS[index.column()])
        return _TOP_LEFT if role == Role.TextAlignmentRole else None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> object:
        is_heading = orientation is Qt.Orientation.Horizontal and role == Role.DisplayRole
        return COLUMNS[section].value if is_heading else None


class LiteratureTable(TopicTab):
    def __init__(self, context: Context, topic: Topic, leave: QAction) -> None:
        super().__init__(context, topic)
        self._model = _Model()
        self._entries: list[Entry] = []
        self._question: object = None  # the filter and order of the rows on show
        self.view = self._table()
        self.quotes = MarkdownView(context, "Quotations")
        self.filter = SearchBox("Filter the table", "Filter", self.view)
        self.filter.settled.connect(self._arrange)
        self.count = label(role="muted")
        add_command(self.view, "Sort by This Column", self._sort_by_current, "O")
        self._export = self._export_button()

        parts = split((self.view, 7), (self.quotes, 3))
        parts.setOrientation(Qt.Orientation.Vertical)
        self.empty = EmptyState()
        self._stack = QStackedWidget()
        self._stack.addWidget(parts)
        self._stack.addWidget(self.empty)
        bar = row(self.filter, self.count, self._export, tool_button(leave), margin=GAP)
        self.setLayout(column(bar, rule(), self._stack, gap=0))
        self.setFocusProxy(self.view)

    @property
    def shown(self) -> list[Entry]:
        return self._model.entries

    @property
    def current(self) -> Entry | None:
        index = self.view.currentIndex()
        return self.shown[index.row()] if index.isValid() else None

    def refresh(self) -> None:
        notebook, topic_id = self.notebook, self.topic.id
        self.context.look_up(self, lambda _: table_entries(notebook, topic_id), self._loaded)

    def export(self, suffix: str) -> None:
        """The rows on show, in their order."""
        context, name, entries = self.context, self.topic.name, self.shown
        if entries and (path := context.ask_where_to_save(self, f"{name} papers", suffix)):
            path = path if path.suffix else path.with_suffix(suffix)
            context.start(
                "Export the table",
                lambda _: save_table(name, entries, path),
                lambda written: context.say_saved(written[0]),
            )

    def _table(self) -> QTableView:
        view = named(QTableView(), "Literature table")
        view.setObjectName("literature")
        view.setModel(self._model)
        view.setShowGrid(False)
        view.setTabKeyNavigation(False)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        line = self.fontMetrics().height()
        rows, headings = view.verticalHeader(), view.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(LINES_PER_ROW * self.fontMetrics().lineSpacing() + _CELL_FRAME)
        for position, heading in enumerate(COLUMNS):
            view.setColumnWidth(position, _WIDTHS.get(heading, _NARROW) * line)
        headings.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        headings.setHighlightSections(False)
        headings.setStretchLastSection(True)
        headings.setSortIndicatorShown(True)
        headings.setSortIndicator(COLUMNS.index(Column.DATE), Qt.SortOrder.DescendingOrder)
        headings.sortIndicatorChanged.connect(self._arrange)
        view.selectionModel().currentChanged.connect(self._show_quotes)
        view.activated.connect(self._open_paper)
        return view

    def _export_button(self) -> QToolButton:
        made = named(QToolButton(), "Export the table")
        made.setText("Export")
        made.setIcon(theme.icon("export"))
        made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        made.setMenu(menu := QMenu(made))
        for name, suffix in FORMATS.items():
            export = partial(self.export, suffix)
            menu.addAction(add_command(self, f"Export Table as {name}…", export))
        return made

    def _loaded(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._arrange()

    def _arrange(self) -> None:
        headings, entries, words = self.view.horizontalHeader(), self._entries, self.filter.text()
        by = COLUMNS[headings.sortIndicatorSection()]
        descending = headings.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
        self.context.read(
            self,
            lambda: sorted_by(matching(entries, words), by, descending=descending),
            partial(self._show, (words, by, descending)),
            key="order",
        )

    def _show(self, question: object, entries: list[Entry]) -> None:
        """A new filter or order starts at the top. Otherwise the reader keeps their place."""
        same, self._question = question == self._question, question
        was, index = self.current if same else None, self.view.currentIndex()
        bars = self.view.horizontalScrollBar(), self.view.verticalScrollBar()
        across, down = (bar.value() for bar in bars)
        self._model.show(entries)
        place = next((n for n, e in enumerate(entries) if was and e.paper.id == was.paper.id), 0)
        position = index.column() if index.isValid() else COLUMNS.index(Column.APPROACH)
        self.view.setCurrentIndex(self._model.index(place, position))
        bars[0].setValue(across)
        bars[1].setValue(down if same else 0)
        self.count.setText(counted(len(entries), "paper"))
        self._export.setEnabled(bool(entries))
        self._stack.setCurrentIndex(0 if entries else 1)
        self.setFocusProxy(self.view if entries else self.empty)
        if self._entries:
            self.empty.say("No paper matches", "Try fewer words.")
        else:
            run = ("Run Now", partial(self.context.run_topic, self.topic))
            self.empty.say("Nothing read yet", "Each paper that a run reads gets a row here.", run)

    def _sort_by_current(self) -> None:
        headings, position = self.view.horizontalHeader(), max(0, self.view.currentIndex().column())
        order = Qt.SortOrder.AscendingOrder
        if (headings.sortIndicatorSection(), headings.sortIndicatorOrder()) == (position, order):
            order = Qt.SortOrder.DescendingOrder
        headings.setSortIndicator(position, order)

    def _open_paper(self) -> None:
        if entry := self.current:
            self.context.show_paper(entry.paper.id, self.topic.id)

    def _show_quotes(self) -> None:
        entry, heading = self.current, COLUMNS[self.view.currentIndex().column()]
        self.quotes.set_markdown(_quotes(entry, heading, self.topic.id) if entry else "")


def _quotes(entry: Entry, heading: Column, topic_id: int) -> str:
    paper, said = entry.paper, statements(entry, heading)
    facts = [paper_link(paper.title, paper.id), known_date(paper), "withdrawn" * paper.withdrawn]
    blocks = [" · ".join(filter(None, facts))]
    quotes = [as_text(quote) for quote in quotations(said)]
    if heading not in entry.parts:
        blocks.append(as_text(paper.abstract))
    elif not said:
        blocks.append(f"*Nothing was noted under {heading.lower()}.*")
    elif (text := escape_markdown(cell(entry, heading))) != " ".join(quotes):
        blocks.append(f"**{heading}:** {text}")
    blocks += [f"> {quote}" for quote in quotes]
    if said and said[0].claim:
        blocks.append(claim_link("Edit or retract this in Knowledge", topic_id, said[0].claim))
    if paper.sample:
        blocks.append(f"###### {SAMPLE_NOTICE}")
    return "\n\n".join(blocks)
