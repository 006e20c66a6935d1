"""The rows behind a list of cards.

The view lays out every row whenever one is added. Asking Python for each row's size would wait for
the GIL each time, so the sizes are stored on Qt's side, and only rows that change are written.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QStandardItemModel

from ckm_desktop.domain.latex import readable
from ckm_desktop.ui.widgets.basics import tooltip
from ckm_desktop.ui.widgets.card_painter import Index, Row

PAGE = 50
_Role = Qt.ItemDataRole


class CardModel(QStandardItemModel):
    """Holds every row, but shows the view a page more only as it scrolls."""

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
