"""The model in use, the step of choosing one, and the offer to read topics again with it."""

from functools import partial

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QWidget

from ckm_desktop.app import choosing, engines
from ckm_desktop.app.settings import change_setting
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Provider
from ckm_desktop.core.topic import Topic
from ckm_desktop.llm.provider import plan_page
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.settings.routes import ModelRoutes, start_signing_out
from ckm_desktop.ui.widgets.basics import STRETCH, Notice, button, column, label, link_button, row
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.workspace import Workspace


class ModelRow(QWidget):
    """What is in use, on what terms, and the button that changes it."""

    followed = Signal(choosing.ModelInUse)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._plan: Provider | None = None
        self.title = label(role="strong", wrap=True)
        self.terms = label(role="muted", wrap=True)
        self.usage = link_button("Manage Usage", self._open_usage)
        self.sign_out = link_button("Sign Out", self._sign_out)
        self.change = button("Change…", lambda: ModelDialog(context).show())
        self.change.setAccessibleName("Change the model")
        self.scheduled = QCheckBox("Let scheduled runs use my plan too, while I am away")
        self.scheduled.clicked.connect(self._consent)
        for occasional in (self.usage, self.sign_out, self.scheduled):
            occasional.hide()
        line = row(self.title, self.usage, self.sign_out, self.change, stretch=(1,))
        self.setLayout(column(column(line, self.terms, gap=0), self.scheduled))
        context.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        workspace = self._context.workspace
        self._context.read(
            self,
            lambda: (choosing.model_in_use(workspace), workspace.settings.schedule_uses_plan),
            self._follow,
        )

    def _follow(self, found: tuple[choosing.ModelInUse, bool]) -> None:
        in_use, consent = found
        self._plan = in_use.plan
        self.title.setText(in_use.title)
        self.terms.setText(in_use.terms)
        self.change.setText("Change…" if in_use.providers else "Choose…")
        self.scheduled.setChecked(consent)
        for of_a_plan in (self.usage, self.sign_out, self.scheduled):
            of_a_plan.setVisible(self._plan is not None)
        self.followed.emit(in_use)

    def _open_usage(self) -> None:
        if self._plan:
            QDesktopServices.openUrl(QUrl(plan_page(self._plan)))

    def _consent(self, given: bool) -> None:
        workspace = self._context.workspace
        self._context.edit(partial(change_setting, workspace, choosing.SCHEDULE_CONSENT, given))

    def _sign_out(self) -> None:
        if self._plan:
            start_signing_out(self._context, self._plan)


class ModelStep(QWidget):
    """The ways to a model until one is chosen, and then how its test went."""

    chosen = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.routes = ModelRoutes(context)
        self.in_use = ModelRow(context)
        self.report = Notice("muted")
        self.setLayout(column(self.routes, self.in_use, self.report))
        self.routes.chosen.connect(self._show_choice)
        for outdating in (self.in_use.change, self.in_use.sign_out):
            outdating.clicked.connect(lambda: self.report.say(""))

    def fold_once_decided(self) -> None:
        """For the first run, which asks once."""
        self.routes.hide()
        self.in_use.hide()
        self.in_use.followed.connect(lambda in_use: self._fold(in_use.is_decided))

    def _fold(self, folded: bool) -> None:
        self.routes.setVisible(not folded)
        self.in_use.setVisible(folded)

    def _show_choice(self, report: str) -> None:
        self._fold(True)
        self.report.say(report)
        self.chosen.emit()


class ModelDialog(Dialog):
    lasting_draft = False  # a key pasted into the wrong field must not reach a file

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Choose a Model")
        self.step = ModelStep(context)
        self.step.in_use.hide()
        self.step.in_use.change.hide()
        self.step.routes.show_accounts()
        self.step.chosen.connect(self._chosen)
        self.offer = RereadOffer(self)
        lead = "A language model writes your briefings and hypotheses. It is tested at once."
        self._lead = label(lead, wrap=True)
        self.body.addLayout(column(self._lead, self.step, self.offer, STRETCH, gap=12))
        self.set_size(54, 26)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter confirms a field; it must not also close the dialog.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    def _chosen(self) -> None:
        self._lead.hide()
        self.buttons.buttons()[0].setFocus()
        self.offer.refresh()


class RereadOffer(QFrame):
    """Shown only if another engine read some topic."""

    def __init__(self, dialog: Dialog) -> None:
        super().__init__()
        self._dialog = dialog
        self._topics: list[Topic] = []
        self.text = label(wrap=True)
        self.accept = button("Re-read Topics", self._reread, primary=True)
        self.decline = button("Not Now", self.hide)
        self.setLayout(row(self.text, self.accept, self.decline, margin=12, stretch=(1,)))
        self.setProperty("role", "panel")
        self.hide()

    def refresh(self) -> None:
        dialog = self._dialog
        find = partial(_rereading, dialog.workspace)
        dialog.context.look_up(self, find, self._show_cost, failed=dialog.show_error)

    def _show_cost(self, found: tuple[list[Topic], str]) -> None:
        self._topics, cost = found
        self.text.setText(cost)
        self.setVisible(bool(self._topics))

    def _reread(self) -> None:
        self.hide()
        context = self._dialog.context
        context.start("Re-read topics", partial(_reread_all, context.workspace, self._topics))
        context.toast("Re-reading has begun; Activity shows its progress.")


def _rereading(workspace: Workspace, _: Job) -> tuple[list[Topic], str]:
    topics = engines.topics_to_reread(workspace)
    return topics, engines.reread_offer(workspace, topics) if topics else ""


def _reread_all(workspace: Workspace, topics: list[Topic], job: Job) -> None:
    from ckm_desktop.cycle.running import reread

    for topic in topics:
        reread(workspace, topic, job)
