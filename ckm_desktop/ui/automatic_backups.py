"""Backups that the window makes unasked, off the UI thread and never during the start."""

from contextlib import suppress
from datetime import timedelta

from PySide6.QtCore import QObject, QTimer

from ckm_desktop.domain.errors import CkmError, DamagedError
from ckm_desktop.domain.job import Job
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.ui.context import Context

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
            from ckm_desktop.ui.dialogs.backups import BackupsDialog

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
