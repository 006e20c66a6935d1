"""The user's topics side by side, in a table that sorts by any figure."""

import math
import re
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QFrame, QStackedWidget, QTreeView

from ckm_desktop.evaluation.compare import (
    CELLS,
    LEGEND,
    TopicFigures,
    comparison_markdown,
    topic_figures,
)
from ckm_desktop.ui.base.actions import add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    EmptyState,
    boxed,
    column,
    label,
    page_header,
    rule,
    tool_button,
    tooltip,
)
from ckm_desktop.ui.widgets.screens import Page
from ckm_desktop.workspace import Workspace

_SORT_KEY, _TOPIC_ID = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NAME_IN_CHARACTERS = 38


class ComparePage(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._compared: dict[int, TopicFigures] = {}
        self.model = QStandardItemModel(self)
        self.model.setSortRole(_SORT_KEY)
        self.model.setHorizontalHeaderLabels(["Topic", *(n.replace(" ", "\n", 1) for n in CELLS)])
        for place in range(1, self.model.columnCount()):
            self.model.horizontalHeaderItem(place).setTextAlignment(_RIGHT)
        self.table = QTreeView(rootIsDecorated=False, uniformRowHeights=True)
        self.table.setAccessibleName("Topics compared")
        self.table.setObjectName("comparison")
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.table.setAllColumnsShowFocus(True)
        self.table.setModel(self.model)
        self.table.header().setStretchLastSection(False)
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        self.table.activated.connect(self._open)
        self.empty = EmptyState(
            "No topics to compare",
            "Track a few, and their growth, open gaps and surviving hypotheses appear here.",
        )
        legend = column(label(LEGEND, "muted", wrap=True), margin=MARGIN)
        self._stack = QStackedWidget()
        self._stack.addWidget(boxed(column(column(self.table, margin=GAP), rule(), legend, gap=0)))
        self._stack.addWidget(self.empty)
        self.export = add_command(self, "Export Comparison…", self._export, "E", icon="export")
        add_command(self, "Sort by the Next Column", self._sort_by_next, "S")
        header = page_header("Compare topics", tool_button(self.export))
        self.setLayout(column(header, self._stack, gap=0))
        self.setFocusProxy(self.table)

    def refresh(self) -> None:
        self.context.read(self, partial(_compare, self.workspace), self._show)

    def _show(self, compared: dict[int, TopicFigures]) -> None:
        self.export.setEnabled(bool(compared))
        self._stack.setCurrentIndex(0 if compared else 1)
        if compared == self._compared:
            return
        self._compared, header = compared, self.table.header()
        self.model.setRowCount(0)
        for topic_id, each in compared.items():
            figures = (_figure(str(cell(each))) for cell in CELLS.values())
            self.model.appendRow([_name(each.topic, topic_id), *figures])
        self.model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Qt would keep room for a sort arrow in each, and push the last ones out of view."""
        metrics = self.fontMetrics()
        widest = metrics.averageCharWidth() * _NAME_IN_CHARACTERS
        for place in range(self.model.columnCount()):
            heading = metrics.size(0, self.model.horizontalHeaderItem(place).text()).width()
            wanted = max(heading + MARGIN + 2, self.table.sizeHintForColumn(place))
            self.table.setColumnWidth(place, min(wanted, widest))

    def _sort_by_next(self) -> None:
        place = (self.table.header().sortIndicatorSection() + 1) % self.model.columnCount()
        order = Qt.SortOrder.DescendingOrder if place else Qt.SortOrder.AscendingOrder
        self.table.sortByColumn(place, order)

    def _open(self, index: QModelIndex) -> None:
        self.context.show_topic(index.siblingAtColumn(0).data(_TOPIC_ID))

    def _export(self) -> None:
        text = partial(comparison_markdown, list(self._compared.values()))
        self.context.save_text(self, "topics compared", ".md", text)


def _compare(workspace: Workspace) -> dict[int, TopicFigures]:
    return {
        topic.id: topic_figures(workspace, topic) for topic in workspace.notebook.topics.visible()
    }


def _name(name: str, topic_id: int) -> QStandardItem:
    item = QStandardItem(name)
    item.setToolTip(tooltip(name))
    item.setData(name.casefold(), _SORT_KEY)
    item.setData(topic_id, _TOPIC_ID)
    return item


def _figure(text: str) -> QStandardItem:
    """It sorts by the number that it begins with."""
    item = QStandardItem(text)
    number = re.match(r"[+-]?[\d.]+", text.replace("\N{MINUS SIGN}", "-"))
    item.setTextAlignment(_RIGHT)
    item.setData(float(number[0]) if number else -math.inf, _SORT_KEY)
    return item
