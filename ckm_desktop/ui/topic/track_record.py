"""A topic's track record: its figures, its backtests, and the papers that await a verdict."""

from functools import partial
from pathlib import Path

from ckm_desktop.domain.backtest import Backtest
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.topic import Topic
from ckm_desktop.domain.verdict import Outcome
from ckm_desktop.ui.actions import add_command
from ckm_desktop.ui.context import Context
from ckm_desktop.ui.folders import choose_folder
from ckm_desktop.ui.page import TopicTab
from ckm_desktop.ui.topic.record_rows import match_report, record_rows
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, column, row, rule, split, tool_button
from ckm_desktop.ui.widgets.card_list import CardList, Row
from ckm_desktop.ui.widgets.progress import JobProgress
from ckm_desktop.ui.widgets.report_view import ReportView
from ckm_desktop.validation.report import Report
from ckm_desktop.validation.shortlist import Listed, overrule


class TrackRecordTab(TopicTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self.list = CardList("Track record")
        self.view = ReportView(context, "Report")
        self.progress = JobProgress()
        self.list.current_changed.connect(self._show)
        self.check = add_command(self, "Check Now", self._check, "C", icon="arrows-clockwise")
        self.backtest = add_command(self, "Backtest…", self._backtest, "B", icon="rewind")
        self.export = add_command(self, "Export Report…", self._export, "E", icon="export")
        self.confirm, self.reject, self.withdraw = verdicts = [
            add_command(self, title, partial(self._overrule, confirmed), key, icon=icon)
            for title, confirmed, key, icon in (
                ("Confirm Match", True, "Y", "check"),
                ("Reject Match", False, "N", "x"),
                ("Withdraw Verdict", None, "W", "arrow-counter-clockwise"),
            )
        ]
        self.list.addActions(verdicts)
        general = map(tool_button, (self.check, self.backtest, self.export))
        bar = row(*general, STRETCH, *map(tool_button, verdicts[:2]), margin=GAP)
        body = split((self.list, 1), (self.view, 2))
        self.setLayout(column(bar, self.progress, rule(), body, gap=0))
        self.setFocusProxy(self.list)
        self._show(None)

    def refresh(self) -> None:
        self.context.read(self, partial(record_rows, self.workspace, self.topic), self._fill)

    def reveal(self, item: object) -> None:
        """A hypothesis's id with a paper's."""
        self.list.select(item)

    def _fill(self, rows: list[Row]) -> None:
        self.list.set_rows(rows)
        self._show(self.list.current)

    def _show(self, current: Row | None) -> None:
        value = current.value if current else None
        match = value.match if isinstance(value, Listed) else None
        self.confirm.setEnabled(match is not None and match.confirmed is not True)
        self.reject.setEnabled(match is not None and match.confirmed is not False)
        self.withdraw.setEnabled(match is not None and match.confirmed is not None)
        self.export.setEnabled(isinstance(value, Report | Backtest))
        # Every kind is read under one key, so that a slow report cannot replace a later one.
        self.context.read(self, partial(self._report, value), self.view.show_report, key="report")

    def _report(self, value: object) -> Report:
        if isinstance(value, Backtest):
            from ckm_desktop.validation.backtest.summary import summarise
            from ckm_desktop.validation.backtest.write_up import backtest_report

            return backtest_report(summarise(self.workspace, value))
        if isinstance(value, Listed):
            return match_report(value)
        return value if isinstance(value, Report) else Report("")

    def _overrule(self, confirmed: bool | None) -> None:
        if (current := self.list.current) and isinstance(item := current.value, Listed):
            if item.match.outcome is Outcome.WAITING:
                self.list.step()
            said = {True: "Confirmed.", False: "Rejected.", None: "Verdict withdrawn."}[confirmed]
            self.context.edit(partial(overrule, self.workspace, item.match, confirmed), toast=said)

    def _check(self) -> None:
        workspace, topic = self.workspace, self.topic

        def work(job: Job) -> None:
            from ckm_desktop.validation.watch import validate_topic

            validate_topic(workspace, topic, workspace.today(), job)

        running = self.context.start(f"Check “{topic.name}”", work, topic_id=topic.id)
        self.check.setEnabled(False)
        running.finished.connect(self._checked)
        self.progress.follow(running)

    def _checked(self) -> None:
        self.check.setEnabled(True)

    def _backtest(self) -> None:
        from ckm_desktop.ui.dialogs.backtest import BacktestDialog

        current = self.list.current
        earlier = current.value if current and isinstance(current.value, Backtest) else None
        dialog = BacktestDialog(self.context, self.topic, earlier)
        dialog.started.connect(self.progress.follow)
        dialog.show()

    def _export(self) -> None:
        if not (current := self.list.current):
            return
        if isinstance(report := current.value, Report):
            name = f"{self.topic.name} {current.title}"
            self.context.save_text(self, name, ".md", lambda: report.markdown)
        elif folder := choose_folder("Folder for the Report and Its Plots"):
            work = partial(self._write, current.value, folder)
            self.context.start("Export a backtest", work, self.context.say_saved)

    def _write(self, backtest: Backtest, folder: Path, job: Job) -> Path:
        from ckm_desktop.validation.backtest.files import write_backtest
        from ckm_desktop.validation.backtest.summary import summarise

        summary = summarise(self.workspace, backtest)
        return self.workspace.compute.run(job, write_backtest, summary, folder)
