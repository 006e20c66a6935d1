"""What happens by the clock, and the tray icon that keeps it going while the window is closed."""

from contextlib import suppress
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

from ckm_desktop.app.schedule import due_topics, is_scheduled
from ckm_desktop.app.today import briefing
from ckm_desktop.core.errors import CancelledError, CkmError, DamagedError, ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.actions import PageName
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.shell.main_window import MainWindow

# Polled, because a timer set for tomorrow does not count the hours that a laptop sleeps.
_SCHEDULE_MS = 60_000
_FIRST_CHECK_MS = 3000
_OUTSIDE_MS = 1500


class Scheduler(QObject):
    caught_up = Signal(int)  # the scheduled runs have ended; so many topics have begun to fail

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._started: set[int] = set()
        self._failing: set[int] = set()
        self._new_failures = 0
        self._any_done = False
        self._seen: tuple[int, date] | None = None
        for interval, check in ((_SCHEDULE_MS, self.run_due), (_OUTSIDE_MS, self.look_outside)):
            timer = QTimer(self, interval=interval)
            timer.timeout.connect(check)
            timer.start()
        QTimer.singleShot(_FIRST_CHECK_MS, self, self.run_due)

    def run_due(self) -> None:
        self._context.read(self, partial(due_topics, self._context.workspace), self._start)

    def look_outside(self) -> None:
        # Asked on the writer's connection, the answer leaves out the user's own edits.
        context = self._context
        version = context.notebook.activity.outside_version
        context.write(version, self._compare, announce=False, failed=lambda _: None)

    def _compare(self, version: int) -> None:
        before, self._seen = self._seen, (version, self._context.workspace.today())
        if before not in (None, self._seen) and not self._context.jobs:
            self._context.announce()

    def _start(self, due: list[Topic]) -> None:
        context = self._context
        for topic in due:
            cancelled_today = context.cancelled_on.get(topic.id) == context.workspace.today()
            if topic.id not in context.cycles and not cancelled_today:
                self._started.add(topic.id)
                done, failed = partial(self._done, topic), partial(self._failed, topic)
                context.run_topic(topic, done, failed=failed).finished.connect(
                    partial(self._started.discard, topic.id)
                )

    def _done(self, topic: Topic, _: object) -> None:
        self._failing.discard(topic.id)
        self._any_done = True
        self._report()

    def _failed(self, topic: Topic, error: CkmError) -> None:
        # Papers and alerts still arrive while a model fails.
        self._any_done |= isinstance(error, ModelError)
        if not isinstance(error, CancelledError) and topic.id not in self._failing:
            self._failing.add(topic.id)
            self._new_failures += 1
        self._report()

    def _report(self) -> None:
        if not self._started and (self._any_done or self._new_failures):
            self.caught_up.emit(self._new_failures)
            self._any_done, self._new_failures = False, 0


_CHECK_MS = 30_000
_QUICK_BYTES = 50 * 10**6  # backed up in a second or two


class AutomaticBackups(QObject):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._busy = False
        self._told = False
        self._timer = QTimer(self, interval=_CHECK_MS)
        self._timer.timeout.connect(self.make_if_due)
        self._timer.start()
        if warning := cloud_warning(context.notebook.folder):
            context.toast(warning, error=True)

    def make_if_due(self) -> None:
        context = self._context
        if not self._busy and not context.jobs:
            self._busy = True
            make = context.notebook.backups.make_if_due
            context.look_up(self, make, self._made, failed=self._failed)

    def _made(self, _: object) -> None:
        self._busy = self._told = False
        self._timer.setInterval(_CHECK_MS)

    def _failed(self, error: CkmError) -> None:
        """Told once, and tried less and less often: each attempt copies the notebook."""
        self._busy = False
        self._timer.setInterval(min(self._timer.interval() * 4, 120 * _CHECK_MS))
        if isinstance(error, DamagedError):
            from ckm_desktop.ui.maintenance.dialogs import BackupsDialog

            self._timer.stop()
            dialog = BackupsDialog(self._context)
            dialog.show_error(error)
            dialog.show()
        elif not self._told:
            self._told = True
            self._context.toast(str(error), error=True)


def back_up_on_quitting(notebook: Notebook) -> None:
    """A large notebook would keep the user waiting, so its backup is left to the next start."""
    with suppress(CkmError, OSError):
        if notebook.database.path.stat().st_size < _QUICK_BYTES:
            notebook.backups.make_if_due(Job(), timedelta(0))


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
            return briefing(workspace).summary if workspace.settings.notifications else None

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
