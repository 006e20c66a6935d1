"""Choosing a backup, and the small window that stands in while a notebook is restored."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFileDialog

from ckm_desktop.core.errors import CancelledError, CkmError, DamagedError
from ckm_desktop.notebook.backups import Backup, Backups
from ckm_desktop.notebook.restoring import Restored, restore
from ckm_desktop.notebook.tables import MANIFEST
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.base.background import Pool, RunningJob
from ckm_desktop.ui.base.folders import open_folder
from ckm_desktop.ui.widgets.basics import MARGIN, STRETCH, Notice, boxed, button, column, label, row
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.status import JobProgress

# The heading, the explanation, what an empty list says, and the button that leaves.
_DAMAGED = (
    "The notebook is damaged",
    "It cannot be read, and nothing in it has been changed. Restore a backup to carry on; "
    "the damaged notebook and its knowledge files are kept in the folder “damaged”.",
    "Restore an export, or move notebook.db out of its folder to start afresh.",
    "Quit",
)
_RESTORING = (
    "Restoring the notebook",
    "The backup is tested first, and the present state is kept. The window then opens again.",
    "Choose another file, or go back to the notebook, which is unchanged.",
    "Back to the Notebook",
)


class BackupList(CardList):
    chosen = Signal(Path)

    def __init__(self, when_empty: str) -> None:
        super().__init__("Backups", title_lines=1)
        self.empty.say("No backups", when_empty)

    def show_backups(self, backups: Iterable[Backup]) -> None:
        self.set_rows(
            Row(
                each.number,
                f"{each.made:%A} {each.when}",
                meta=f"No. {each.number} · {each.details}",
                value=each.path,
            )
            for each in backups
        )

    def choose_current(self) -> None:
        if self.current:
            self.chosen.emit(self.current.value)

    def choose_file(self) -> None:
        kinds = f"Backups and exports (*.zip {MANIFEST})"
        if name := QFileDialog.getOpenFileName(self, "Restore", "", kinds)[0]:
            self.chosen.emit(Path(name))


class Recovery(QDialog):
    """Given no source, it offers the backups of a damaged notebook."""

    def __init__(self, folder: Path, source: Path | None) -> None:
        super().__init__()
        self.restored: Restored | None = None
        self._folder = folder
        self._pool = Pool("restore", 1, self)
        self._running: RunningJob | None = None
        self.setWindowTitle("CKM Desktop")
        self.setStyleSheet(theme.window_css())
        heading, text, when_empty, leave = _RESTORING if source else _DAMAGED
        self.list = BackupList(when_empty)
        self.list.chosen.connect(self._restore)
        self.progress = JobProgress()
        self.error = Notice("error")
        self.restore = button("Restore This Backup", self.list.choose_current, primary=True)
        self.restore.setDefault(True)
        self.list.opened.connect(self.restore.click)
        self._buttons = boxed(
            row(
                button("Restore a File or Export…", self.list.choose_file),
                button("Open Folder", partial(open_folder, folder)),
                STRETCH,
                button(leave, self.reject),
                self.restore,
            )
        )
        about = (label(heading, "heading"), label(text, "muted", wrap=True))
        parts = (self.list, self.error, self.progress, self._buttons)
        self.setLayout(column(*about, *parts, margin=MARGIN + 4, gap=12, stretch=(0, 0, 1)))
        line = self.fontMetrics().height()
        self.resize(40 * line, 26 * line)
        backups = Backups(folder)
        self.list.show_backups(backups.all() if source else backups.to_offer())
        self.restore.setEnabled(bool(self.list.rows))
        self.list.setFocus()
        if source:
            self._restore(source)

    def reject(self) -> None:
        """A restore under way is cancelled first; past its commit it ends as a success."""
        if self._running:
            self._running.cancel()
        else:
            super().reject()

    def _restore(self, source: Path) -> None:
        for listed in self.list.rows:
            if listed.value == source:
                self.list.select(listed.id)
        self._running = running = RunningJob("Restore", None)
        self.progress.follow(running)
        self.error.hide()
        self._enable(False)
        work = partial(restore, self._folder, source, running.job)
        self._pool.submit(work, self._done, partial(self._failed, running, source))

    def _done(self, restored: Restored) -> None:
        self._running, self.restored = None, restored
        self.accept()

    def _failed(self, running: RunningJob, source: Path, error: Exception) -> None:
        self._running = None
        running.finished.emit()
        self._enable(True)
        self.list.setFocus()
        if not isinstance(error, CkmError):
            raise error
        if not isinstance(error, CancelledError):
            self.error.say(str(error))
        current = self.list.current
        if isinstance(error, DamagedError) and current and current.value == source:
            self.list.step()

    def _enable(self, enabled: bool) -> None:
        self.list.setEnabled(enabled)
        self._buttons.setEnabled(enabled)
