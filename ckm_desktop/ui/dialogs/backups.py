"""Back up now, export everything, or choose what to restore."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox

from ckm_desktop.domain.job import Job
from ckm_desktop.notebook.backups import Backup, Occasion
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.folders import choose_folder
from ckm_desktop.ui.restore_request import request_restore
from ckm_desktop.ui.widgets.backup_list import BackupList
from ckm_desktop.ui.widgets.basics import STRETCH, button, label, row
from ckm_desktop.ui.widgets.progress import JobProgress

_ABOUT = (
    "The notebook and its knowledge files are backed up as they change. Restoring stops what is "
    "running and keeps the present state as a backup, so you can come back to it."
)


class BackupsDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Backups")
        self.list = BackupList("The first is made within a minute of opening the notebook.")
        self.list.chosen.connect(partial(request_restore, context))
        self.progress = JobProgress()
        self.back_up = button("Back Up Now", self._back_up)
        self.restore = button("Restore This Backup", self.list.choose_current)
        self.restore.setEnabled(False)
        self.buttons.addButton(self.restore, QDialogButtonBox.ButtonRole.ActionRole)
        self.body.addWidget(label(_ABOUT, "muted", wrap=True))
        if warning := cloud_warning(self.notebook.folder):
            self.body.addWidget(label(warning, "warning", wrap=True))
        elsewhere = button("Restore a File or Export…", self.list.choose_file)
        self.body.addLayout(row(self.back_up, elsewhere, STRETCH))
        self.body.addWidget(self.list, 1)
        self.body.addWidget(self.progress)
        self.set_size(34, 30)
        self.list.setFocus()
        self._refresh()

    def _refresh(self) -> None:
        self.context.read(self, self.notebook.backups.all, self._show)

    def _show(self, backups: list[Backup]) -> None:
        self.list.show_backups(backups)
        self.restore.setEnabled(bool(backups))

    def _back_up(self) -> None:
        self.show_error("")
        self.list.setFocus()  # or the keyboard would fall on the next button
        self.back_up.setEnabled(False)
        work = partial(self.notebook.backups.make, Occasion.MANUAL)
        running = self.context.start("Back up", work, self._made, failed=self.show_error)
        running.finished.connect(self._ended)
        self.progress.follow(running)

    def _ended(self) -> None:
        self.back_up.setEnabled(True)

    def _made(self, backup: Backup) -> None:
        self.list.select(backup.number)
        self._refresh()


def choose_and_export(context: Context) -> None:
    if not (folder := choose_folder("Export Into")):
        return

    def work(job: Job) -> Path:
        from ckm_desktop.routine.export import export_notebook

        return export_notebook(context.workspace, folder, job)

    context.start("Export the notebook", work, context.say_saved)
