"""A topic's track record: its figures, its backtests, and the papers that await a verdict."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import SAMPLE_NOTICE
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Backtest, MatchOutcome
from ckm_desktop.evaluation import drift, track_record
from ckm_desktop.evaluation.report import Report, document
from ckm_desktop.hypotheses.shortlist import MatchedPaper, overrule
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import escape_markdown
from ckm_desktop.ui.base.actions import add_command, hypothesis_link, paper_link
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.base.folders import choose_folder
from ckm_desktop.ui.base.theme import Tone
from ckm_desktop.ui.record.report_view import ReportView
from ckm_desktop.ui.widgets.basics import STRETCH, row, tool_button
from ckm_desktop.ui.widgets.card_list import CardList, Row, Tag
from ckm_desktop.ui.widgets.list_page import ListTab
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from ckm_desktop.workspace import Workspace

_GROUPS = {
    (False, MatchOutcome.HIT): "Hits",
    (False, MatchOutcome.WAITING): "Later papers to confirm or reject",
    (True, MatchOutcome.WAITING): "Earlier papers to confirm or reject",
    (True, MatchOutcome.HIT): "Already published",
    (False, MatchOutcome.REJECTED): "Later papers rejected",
    (True, MatchOutcome.REJECTED): "Earlier papers rejected",
}


class TrackRecordTab(ListTab):
    def __init__(self, context: Context, topic: Topic) -> None:
        super().__init__(context, topic)
        self.list = CardList("Track record")
        self.view = ReportView(context, "Report")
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
        offer = ModelOffer(context, "judge which later papers confirm a hypothesis", Role.JUDGE)
        bar = row(*general, STRETCH, *map(tool_button, verdicts[:2]))
        self.lay_out(self.toolbar(bar, offer), pane=self.view, shares=(1, 2))
        self.show_current()

    def refresh(self) -> None:
        self.context.read(self, partial(record_rows, self.workspace, self.topic), self._fill)

    def reveal(self, item: object) -> None:
        """The item is a row's id: for a match, the ids of its hypothesis and its paper."""
        self.list.select(item)

    def _fill(self, rows: list[Row]) -> None:
        self.show_rows(rows)
        self.show_current()  # a backtest's report can change while its row does not

    def show_current(self) -> None:
        value = self.current
        match = value.match if isinstance(value, MatchedPaper) else None
        self.confirm.setEnabled(match is not None and match.confirmed is not True)
        self.reject.setEnabled(match is not None and match.confirmed is not False)
        self.withdraw.setEnabled(match is not None and match.confirmed is not None)
        self.export.setEnabled(isinstance(value, Report | Backtest))
        # Every kind is read under one key, so that a slow report cannot replace a later one.
        self.context.read(self, partial(self._report, value), self.view.show_report, key="report")

    def _report(self, value: object) -> Report:
        if isinstance(value, Backtest):
            from ckm_desktop.evaluation.backtest_report import backtest_report, summarise

            return backtest_report(summarise(self.workspace, value))
        if isinstance(value, MatchedPaper):
            return match_report(value)
        return value if isinstance(value, Report) else Report("")

    def _overrule(self, confirmed: bool | None) -> None:
        if isinstance(item := self.current, MatchedPaper):
            if item.match.outcome is MatchOutcome.WAITING:
                self.list.step()
            said = {True: "Confirmed.", False: "Rejected.", None: "Verdict withdrawn."}[confirmed]
            self.context.edit(partial(overrule, self.workspace, item.match, confirmed), toast=said)

    def _check(self) -> None:
        workspace, topic = self.workspace, self.topic

        def work(job: Job) -> None:
            from ckm_desktop.evaluation.watch import validate_topic

            validate_topic(workspace, topic, workspace.today(), job)

        self.check.setEnabled(False)
        self.start(f"Check “{topic.name}”", work).finished.connect(self._checked)

    def _checked(self) -> None:
        self.check.setEnabled(True)

    def _backtest(self) -> None:
        from ckm_desktop.ui.record.backtest import BacktestDialog

        earlier = self.current if isinstance(self.current, Backtest) else None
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
        from ckm_desktop.evaluation.backtest_report import summarise, write_backtest

        summary = summarise(self.workspace, backtest)
        return self.workspace.compute.run(job, write_backtest, summary, folder)


def record_rows(workspace: Workspace, topic: Topic) -> list[Row]:
    """A row's value is a Report, a Backtest or a Listed match."""
    rows = [*_figures(workspace, topic), *_backtests(workspace, topic)]
    shortlisted = track_record.shortlisted(workspace, [topic])
    for group, title in _GROUPS.items():
        if items := [i for i in shortlisted if (i.match.earlier, i.match.outcome) == group]:
            rows += [Row(title, f"{title} ({len(items)})", heading=True), *map(_match_row, items)]
    return rows


def match_report(item: MatchedPaper) -> Report:
    match, paper, card = item.match, item.paper, item.hypothesis.card
    said = {"Final judge": match.final, "Pre-filter": match.prefilter}
    judgements = (
        f"### {role}: {escape_markdown(each.model)}, "
        f"{'no answer' if each.score is None else f'{each.score:g}/10'}\n\n"
        f"{escape_markdown(each.reasoning)}"
        for role, each in said.items()
        if each
    )
    markdown = document(
        f"# {escape_markdown(paper.title)}",
        f"###### {paper_link(paper.public_id, paper.id)} · {match.timing} · "
        f"{match.closeness} · {escape_markdown(match.verdict)}",
        f"### Hypothesis {hypothesis_link(item.hypothesis.label, item.hypothesis.id)}",
        escape_markdown(card.statement),
        escape_markdown(card.method_delta),
        "### Where the paper overlaps",
        f"> {escape_markdown(match.quote)}",
        "Confirm it if the problem, the central mechanism and the kind of outcome all agree."
        * (match.outcome is MatchOutcome.WAITING),
        *judgements,
        "### Abstract",
        SAMPLE_NOTICE * paper.sample,
        escape_markdown(paper.abstract),
    )
    return Report(markdown)


def _figures(workspace: Workspace, topic: Topic) -> Iterator[Row]:
    found = track_record.track_record(workspace, [topic])
    tallies = {"live": found.live.later, "retrospective": found.retrospective.later}
    counts = [
        f"{tally.hypotheses} {name}"
        + f" ({counted(tally.hit_rate.hits, 'hit')})" * bool(tally.hit_rate.trials)
        for name, tally in tallies.items()
        if tally.hypotheses
    ]
    meta = " · ".join(counts) or "No hypotheses yet"
    summary, movement, triggers = track_record.reports(workspace, [topic], found)
    path = workspace.notebook.verdicts.trajectories().get(topic.id)
    yield Row("record", "Summary", meta=meta, value=summary)
    yield Row("drift", "Drift", meta=drift.describe(path).capitalize(), value=movement)
    yield Row("triggers", "Hit rate by trigger", meta="What orders the cards", value=triggers)


def _backtests(workspace: Workspace, topic: Topic) -> Iterator[Row]:
    for each in workspace.notebook.backtests.all():
        if topic.name in each.design.topics or len(each.design.topics) > 1:
            title = f"Backtest of {each.design.title}"
            yield Row(("backtest", each.id), title, meta=each.status, value=each)


def _match_row(item: MatchedPaper) -> Row:
    match = item.match
    tags: tuple[Tag, ...] = ()
    if match.outcome is not MatchOutcome.WAITING:
        tone = (
            Tone.GOOD if match.outcome is MatchOutcome.HIT and not match.earlier else Tone.NEUTRAL
        )
        tags = (Tag("By a judge" if match.confirmed is None else "By you", tone),)
    return Row(
        (match.hypothesis_id, match.paper_id),
        item.paper.title,
        meta=f"{item.hypothesis.label} · {known_date(item.paper)} · {match.closeness}",
        tags=tags,
        dimmed=match.outcome is MatchOutcome.REJECTED,
        value=item,
    )
