"""The dialogs for backups, exporting, the trash and the doctor."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QDialogButtonBox

from ckm_desktop.app.doctor import Diagnosis, Health, check_installation, verdict
from ckm_desktop.app.error_log import installation
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.library.topics import restore_topic
from ckm_desktop.notebook.backups import Backup, Occasion
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.folders import choose_folder
from ckm_desktop.ui.maintenance.recovery import BackupList
from ckm_desktop.ui.widgets.basics import STRETCH, Notice, button, label, row
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.markdown import MarkdownView
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.ui.widgets.status import JobProgress

_ABOUT_BACKUPS = (
    "The notebook and its knowledge files are backed up as they change. Restoring stops what is "
    "running and keeps the present state as a backup, so you can come back to it."
)
_TRASH_WARNING = (
    "Their claims, cards, pilots and knowledge files are deleted; their papers stay in the "
    "library. Only the backup that is made first can bring them back."
)


class BackupsDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Backups")
        self.list = BackupList("The first is made within a minute of opening the notebook.")
        self.list.chosen.connect(self._request_restore)
        self.progress = JobProgress()
        self.back_up = button("Back Up Now", self._back_up)
        self.restore = button("Restore This Backup", self.list.choose_current)
        self.restore.setEnabled(False)
        self.buttons.addButton(self.restore, QDialogButtonBox.ButtonRole.ActionRole)
        self.body.addWidget(label(_ABOUT_BACKUPS, "muted", wrap=True))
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

    def _request_restore(self, source: Path) -> None:
        self.context.restore_from = source
        QApplication.exit()

    def _back_up(self) -> None:
        self.show_error("")
        self.list.setFocus()  # disabling the button would pass the focus to the next one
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
        from ckm_desktop.app.export import export_notebook

        return export_notebook(context.workspace, folder, job)

    context.start("Export the notebook", work, context.say_saved)


class TrashDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Trash")
        self.list = CardList("Topics in the trash", body_lines=1)
        self.list.empty.say(
            "The trash is empty", "A topic that you move here keeps its claims, cards and notes."
        )
        self.list.opened.connect(self._restore)
        self.body.addWidget(self.list, 1)
        self.warning = Notice("warning")
        self.progress = JobProgress()
        self.body.addWidget(self.warning)
        self.body.addWidget(self.progress)
        self.restore = self.add_primary("Restore", self._restore)
        self.empty = button("Empty Trash…", self._empty)
        self.buttons.addButton(self.empty, QDialogButtonBox.ButtonRole.ResetRole)
        self.set_size(32, 22)
        context.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.context.read(self, self.notebook.topics.trashed, self._show)

    def _show(self, topics: list[Topic]) -> None:
        rows = [Row(t.id, t.name, t.query, f"Added {t.created}", value=t) for t in topics]
        if rows != self.list.rows:  # the warning was about other topics
            self.warning.hide()
            self.empty.setText("Empty Trash…")
        self.list.set_rows(rows)
        for control in (self.restore, self.empty):
            control.setEnabled(bool(rows) and self.progress.isHidden())

    def _empty(self) -> None:
        """The first press warns, and the second deletes."""
        context = self.context
        if self.warning.isHidden():
            self.warning.say(_TRASH_WARNING)
            self.empty.setText(f"Delete {counted(len(self.list.rows), 'Topic')}")
            return

        def work(job: Job) -> int:
            from ckm_desktop.app.trash import empty_trash

            return empty_trash(context.workspace, job)

        def emptied(count: int) -> None:
            context.undo_stack.clear()  # its edits may refer to the deleted topics
            context.toast(f"Deleted {counted(count, 'topic')}.")

        self.show_error("")
        self.progress.follow(
            context.start("Empty the trash", work, emptied, failed=self.show_error)
        )
        for control in (self.restore, self.empty):
            control.setEnabled(False)

    def _restore(self) -> None:
        if self.restore.isEnabled() and (chosen := self.list.current):
            self.context.edit(
                partial(restore_topic, self.workspace, chosen.value),
                self.accept,
                toast=f"Restored “{chosen.title}”.",
                failed=self.show_error,
            )


class DoctorDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Check Installation")
        self.report = MarkdownView(context, "What the checks found")
        self.report.set_markdown("## Checking…")
        self.body.addWidget(self.report)
        self.set_size(48, 32)
        check = partial(check_installation, self.notebook.folder, self.workspace.compute)
        context.look_up(self, check, self._show, failed=self.show_error)

    def _show(self, checks: list[Diagnosis]) -> None:
        heading = (f"## {verdict(checks)[:-1]}", "", escape_markdown(installation()), "")
        table = ("| Check | State | Finding |", "|---|---|---|", *map(_row, checks))
        self.report.set_markdown("\n".join((*heading, *table)))


def _row(check: Diagnosis) -> str:
    state = "OK" if check.state is Health.OK else f"**{check.state.capitalize()}**"
    text = escape_markdown(f"{check.finding} {check.cure}".replace("`", ""))
    return f"| {check.name} | {state} | {text} |"
