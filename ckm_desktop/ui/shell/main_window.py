"""The window's frame: menus, the sidebar, and the page in view."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from ckm_desktop.core.settings import Settings
from ckm_desktop.core.topic import JobOutcome, Topic
from ckm_desktop.library.reading_list import unread_counts
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import Command, PageName, Place, add_command
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.shell.commands import Spec, command_table
from ckm_desktop.ui.shell.pages import PAGES, TopicPage, WelcomePage, load
from ckm_desktop.ui.shell.sidebar import Sidebar
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, boxed, column, row, split, tool_button
from ckm_desktop.ui.widgets.screens import Page
from ckm_desktop.ui.widgets.status import ToastBar
from ckm_desktop.workspace import Workspace

_DROP_MS = 150
_TOPIC_PAGES_KEPT = 6
_SIDEBAR_AT_MOST = 256  # at first, so that large type leaves a small screen's pages their room
_TOPIC_COMMANDS = ("run", "configure", "rules", "pause", "resume", "trash")


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.setWindowTitle("CKM Desktop")
        self.setStyleSheet(theme.window_css())
        self.setAcceptDrops(True)
        self.context = context
        self.topics: dict[int, Topic] = {}
        self.history: deque[Place] = deque(maxlen=50)
        self.commands: dict[str, Command] = {}
        self._specs: list[Spec] = []
        self._pages: dict[PageName | int, Page] = {}  # the latest shown comes last
        self._shown: PageName | int = PageName.TODAY
        self._awaited: Place | None = None  # a topic too new for the sidebar to know
        self._stack = QStackedWidget()
        self._build_menus()
        self._welcome = WelcomePage(
            context, *(self.commands[name] for name in ("new", "sample", "import"))
        )
        self._stack.addWidget(self._welcome)
        self.sidebar = Sidebar(context)
        self._lay_out()
        self._connect()
        # The only reads on the UI thread: the first frame needs its theme, size and topics.
        self._restore_geometry()
        self._show_overview(_read_overview(context.workspace))
        self.focus_page()

    @property
    def page(self) -> QWidget:
        return self._stack.currentWidget() or self._welcome

    @property
    def topic(self) -> Topic | None:
        return None if isinstance(self._shown, PageName) else self.topics.get(self._shown)

    def go(self, place: Place) -> None:
        if self._exists(place.page):
            self._remember_place(place)
            self._show_place(place)
            self.focus_page()
        else:
            self._awaited = place
            self._refresh()

    def go_back(self) -> None:
        while self.history:
            place = self.history.pop()
            if self._exists(place.page):
                self._show_place(place)
                self.focus_page()
                break
        self._enable_commands()

    def focus_page(self) -> None:
        self.page.setFocus()

    def toggle_focus(self) -> None:
        (self.page if self.sidebar.hasFocus() else self.sidebar).setFocus()

    def bring_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        from ckm_desktop.ui.library.adding import import_dropped

        urls = event.mimeData().urls()
        import_dropped(self.context, [Path(url.toLocalFile()) for url in urls if url.isLocalFile()])
        # A copy, whatever the file manager proposed: after a move it would delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        states = [self.saveGeometry(), self._splitter.saveState()]
        encoded = [bytes(state.data()).hex() for state in states]
        preferences = self.context.notebook.preferences
        self.context.write(lambda: preferences.set("window", encoded), announce=False)
        super().closeEvent(event)
        self.closed.emit()

    def _build_menus(self) -> None:
        navigation = [
            Spec("back", "Back", self.go_back, "Alt+Left", lambda: self.history),
            Spec("sidebar", "Focus Sidebar or Page", self.toggle_focus, "F6"),
        ]
        menus = command_table(
            self.context, self, navigation, lambda: self.topics.values(), lambda: self.topic
        )
        for title, groups in menus.items():
            menu = self.menuBar().addMenu(title)
            for group in groups:
                menu.addSeparator()
                for spec in group:
                    command = add_command(
                        self, spec.label, spec.handler, spec.shortcut, icon=spec.icon
                    )
                    command.setIconVisibleInMenu(False)
                    menu.addAction(command)
                    self.commands[spec.id] = command
                    self._specs.append(spec)

    def _lay_out(self) -> None:
        settings = tool_button(self.commands["settings"], text=False)
        footer = row(tool_button(self.commands["new"]), STRETCH, settings)
        side = boxed(column(self.sidebar, footer, margin=GAP))
        side.setObjectName("sidebar")
        content = boxed(column(self._stack))
        self._splitter = split((side, 0), (content, 1))
        self._splitter.setSizes([min(17 * self.fontMetrics().height(), _SIDEBAR_AT_MOST), 1])
        self.setCentralWidget(self._splitter)
        self.toast = ToastBar(content)

    def _connect(self) -> None:
        context = self.context
        context.changed.connect(self._refresh)
        context.jobs_changed.connect(self._refresh)
        context.navigated.connect(self.go)
        context.paper_requested.connect(self._show_paper)
        context.toasted.connect(self.toast.present)
        context.edited.connect(self.toast.withdraw_undo)
        context.undo_stack.indexChanged.connect(self._enable_commands)
        self.sidebar.chosen.connect(self._browse)
        self.sidebar.entered.connect(self.focus_page)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._refresh)

    def _restore_geometry(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        saved = self.context.notebook.preferences.get("window", list[str], [])
        restorers = (self.restoreGeometry, self._splitter.restoreState)
        for restore, state in zip(restorers, saved, strict=False):
            restore(QByteArray(bytes.fromhex(state)))

    def _refresh(self) -> None:
        workspace = self.context.workspace
        self.context.read(self, lambda: _read_overview(workspace), self._show_overview)

    def _show_overview(self, overview: "_Overview") -> None:
        theme.apply(overview.settings.theme)
        self.topics = {topic.id: topic for topic in overview.topics}
        self.sidebar.fill(overview.topics, overview.unread, overview.failed)
        awaited, self._awaited = self._awaited, None
        before = self.page
        if awaited and awaited.page in self.topics:
            self.go(awaited)
        else:
            self._show_place(Place(self._shown if self._exists(self._shown) else PageName.TODAY))
        if awaited and awaited.page not in self.topics:
            self.context.toast("That topic is in the trash; restore it from the Topic menu.")
        if self.page is not before:
            self.focus_page()
        for page in list(self._pages.values()):
            if isinstance(page, TopicPage) and page.topic.id in self.topics:
                page.set_topic(self.topics[page.topic.id])
            elif isinstance(page, TopicPage):
                self._drop(page)

    def _browse(self, page: PageName | int) -> None:
        """From the sidebar, which keeps the keyboard. The next topic opens at the same tab."""
        place = Place(page, self._place().tab)
        self._remember_place(place)
        self._show_place(place)
        self.sidebar.setFocus()

    def _exists(self, page: PageName | int) -> bool:
        return isinstance(page, PageName) or page in self.topics

    def _place(self) -> Place:
        return Place(self._shown, self.page.tab if isinstance(self.page, TopicPage) else None)

    def _remember_place(self, next_place: Place) -> None:
        if self._place() != Place(next_place.page, next_place.tab):
            self.history.append(self._place())

    def _show_place(self, place: Place) -> None:
        if place.page is PageName.TODAY and not self.topics:
            self._stack.setCurrentWidget(self._welcome)
        else:
            page = target = self._page_of(place.page)
            if isinstance(page, TopicPage):
                target = page.show_tab(place.tab or page.tab)
            self._stack.setCurrentWidget(page)
            if place.item is not None:
                target.reveal(place.item)
        self._shown = place.page
        self.sidebar.mark(place.page)
        self._enable_commands()

    def _page_of(self, key: PageName | int) -> Page:
        if (page := self._pages.pop(key, None)) is None:
            page = self._build_page(key)
            self._stack.addWidget(page)
        self._pages[key] = page
        topic_pages = [kept for kept in self._pages.values() if isinstance(kept, TopicPage)]
        for stale in topic_pages[:-_TOPIC_PAGES_KEPT]:
            self._drop(stale)
        return page

    def _build_page(self, key: PageName | int) -> Page:
        if isinstance(key, PageName):
            page: Page = load(PAGES[key].class_name)(self.context)
            return page
        commands = [self.commands[name] for name in _TOPIC_COMMANDS]
        return TopicPage(self.context, self.topics[key], commands)

    def _drop(self, page: TopicPage) -> None:
        del self._pages[page.topic.id]
        self._stack.removeWidget(page)
        # Deleting is slow, so it waits until the next page has been built and painted.
        QTimer.singleShot(_DROP_MS, page, page.deleteLater)

    def _enable_commands(self) -> None:
        for spec in self._specs:
            self.commands[spec.id].setEnabled(bool(spec.enabled()))
        stack = self.context.undo_stack
        self.commands["undo"].setText(f"Undo {stack.undoText()}".strip())
        self.commands["redo"].setText(f"Redo {stack.redoText()}".strip())

    def _show_paper(self, paper_id: str, topic_id: int | None) -> None:
        from ckm_desktop.ui.library.paper_pane import PaperDialog

        dialog = self.findChild(PaperDialog) or PaperDialog(self.context)
        dialog.pane.show_paper(paper_id, topic_id)
        dialog.show()
        dialog.activateWindow()


@dataclass(frozen=True, slots=True)
class _Overview:
    topics: list[Topic]
    unread: dict[int, int]
    failed: set[int]
    settings: Settings


def _read_overview(workspace: Workspace) -> _Overview:
    topics, cycles = workspace.notebook.topics.visible(), workspace.notebook.activity.cycles
    failed = {
        t.id for t in topics for last in cycles(t.id)[:1] if last.outcome is JobOutcome.FAILED
    }
    return _Overview(topics, unread_counts(workspace), failed, workspace.settings)
