"""The list of places: the fixed pages, then the topics with their unread counts."""

from dataclasses import dataclass

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from ckm_desktop.core.topic import Topic
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import PageName
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.shell.pages import PAGES
from ckm_desktop.ui.widgets.basics import GAP, tooltip
from ckm_desktop.ui.widgets.card_painter import Index, TextStyle

_SIDE, _PAD, _NAME_LINES = 10, 6, 2
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True, slots=True)
class SidebarEntry:
    page: PageName | int | None  # None for a heading
    text: str
    icon: str = ""
    count: int = 0
    state: str = ""  # what the count and the icon say, in words


class Sidebar(QListWidget):
    chosen = Signal(object)  # a page's name or a topic's id
    entered = Signal()  # the keyboard should move on to the page

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.entries: list[SidebarEntry] = []
        self._context = context
        self._page: PageName | int = PageName.TODAY
        self.setAccessibleName("Places")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setWordWrap(True)  # makes the view measure its rows again when its width changes
        self.setItemDelegate(_EntryPainter(self))
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.currentRowChanged.connect(self._choose)
        self.clicked.connect(self.entered)

    def fill(self, topics: list[Topic], unread: dict[int, int], failed: set[int]) -> None:
        entries = [self._page_entry(name) for name in PageName]
        if topics:
            entries.append(SidebarEntry(None, "Topics"))
        entries += [self._topic_entry(t, unread.get(t.id, 0), t.id in failed) for t in topics]
        if entries == self.entries:
            return
        self.blockSignals(True)
        while self.count() > len(entries):
            self.takeItem(self.count() - 1)
        self.entries = entries
        for position, entry in enumerate(entries):
            item = self.item(position) or QListWidgetItem(self)
            item.setText(entry.text)
            item.setToolTip(tooltip("\n".join(filter(None, (entry.text, entry.state)))))
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, entry.state)
            usable = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
            item.setFlags(Qt.ItemFlag.NoItemFlags if entry.page is None else usable)
        self.blockSignals(False)
        self.mark(self._page)
        self.scheduleDelayedItemsLayout()

    def mark(self, page: PageName | int) -> None:
        self._page = page
        pages = [entry.page for entry in self.entries]
        if page in pages:
            self.setCurrentRow(pages.index(page))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Right):
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def _page_entry(self, name: PageName) -> SidebarEntry:
        running = len(self._context.jobs) if name is PageName.ACTIVITY else 0
        state = f"{running} running" if running else ""
        return SidebarEntry(name, name.value, PAGES[name].icon, running, state)

    def _topic_entry(self, topic: Topic, unread: int, failed: bool) -> SidebarEntry:
        if topic.id in self._context.cycles:
            icon, state = "arrows-clockwise", "Updating"
        elif topic.paused:
            icon, state = "pause", "Paused"
        elif failed:
            icon, state = "warning", "The last update failed"
        else:
            icon, state = "hash", ""
        states = filter(None, (state, f"{unread} unread" * bool(unread)))
        return SidebarEntry(topic.id, topic.name, icon, unread, " · ".join(states))

    def _choose(self, position: int) -> None:
        if position >= 0 and (page := self.entries[position].page) not in (None, self._page):
            self.chosen.emit(page)


class _EntryPainter(QStyledItemDelegate):
    def __init__(self, sidebar: Sidebar) -> None:
        super().__init__(sidebar)
        self._sidebar = sidebar
        self._name = TextStyle(theme.font(), _NAME_LINES)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        entry = self._sidebar.entries[index.row()]
        if entry.page is None:
            return QSize(0, self._name.leading + 4 * _PAD)
        return QSize(0, self._name.height(entry.text, self._name_width(entry)) + 2 * _PAD)

    def _name_width(self, entry: SidebarEntry) -> int:
        metrics = self._name.metrics
        count = metrics.horizontalAdvance(f" {entry.count}") if entry.count else 0
        return self._sidebar.viewport().width() - 2 * _SIDE - metrics.height() - GAP - count

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, colours = self._sidebar.entries[index.row()], theme.colours()
        area = option.rect.adjusted(_SIDE, _PAD, -_SIDE, -_PAD)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if entry.page is None:
            painter.setFont(theme.font(0.92, QFont.Weight.DemiBold))
            painter.setPen(QColor(colours.muted))
            painter.drawText(area.adjusted(0, 14, 0, 0), _LEFT, entry.text)
        else:
            self._paint_background(painter, option)
            side = self._name.metrics.height()
            theme.icon(entry.icon).paint(painter, QRect(area.left(), area.top() + 1, side, side))
            area.setHeight(self._name.leading)
            if entry.count:
                painter.setPen(QColor(colours.muted))
                painter.drawText(area, _RIGHT, str(entry.count))
            area.setLeft(area.left() + side + GAP)
            area.setWidth(self._name_width(entry))
            self._name.draw(painter, entry.text, area, colours.text)
        painter.restore()

    def _paint_background(self, painter: QPainter, option: QStyleOptionViewItem) -> None:
        colours = theme.colours()
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            focused = selected and self._sidebar.hasFocus()
            painter.setPen(QColor(colours.accent) if focused else Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.border if selected else colours.hover))
            painter.drawRoundedRect(option.rect.toRectF().adjusted(0.5, 1.5, -0.5, -0.5), 6, 6)
