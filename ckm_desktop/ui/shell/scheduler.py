"""What happens by the clock: due topics, automatic backups and noticing outside changes."""

from contextlib import suppress
from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from ckm_desktop.app.schedule import due_topics
from ckm_desktop.core.errors import CancelledError, CkmError, DamagedError, ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.ui.base.context import Context

# Polled, because a timer set for tomorrow does not count the hours that a laptop sleeps.
_SCHEDULE_MS = 60_000
_FIRST_CHECK_MS = 3000
_OUTSIDE_MS = 1500
_BACKUP_CHECK_MS = 30_000
_QUICK_BYTES = 50 * 10**6  # backed up in a second or two


class Scheduler(QObject):
    caught_up = Signal(
        int
    )  # the scheduled runs have ended; with the number of newly failing topics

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
        """Refresh the window if another process has written, or the day has changed."""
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
                context.run_topic(topic, done, failed=failed, unattended=True).finished.connect(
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


class AutomaticBackups(QObject):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context
        self._busy = False
        self._told = False
        self._timer = QTimer(self, interval=_BACKUP_CHECK_MS)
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
        self._timer.setInterval(_BACKUP_CHECK_MS)

    def _failed(self, error: CkmError) -> None:
        """Tell the user once, and back off, since each attempt copies the whole notebook."""
        self._busy = False
        self._timer.setInterval(min(self._timer.interval() * 4, 120 * _BACKUP_CHECK_MS))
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
