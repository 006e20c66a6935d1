"""What follows a new key or server: filling every role, then re-reading at a stated cost."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.settings import EngineChoice, Role
from ckm_desktop.domain.topic import Topic
from ckm_desktop.models.provider import is_hosted
from ckm_desktop.routine import engines
from ckm_desktop.ui.dialogs.base import Dialog
from ckm_desktop.ui.widgets.basics import button, label, row
from ckm_desktop.workspace import Workspace


class Offer(QFrame):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__()
        self._dialog = dialog
        self._action: Callable[[], object] = self.hide
        self.text = label(wrap=True)
        self.accept = button("", self._accept, primary=True)
        self.decline = button("Not Now", self.hide)
        layout = row(self.text, self.accept, self.decline, margin=12)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.setProperty("role", "panel")
        self.hide()

    def offer_roles(self, chosen: dict[Role, EngineChoice]) -> None:
        models = " and ".join(dict.fromkeys(choice.model for choice in chosen.values()))
        effect = "Nothing leaves this machine."
        if any(map(is_hosted, chosen.values())):
            effect = "Papers will be sent there as topics update, and may be billed."
        self._ask(f"Use {models}? {effect}", "Fill Every Role", partial(self._fill, chosen))

    def offer_rereading(self) -> None:
        """Shown only if some topic was read by another engine."""
        self._dialog.context.look_up(
            self,
            partial(_rereading, self._dialog.workspace),
            self._show_rereading,
            failed=self._dialog.show_error,
        )

    def _ask(self, question: str, answer: str, action: Callable[[], object]) -> None:
        self._action = action
        self.text.setText(question)
        self.accept.setText(answer)
        self.show()

    def _accept(self) -> None:
        self.hide()
        self._action()

    def _fill(self, chosen: dict[Role, EngineChoice]) -> None:
        self._dialog.context.edit(
            partial(engines.use_engines, self._dialog.workspace, chosen),
            self.offer_rereading,
            failed=self._dialog.show_error,
        )

    def _show_rereading(self, found: tuple[list[Topic], str]) -> None:
        topics, cost = found
        if topics:
            self._ask(cost, "Re-read Topics", partial(self._reread, topics))
        else:
            self.hide()

    def _reread(self, topics: list[Topic]) -> None:
        self._dialog.context.start(
            "Re-read topics", partial(_reread_all, self._dialog.workspace, topics)
        )
        self._dialog.context.toast("Re-reading has begun; Activity shows its progress.")


def _rereading(workspace: Workspace, _: Job) -> tuple[list[Topic], str]:
    topics = engines.topics_to_reread(workspace)
    return topics, engines.reread_offer(workspace, topics) if topics else ""


def _reread_all(workspace: Workspace, topics: list[Topic], job: Job) -> None:
    from ckm_desktop.metabolism.reread import reread

    for topic in topics:
        reread(workspace, topic, job)
