"""The app while its window is closed: the tray icon, notifications and the Dock."""

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from ckm_desktop.app.schedule import is_scheduled
from ckm_desktop.app.today import gather_digest
from ckm_desktop.core.strings import counted
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import PageName
from ckm_desktop.ui.shell.main_window import MainWindow
from ckm_desktop.ui.shell.scheduler import Scheduler


class Tray(QSystemTrayIcon):
    def __init__(self, window: MainWindow, scheduler: Scheduler) -> None:
        super().__init__(theme.application_icon(), window)
        self._window = window
        self._context = window.context
        self._told = ""
        self._explained = False
        menu = QMenu(window)
        menu.addAction("Open Today").triggered.connect(self._open_today)
        menu.addActions([window.commands["run_all"], window.commands["quit"]])
        self.setContextMenu(menu)
        self.setToolTip("CKM Desktop")
        self.activated.connect(self._activate)
        self.messageClicked.connect(self._open_today)
        scheduler.caught_up.connect(self._read_news)
        window.closed.connect(self._stay_or_quit)
        self.show()

    def _activate(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason is QSystemTrayIcon.ActivationReason.Trigger:
            self._window.bring_forward()

    def _open_today(self) -> None:
        self._context.show_page(PageName.TODAY)
        self._window.bring_forward()

    def _stay_or_quit(self) -> None:
        scheduled = any(map(is_scheduled, self._window.topics.values()))
        if not (scheduled and self.isVisible() and self.isSystemTrayAvailable()):
            QApplication.exit()
        elif not self._explained:
            self._explained = True
            self._notify("Your topics keep updating from the tray. Quit from its menu.")

    def _read_news(self, failures: int) -> None:
        workspace = self._context.workspace

        def news() -> str | None:
            return gather_digest(workspace).summary if workspace.settings.notifications else None

        self._context.read(self, news, partial(self._tell, failures))

    def _tell(self, failures: int, summary: str | None) -> None:
        # Counts only: some desktops render markup in a notification, so no outside text goes in.
        if summary is None:
            return
        sentences = [f"{summary}."] if summary not in ("", self._told) else []
        self._told = summary
        if failures:
            sentences.append(f"{counted(failures, 'topic')} could not be updated; Today says why.")
        if sentences and not self._window.isActiveWindow():
            self._notify(" ".join(sentences))

    def _notify(self, text: str) -> None:
        self.showMessage("CKM Desktop", text, self.icon())


class Dock(QObject):
    """On macOS a click on the Dock icon only makes the app active, even if it already is."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        # Starting makes the app active too, which must not undo a start in the tray.
        self._starting = window.isHidden()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.applicationStateChanged.connect(self._follow)

    def _follow(self, state: Qt.ApplicationState) -> None:
        if state is not Qt.ApplicationState.ApplicationActive:
            return
        if not self._starting and (self._window.isHidden() or self._window.isMinimized()):
            self._window.bring_forward()
        self._starting = False
