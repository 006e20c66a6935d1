"""Setting up and running a backtest. Every step is stored, so a stopped run loses nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.hypothesis import Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.settings import Role
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import counted, dollars
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.core.verdict import (
    DEFAULT_ARMS,
    PAPER_SINCE,
    PAPER_UNTIL,
    Arm,
    Backtest,
    Design,
    Trajectory,
)
from ckm_desktop.cycle.estimate import Estimate, estimate_cycle
from ckm_desktop.cycle.running import run_cycle, topic_lock
from ckm_desktop.cycle.windows import spans
from ckm_desktop.evaluation.drift import trajectory
from ckm_desktop.evaluation.judges import judge_matches, judge_novelties
from ckm_desktop.evaluation.tally import HypothesisResult, results
from ckm_desktop.hypotheses.shortlist import closest
from ckm_desktop.library.fetching import fetch_matches
from ckm_desktop.library.topics import draft_topic
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.abstract import parse
from ckm_desktop.workspace import Workspace

# A shortlist takes one pre-filter call and at most this many final ones. With its two controls
# and the novelty judge, a hypothesis so takes at most ten calls.
FINAL_CALLS = 2
RESTATED = "restated"  # the author of the control's cards, and the name of their arm
# The usual tokens of one call, in and out.
_SCREENING_TOKENS, _FINAL_TOKENS, _NOVELTY_TOKENS = (2100, 250), (850, 150), (1200, 150)


@dataclass(frozen=True, slots=True)
class BacktestEstimate:
    """The cost of what is left to do. It is a ceiling, since the pre-filter stops many pairs."""

    tokens: int
    cost: float  # US dollars
    judge_calls: int

    def __str__(self) -> str:
        if not self.tokens:
            return "No language model will be called, so it costs nothing."
        price = dollars(self.cost)
        calls = counted(self.judge_calls, "judge call")
        return f"Up to about {self.tokens:,} tokens, {price}, with at most {calls}."


@dataclass(frozen=True, slots=True)
class ArmResult:
    results: list[HypothesisResult]
    tokens: int  # of extraction and generation
    trajectory: Trajectory | None


@dataclass(frozen=True, slots=True)
class TopicResult:
    arms: dict[Arm, ArmResult]
    restated: list[HypothesisResult]  # the control for the first arm's hypotheses
    earlier_papers: int
    later_papers: int


def benchmark_topics() -> dict[str, str | None]:
    """The fifty topics of the CKM paper's Appendix B."""
    return dict.fromkeys(resource("benchmark_topics.txt").read_text("utf-8").splitlines())


def with_queries(workspace: Workspace, names: Sequence[str]) -> dict[str, str | None]:
    """A name that is one of the user's topics takes that topic's query."""
    known = {name: workspace.notebook.topics.find(name) for name in names}
    return {t.name if t else name: t.query if t else None for name, t in known.items()}


def design_backtest(
    workspace: Workspace,
    topics: Mapping[str, str | None],
    *,
    arms: Sequence[Arm] = DEFAULT_ARMS,
    since: date = PAPER_SINCE,
    until: date = PAPER_UNTIL,
    source: Source = Source.LIBRARY,
) -> Design:
    if until >= workspace.today():
        raise CkmError("A backtest needs papers after its last window; end it before today.")
    models = {str(role): model.name for role in Role if (model := workspace.model(role))}
    plan = workspace.settings.plan
    design = Design(dict(topics), tuple(dict.fromkeys(arms)), since, until, source, plan, models)
    for name in topics:
        if (known := workspace.notebook.topics.find(name)) and known.kind is TopicKind.SAMPLE:
            raise CkmError(
                "The sample holds summaries, not first versions of papers, so it cannot be "
                "backtested; choose a topic of your own."
            )
        draft(workspace, design, name, design.arms[0])
    return design


def draft(workspace: Workspace, design: Design, name: str, arm: Arm) -> Topic:
    return draft_topic(
        workspace,
        name,
        query=design.topics[name],
        since=design.since,
        source=design.source,
        kind=TopicKind.BACKTEST,
        plan=arm.applied_to(design.plan),
    )


def earlier_run(workspace: Workspace, design: Design) -> Backtest | None:
    return next((b for b in workspace.notebook.backtests.all() if b.design == design), None)


def numbered(workspace: Workspace, number: int) -> Backtest:
    for backtest in workspace.notebook.backtests.all():
        if backtest.id == number:
            return backtest
    raise NotFoundError(f"There is no backtest {number}; `ckm backtest --list` shows them.")


def estimate_backtest(
    workspace: Workspace, design: Design, *, fresh: bool = False
) -> BacktestEstimate:
    if not design.engines:
        return BacktestEstimate(0, 0.0, 0)
    store, earlier = workspace.notebook.backtests, None if fresh else earlier_run(workspace, design)
    finished = store.results(earlier.id, object) if earlier else {}
    hidden = store.hidden_topics(earlier.id) if earlier else {}
    names = [name for name in design.topics if name not in finished]
    topics = [
        workspace.notebook.topics.get(hidden[name, arm])
        if (name, arm) in hidden
        else draft(workspace, design, name, arm)
        for name in names
        for arm in design.arms
    ]
    total = sum((estimate_cycle(workspace, topic, design.until) for topic in topics), Estimate())

    windows = spans(design.since, design.until, design.plan.window_months)
    of_one_arm = len(names) * len(windows) * design.plan.window_hypotheses
    hypotheses = of_one_arm * len(design.arms)
    shortlists = 2 * hypotheses + of_one_arm
    judge_calls = 0
    for role, calls, (read, written) in (
        (Role.PREFILTER, shortlists, _SCREENING_TOKENS),
        (Role.JUDGE, shortlists * FINAL_CALLS, _FINAL_TOKENS),
        (Role.JUDGE, hypotheses, _NOVELTY_TOKENS),
    ):
        if model := workspace.model(role):
            each = model.price(read, written)
            total += Estimate(calls * (read + written), calls * each)
            judge_calls += calls
    return BacktestEstimate(total.tokens, total.cost, judge_calls)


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
    finished, total = store.results(backtest.id, TopicResult), len(design.topics)
    for done, name in enumerate(design.topics):
        if name not in finished:
            job.report(f"Topic {done + 1} of {total}: {name}", done, total)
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
        controls = _control_cards(workspace, control, proposed[design.arms[0]])

        # Later papers are gathered only now, and every arm is graded against the same ones.
        fetch_matches(workspace, first, today, job, today=today)
        earlier = notebook.papers.of_topic(first.id, Span(date.min, design.until))
        later = notebook.papers.of_topic(first.id, Span(design.until + DAY, today))
        _shortlist_earlier(workspace, [h for each in proposed.values() for h in each], earlier, job)
        every = [h for each in (*proposed.values(), controls) for h in each]
        job.report("Matching hypotheses with later papers")
        notebook.verdicts.shortlist(closest(workspace, every, later, job))

        arms = {arm: _graded(workspace, topics[arm], proposed[arm], job) for arm in topics}
        _judge(workspace, control, controls, job)
    return TopicResult(arms, results(notebook, controls), len(earlier), len(later))


def _hidden_topic(workspace: Workspace, backtest: Backtest, name: str, arm: str) -> Topic:
    notebook = workspace.notebook
    with notebook.transaction():
        if known := notebook.backtests.hidden_topics(backtest.id).get((name, arm)):
            return notebook.topics.get(known)
        variant = Arm.LITE if arm == RESTATED else Arm(arm)
        topic = notebook.topics.add(draft(workspace, backtest.design, name, variant))
        notebook.backtests.add_hidden_topic(backtest.id, name, arm, topic.id)
        return topic


def _control_cards(
    workspace: Workspace, control: Topic, real: Sequence[Hypothesis]
) -> list[Hypothesis]:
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


def restated(
    notebook: Notebook, hypotheses: Sequence[Hypothesis], topic_id: int
) -> list[Hypothesis]:
    """The control: for each hypothesis, a card of the same date that restates one source."""
    controls: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        sources = notebook.papers.many(hypothesis.card.sources)
        if source := next((p for p in sources if p.id not in controls), None):
            controls[source.id] = replace(
                hypothesis, topic_id=topic_id, card=restate(source), author=RESTATED
            )
    return list(controls.values())


def restate(paper: Paper) -> Card:
    """The abstract's own sentences in a card's fields. It predicts nothing new."""
    abstract = parse(paper)
    details = [sentence for sentence in abstract.method if sentence != abstract.contribution]
    return Card(
        statement=abstract.contribution or paper.title,
        problem=" ".join(abstract.problems[:1]),
        method_delta=" ".join(details[:1]),
        expected_observable=" ".join(abstract.results[:1]),
        evaluation_plan=" ".join(details[1:][-1:]),
        sources=(paper.id,),
    )
