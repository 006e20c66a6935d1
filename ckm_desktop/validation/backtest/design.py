"""Setting a backtest up, and what it would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from ckm_desktop.bundled import resource
from ckm_desktop.domain.backtest import (
    DEFAULT_ARMS,
    PAPER_SINCE,
    PAPER_UNTIL,
    Arm,
    Backtest,
    Design,
)
from ckm_desktop.domain.errors import CkmError, NotFoundError
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.text import counted, dollars
from ckm_desktop.domain.topic import Source, Topic, TopicKind
from ckm_desktop.metabolism.estimate import Estimate, estimate_cycle
from ckm_desktop.metabolism.timetable import spans
from ckm_desktop.reading.topics import draft_topic
from ckm_desktop.workspace import Workspace

# A shortlist takes one pre-filter call and at most this many final ones. With its two controls
# and the novelty judge, a hypothesis so takes at most ten calls.
FINAL_CALLS = 2
# The usual tokens of one call, in and out.
_SCREENING_TOKENS, _FINAL_TOKENS, _NOVELTY_TOKENS = (2100, 250), (850, 150), (1200, 150)


@dataclass(frozen=True, slots=True)
class BacktestEstimate:
    """Of what is left to do. The judges' part is a ceiling, since many pairs stop at the first."""

    tokens: int
    cost: float  # US dollars
    judge_calls: int

    def __str__(self) -> str:
        if not self.tokens:
            return "No language model will be called, so it costs nothing."
        price = dollars(self.cost)
        calls = counted(self.judge_calls, "judge call")
        return f"Up to about {self.tokens:,} tokens, {price}, with at most {calls}."


def benchmark_topics() -> dict[str, str | None]:
    """The fifty of the paper's Appendix B."""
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
