"""Running a backtest topic by topic. Every step is stored, so a stopped run loses nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from ckm_desktop.domain.backtest import Arm, Backtest, Design
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.domain.verdict import Trajectory
from ckm_desktop.metabolism.cycle import run_cycle, topic_lock
from ckm_desktop.reading.gathering import gather
from ckm_desktop.validation.backtest.controls import RESTATED, restated
from ckm_desktop.validation.backtest.design import FINAL_CALLS, draft, earlier_run
from ckm_desktop.validation.drift import trajectory
from ckm_desktop.validation.judging import judge_matches
from ckm_desktop.validation.novelty import judge_novelties
from ckm_desktop.validation.shortlist import closest
from ckm_desktop.validation.tally import Result, results
from ckm_desktop.workspace import Workspace


@dataclass(frozen=True, slots=True)
class ArmResult:
    results: list[Result]
    tokens: int  # of extraction and generation
    trajectory: Trajectory | None


@dataclass(frozen=True, slots=True)
class TopicResult:
    arms: dict[Arm, ArmResult]
    restated: list[Result]  # posing as the first arm's hypotheses
    earlier_papers: int
    later_papers: int


def run_backtest(
    workspace: Workspace, design: Design, job: Job, *, fresh: bool = False
) -> Backtest:
    """Start it, or resume the earlier one of the same design; `fresh` replaces that one."""
    workspace.vectors.ensure(job)
    store = workspace.notebook.backtests
    if fresh and (earlier := earlier_run(workspace, design)):
        store.delete(earlier.id)
    with workspace.notebook.transaction():
        backtest = earlier_run(workspace, design) or store.add(design, workspace.today())
    finished = store.results(backtest.id, TopicResult)
    for done, name in enumerate(design.topics):
        if name not in finished:
            job.report(
                f"Topic {done + 1} of {len(design.topics)}: {name}", done, len(design.topics)
            )
            finished[name] = _run_topic(workspace, backtest, name, job)
            store.save_result(backtest.id, name, finished[name])
            job.committed()
    if not any(result.earlier_papers for result in finished.values()):
        store.delete(backtest.id)
        raise CkmError(
            f"No first version of a paper up to {design.until} matches; "
            "import papers, or choose other dates or arXiv as the source."
        )
    store.finish(backtest.id)
    return replace(backtest, finished=True)


def _run_topic(workspace: Workspace, backtest: Backtest, name: str, job: Job) -> TopicResult:
    notebook, design, today = workspace.notebook, backtest.design, workspace.today()
    topics = {arm: _hidden_topic(workspace, backtest, name, arm) for arm in design.arms}
    first = topics[design.arms[0]]
    with topic_lock(notebook, first):
        for topic in topics.values():
            run_cycle(workspace, topic, design.until, job)
        proposed = {arm: notebook.hypotheses.of_topic(t.id) for arm, t in topics.items()}
        control = _hidden_topic(workspace, backtest, name, RESTATED)
        posing = _posing(workspace, control, proposed[design.arms[0]])

        # Later papers are gathered only now, and every arm is graded against the same ones.
        gather(workspace, first, today, job, today=today)
        earlier = notebook.papers.of_topic(first.id, Span(date.min, design.until))
        later = notebook.papers.of_topic(first.id, Span(design.until + DAY, today))
        _shortlist_earlier(workspace, [h for each in proposed.values() for h in each], earlier, job)
        every = [h for each in (*proposed.values(), posing) for h in each]
        job.report("Matching hypotheses with later papers")
        notebook.verdicts.shortlist(closest(workspace, every, later, job))

        arms = {arm: _graded(workspace, topics[arm], proposed[arm], job) for arm in topics}
        _judge(workspace, control, posing, job)
    return TopicResult(arms, results(notebook, posing), len(earlier), len(later))


def _hidden_topic(workspace: Workspace, backtest: Backtest, name: str, arm: str) -> Topic:
    notebook = workspace.notebook
    with notebook.transaction():
        if known := notebook.backtests.hidden_topics(backtest.id).get((name, arm)):
            return notebook.topics.get(known)
        variant = Arm.LITE if arm == RESTATED else Arm(arm)
        topic = notebook.topics.add(draft(workspace, backtest.design, name, variant))
        notebook.backtests.add_hidden_topic(backtest.id, name, arm, topic.id)
        return topic


def _posing(workspace: Workspace, control: Topic, real: Sequence[Hypothesis]) -> list[Hypothesis]:
    store = workspace.notebook.hypotheses
    drafts = restated(workspace.notebook, real, control.id)
    with workspace.notebook.transaction():
        return store.of_topic(control.id) or [store.add(each) for each in drafts]


def _shortlist_earlier(
    workspace: Workspace, hypotheses: Sequence[Hypothesis], earlier: Sequence[Paper], job: Job
) -> None:
    """The control on earlier papers: each hypothesis against those from before its own date."""
    job.report("Matching hypotheses with earlier papers")
    verdicts = workspace.notebook.verdicts
    dated = sorted(hypotheses, key=lambda hypothesis: hypothesis.generated)
    for day, group in groupby(dated, key=lambda hypothesis: hypothesis.generated):
        before = (paper for paper in earlier if paper.published <= day)
        verdicts.shortlist(closest(workspace, list(group), before, job))


def _graded(
    workspace: Workspace, topic: Topic, hypotheses: list[Hypothesis], job: Job
) -> ArmResult:
    _judge(workspace, topic, hypotheses, job)
    if judge := workspace.model(Role.JUDGE, topic.id):
        judge_novelties(workspace, judge, hypotheses, job)
    return ArmResult(
        results(workspace.notebook, hypotheses),
        workspace.notebook.backtests.tokens(topic.id, Role.EXTRACT, Role.GENERATE),
        trajectory(workspace, topic, hypotheses, job),
    )


def _judge(workspace: Workspace, topic: Topic, hypotheses: list[Hypothesis], job: Job) -> None:
    matches = workspace.notebook.verdicts.matches(h.id for h in hypotheses)
    judge_matches(workspace, topic, matches, job, finals=FINAL_CALLS)
