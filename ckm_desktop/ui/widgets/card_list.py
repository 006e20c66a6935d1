"""A long list of painted cards, whose selection and scroll position survive a refresh."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QItemSelectionModel, QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent, QStandardItemModel
from PySide6.QtWidgets import QFrame, QListView

from ckm_desktop.core.latex import readable
from ckm_desktop.ui.widgets.basics import EmptyState, tooltip
from ckm_desktop.ui.widgets.card_painter import CardPainter, Index, Row, Tag

__all__ = ["CardList", "Row", "Tag"]

PAGE = 50
_Role = Qt.ItemDataRole
_Select = QItemSelectionModel.SelectionFlag


class CardModel(QStandardItemModel):
    """Holds every row, but shows the view a page more only as it scrolls.

    The view lays out every row whenever one is added. Asking Python for each row's size would wait
    for the GIL each time, so Qt stores the sizes, and only rows that change are written.
    """

    exhausted = Signal()

    def __init__(self, parent: QObject, rows: list[Row], size: Callable[[Row], QSize]) -> None:
        super().__init__(0, 1, parent)
        self.rows = rows
        self.more = False
        self._size = size

    def replace(self, rows: list[Row], at_least: int) -> None:
        written: list[Row | None] = [*self.rows[: self.rowCount()]]
        wanted = rows[: max(PAGE, at_least)]
        staying = {row.id for row in wanted} & {row.id for row in self.rows[: len(written)]}
        with self._resetting():
            for position in reversed(range(len(written))):
                if self.rows[position].id not in staying:
                    self.removeRow(position)
                    del written[position]
            for position, row in enumerate(wanted):
                if row.id not in staying or position == len(written):
                    self.insertRows(position, 1)
                    written.insert(position, None)
                if row != written[position]:
                    self._write(position, row)
            self.setRowCount(len(wanted))
            self.rows[:] = rows

    def show_through(self, position: int) -> None:
        first = self.rowCount()
        if added := self.rows[first : position + 1]:
            self.insertRows(first, len(added))
            with QSignalBlocker(self):  # the view has yet to lay them out
                for at, row in enumerate(added, first):
                    self._write(at, row)

    def measure_again(self) -> None:
        with QSignalBlocker(self):
            for position, row in enumerate(self.rows[: self.rowCount()]):
                self.setData(self.index(position, 0), self._size(row), _Role.SizeHintRole)

    def canFetchMore(self, parent: Index) -> bool:
        return self.more or self.rowCount() < len(self.rows)

    def fetchMore(self, parent: Index) -> None:
        if self.rowCount() < len(self.rows):
            self.show_through(self.rowCount() + PAGE)
        elif self.more:
            self.more = False
            self.exhausted.emit()

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid() or self.rows[index.row()].heading:
            return Qt.ItemFlag.NoItemFlags
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable

    @contextmanager
    def _resetting(self) -> Iterator[None]:
        self.beginResetModel()
        with QSignalBlocker(self):
            yield
        self.endResetModel()

    def _write(self, position: int, row: Row) -> None:
        spoken = ("unread" * row.unread, *(tag.text for tag in row.tags), row.meta, row.body)
        hint = "" if row.heading else "\n".join(filter(None, (readable(row.title), row.meta)))
        roles = {
            _Role.DisplayRole: row.title,
            _Role.ToolTipRole: tooltip(hint),
            _Role.AccessibleDescriptionRole: ", ".join(filter(None, spoken)),
            _Role.SizeHintRole: self._size(row),
        }
        index = self.index(position, 0)
        for role, value in roles.items():
            self.setData(index, value, role)


class CardList(QListView):
    current_changed = Signal(object)  # a Row or None; also when the current row's content changes
    opened = Signal(object)  # a Row, by Enter or a double click
    more_wanted = Signal()  # the user scrolled to the end of rows given with `more=True`

    def __init__(
        self, name: str, *, title_lines: int = 2, body_lines: int = 2, multiple: bool = False
    ) -> None:
        super().__init__()
        self.rows: list[Row] = []
        painter = CardPainter(self, self.rows, title_lines, body_lines)
        self._model = CardModel(self, self.rows, painter.size)
        self._announced: Row | None = None
        self._wanted: Hashable = None
        self._replacing = False
        self.empty = EmptyState()
        self.empty.setParent(self)
        self.empty.hide()
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(painter)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setWordWrap(True)  # makes the view lay out its rows again when its width changes
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.verticalScrollBar().setSingleStep(self.fontMetrics().height())
        self.verticalScrollBar().setEnabled(False)
        self.verticalScrollBar().rangeChanged.connect(self._enable_scroll_bar)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        if multiple:
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self._model.exhausted.connect(self.more_wanted)
        self.selectionModel().currentChanged.connect(self._announce)
        self.doubleClicked.connect(self._open)

    @property
    def current(self) -> Row | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    @property
    def selected(self) -> list[Row]:
        return [self.rows[at] for at in sorted(index.row() for index in self.selectedIndexes())]

    def set_rows(self, rows: Iterable[Row], *, more: bool = False, restart: bool = False) -> None:
        """If the current row is gone, its neighbour takes over. `restart` goes to the top."""
        rows = list(rows)
        if restart or rows != self.rows:
            self._replace(rows, restart)
        self._model.more = more
        self.empty.setVisible(not rows)
        wanted, self._wanted = self._wanted, None
        if (position := self._position(wanted)) is not None:
            self._go_to(position)
        self._announce()

    def select(self, row_id: Hashable) -> None:
        """Make a row current: now, or when the next `set_rows` brings it."""
        position = self._position(row_id)
        self._wanted = row_id if position is None else None
        if position is not None:
            self._go_to(position)

    def open_section(self, heading_id: Hashable) -> None:
        """Scroll a heading to the top, and give the keyboard to its first row."""
        if (position := self._position(heading_id)) is not None:
            self._go_to(position + 1)
            self.scrollTo(self._model.index(position, 0), QListView.ScrollHint.PositionAtTop)
            self.setFocus()

    def step(self, by: int = 1) -> None:
        """Move to the next row, or with -1 to the previous one."""
        end = len(self.rows) if by > 0 else -1
        onward = range(self.currentIndex().row() + by, end, by)
        if (position := self._first_card(onward)) is not None:
            self._go_to(position)

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here, not a search."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._open()
        elif event.text() in ("j", "k"):
            self.step(1 if event.text() == "j" else -1)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._model.measure_again()
        super().resizeEvent(event)
        self.empty.setGeometry(self.rect())

    def _enable_scroll_bar(self, least: int, most: int) -> None:
        # A disabled bar is invisible but keeps its width, so that no card wraps anew.
        self.verticalScrollBar().setEnabled(most > least)

    def _replace(self, rows: list[Row], restart: bool) -> None:
        current = None if restart else self.current
        selected = [] if restart else self.selected
        scroll = 0 if restart else self.verticalScrollBar().value()
        in_view = self._shows_current()
        positions = {row.id: position for position, row in enumerate(rows)}
        target = positions.get(current.id, self.currentIndex().row()) if current else 0
        kept = [positions[row.id] for row in selected if row.id in positions]
        self._replacing = True
        self._model.replace(
            rows, 0 if restart else max(self._model.rowCount(), target + 1, *kept) + 1
        )
        nearby = (*range(target, len(rows)), *range(min(target, len(rows)) - 1, -1, -1))
        if (position := self._first_card(nearby)) is not None:
            self.selectionModel().setCurrentIndex(self._model.index(position, 0), _Select.Select)
        for position in kept:
            self.selectionModel().select(self._model.index(position, 0), _Select.Select)
        self.executeDelayedItemsLayout()
        self.verticalScrollBar().setValue(scroll)
        if current and in_view and not self._shows_current():
            self.scrollTo(self.currentIndex())  # rows that arrive above must not push it out
        self._replacing = False

    def _shows_current(self) -> bool:
        return self.viewport().rect().contains(self.visualRect(self.currentIndex()))

    def _first_card(self, positions: Iterable[int]) -> int | None:
        return next((at for at in positions if not self.rows[at].heading), None)

    def _position(self, row_id: Hashable) -> int | None:
        return next((at for at, row in enumerate(self.rows) if row.id == row_id), None)

    def _go_to(self, position: int) -> None:
        self._model.show_through(position + 1)
        index = self._model.index(position, 0)
        self.selectionModel().setCurrentIndex(index, _Select.ClearAndSelect)
        self.scrollTo(index)

    def _announce(self) -> None:
        if not self._replacing and self.current != self._announced:
            self._announced = self.current
            self.current_changed.emit(self._announced)

    def _open(self) -> None:
        if self.current:
            self.opened.emit(self.current)
