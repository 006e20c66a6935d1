"""Setting up a backtest, with its cost in view before it starts."""

from datetime import date
from functools import partial

from PySide6.QtCore import QDate, Signal
from PySide6.QtWidgets import QCheckBox, QDateEdit

from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.core.source import Source, backtest_sources
from ckm_desktop.core.strings import shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Arm, Backtest, Design
from ckm_desktop.evaluation.backtest import (
    benchmark_topics,
    design_backtest,
    estimate_backtest,
    run_backtest,
)
from ckm_desktop.ui.base.actions import Tab
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import STRETCH, Form, choice, label, row
from ckm_desktop.ui.widgets.screens import Dialog


class BacktestDialog(Dialog):
    started = Signal(object)  # the running job

    def __init__(self, context: Context, topic: Topic, earlier: Backtest | None = None) -> None:
        """Given an earlier backtest, the dialog opens on its design, ready to resume it."""
        super().__init__(context, "Backtest")
        self._topic = topic
        self._design: Design | None = None
        self._sources = backtest_sources()
        source = topic.source if topic.online else Source.LIBRARY
        usual = Design({topic.name: topic.query}, source=source)
        self._initial = initial = earlier.design if earlier else usual
        self.scope = choice("Topics", [shorten(initial.title, 60)])
        if initial.topics != benchmark_topics():
            self.scope.addItem("The CKM paper's fifty topics")
        self.source = choice("Papers from", list(self._sources))
        offered = list(self._sources.values())
        # The first online source stands in for one that cannot tell first versions.
        place = offered.index(initial.source) if initial.source in offered else 1
        self.source.setCurrentIndex(place)
        self.arms = {arm: QCheckBox(arm.label) for arm in Arm}
        for arm in initial.arms:
            self.arms[arm].setChecked(True)
        self.since = _date_edit("First day", initial.since)
        self.until = _date_edit("Last day", initial.until)
        self.fresh = QCheckBox("Start again, instead of resuming the same backtest")
        self.estimate = label(role="strong", wrap=True)
        self.start = self.add_primary("Run Backtest", self._run)
        self._lay_out()
        self._estimate()

    def _lay_out(self) -> None:
        form = Form()
        form.add("Topics", self.scope)
        form.add("Papers from", self.source)
        form.add("Windows", row(self.since, label("to"), self.until, STRETCH))
        form.addRow("Variants", row(*self.arms.values(), STRETCH, gap=12))
        form.addRow("", self.fresh)
        about = (
            "Hypotheses are generated on past windows and graded against the papers that followed, "
            "with two controls. Your own topics and cards are not touched."
        )
        self.body.addWidget(label(about, "muted", wrap=True))
        self.body.addLayout(form)
        self.body.addWidget(self.estimate)
        self.estimate.setMinimumHeight(2 * self.estimate.fontMetrics().lineSpacing())
        for changed in (
            self.scope.currentIndexChanged,
            self.source.currentIndexChanged,
            self.since.dateChanged,
            self.until.dateChanged,
            *(box.toggled for box in (*self.arms.values(), self.fresh)),
        ):
            changed.connect(self._estimate)

    def _estimate(self) -> None:
        workspace, fresh = self.workspace, self.fresh.isChecked()
        order = dict.fromkeys([*self._initial.arms, *Arm])
        make = partial(
            design_backtest,
            workspace,
            benchmark_topics() if self.scope.currentIndex() else self._initial.topics,
            arms=[arm for arm in order if self.arms[arm].isChecked()],
            since=_day(self.since),
            until=_day(self.until),
            source=self._sources[self.source.currentText()],
        )

        def work(_: Job) -> tuple[Design, str]:
            design = make()
            return design, str(estimate_backtest(workspace, design, fresh=fresh))

        self.start.setEnabled(False)
        self.show_error("")
        self.estimate.setText("Estimating the cost…")
        self.context.look_up(self, work, self._estimated, failed=self._refused)

    def _estimated(self, found: tuple[Design, str]) -> None:
        self._design, cost = found
        unjudged = " With no final judge it will count no hits."
        self.estimate.setText(cost + unjudged * (Role.JUDGE not in self._design.engines))
        self.start.setEnabled(True)

    def _refused(self, error: Exception) -> None:
        self.estimate.clear()
        self.show_error(error)

    def _run(self) -> None:
        if (design := self._design) is None:
            return
        context, topic_id, fresh = self.context, self._topic.id, self.fresh.isChecked()

        def finished(backtest: Backtest) -> None:
            row_id = ("backtest", backtest.id)
            show = partial(context.show_topic, topic_id, Tab.TRACK_RECORD, row_id)
            context.toast("The backtest is finished.", button=("Open", show))

        work = partial(run_backtest, self.workspace, design, fresh=fresh)
        self.started.emit(context.start(f"Backtest of {design.title}", work, finished))
        self.accept()


def _date_edit(name: str, day: date) -> QDateEdit:
    edit = QDateEdit(QDate(day.year, day.month, day.day))
    edit.setAccessibleName(name)
    edit.setDisplayFormat("yyyy-MM-dd")
    return edit


def _day(edit: QDateEdit) -> date:
    chosen = edit.date()
    return date(chosen.year(), chosen.month(), chosen.day())
