"""Topics in the trash, to restore whole or to delete for good."""

from functools import partial

from PySide6.QtWidgets import QDialogButtonBox

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.reading.topics import restore_topic
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import button, label
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.progress import JobProgress

_WARNING = (
    "Their claims, cards, pilots and knowledge files are deleted; their papers stay in the "
    "library. Only the backup that is made first can bring them back."
)


class TrashDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Trash")
        self.list = CardList("Topics in the trash", body_lines=1)
        self.list.empty.say(
            "The trash is empty", "A topic that you move here keeps its claims, cards and notes."
        )
        self.list.opened.connect(self._restore)
        self.body.addWidget(self.list, 1)
        self.warning = label(role="warning", wrap=True)
        self.warning.hide()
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
        if rows != self.list.rows:  # what the user was warned of is no longer what would go
            self.warning.hide()
            self.empty.setText("Empty Trash…")
        self.list.set_rows(rows)
        for control in (self.restore, self.empty):
            control.setEnabled(bool(rows) and self.progress.isHidden())

    def _empty(self) -> None:
        """The first press warns, and the second deletes."""
        context = self.context
        if self.warning.isHidden():
            self.warning.setText(_WARNING)
            self.warning.show()
            self.empty.setText(f"Delete {counted(len(self.list.rows), 'Topic')}")
            return

        def work(job: Job) -> int:
            from ckm_desktop.routine.trash import empty_trash

            return empty_trash(context.workspace, job)

        def emptied(count: int) -> None:
            context.undo_stack.clear()  # its edits may be of what is gone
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
