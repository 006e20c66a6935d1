"""Topics in the trash, each of which can be restored whole."""

from functools import partial

from ckm_desktop.domain.topic import Topic
from ckm_desktop.reading.topics import restore_topic
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.card_list import CardList, Row


class TrashDialog(Dialog):
    def __init__(self, context: Context) -> None:
        super().__init__(context, "Trash")
        self.list = CardList("Topics in the trash", body_lines=1)
        self.list.empty.say(
            "The trash is empty", "A topic that you move here keeps its claims, cards and notes."
        )
        self.list.opened.connect(self._restore)
        self.body.addWidget(self.list)
        self.restore = self.add_primary("Restore", self._restore)
        line = self.fontMetrics().height()
        self.resize(32 * line, 22 * line)
        context.read(self, self.notebook.topics.trashed, self._show)

    def _show(self, topics: list[Topic]) -> None:
        self.list.set_rows(
            Row(topic.id, topic.name, topic.query, f"Added {topic.created}", value=topic)
            for topic in topics
        )
        self.restore.setEnabled(bool(self.list.rows))

    def _restore(self) -> None:
        if chosen := self.list.current:
            self.context.edit(
                partial(restore_topic, self.workspace, chosen.value),
                self.accept,
                toast=f"Restored “{chosen.title}”.",
                failed=self.show_error,
            )
