"""A backtest's figures. Without a final judge, whatever counts hits is missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import quantiles

from ckm_desktop.domain.backtest import Arm, Backtest
from ckm_desktop.domain.hypothesis import Trigger
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.verdict import NOVELTY_DIMENSIONS
from ckm_desktop.validation.alerts import ALERT_SCORE
from ckm_desktop.validation.backtest.running import ArmResult, TopicResult
from ckm_desktop.validation.statistics import Rate, SignedRankTest, wilcoxon
from ckm_desktop.validation.tally import Showing, mean, tally
from ckm_desktop.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Grades:
    """Of a set of cards against a set of papers."""

    cards: int
    hit_rate: Rate | None
    coverage: Rate | None
    mean_lead_days: float | None
    median_lead_days: float | None
    best_score: float | None
    best_match: float | None
    close_matches: Rate  # cards that the matcher alone would raise an alert for
    failed_judgements: int


@dataclass(frozen=True, slots=True)
class Drift:
    topics: int
    least: float
    quartiles: tuple[float, float, float]
    most: float

    @property
    def median(self) -> float:
        return self.quartiles[1]


@dataclass(frozen=True, slots=True)
class ArmSummary:
    mean_yield: float
    tokens_per_topic: float
    novelty: dict[str, float | None]
    later: Grades
    earlier: Grades
    drift: Drift | None
    by_trigger: dict[str, dict[Trigger, Rate]]  # for "low" and "high" drift, split at the median
    test: SignedRankTest | None  # of the first arm against this one
    revert: bool  # F1: this arm covers at most half the topics that CKM-Lite does


@dataclass(frozen=True, slots=True)
class Summary:
    backtest: Backtest
    judged: bool
    same_family: bool
    arms: dict[Arm, ArmSummary]
    restated: Grades
    topics: dict[str, TopicResult]


def summarise(workspace: Workspace, backtest: Backtest) -> Summary:
    """Of the topics that are finished."""
    topics = workspace.notebook.backtests.results(backtest.id, TopicResult)
    design = backtest.design
    judged = Role.JUDGE in design.engines
    runs = {arm: [topic.arms[arm] for topic in topics.values()] for arm in design.arms}
    return Summary(
        backtest=backtest,
        judged=judged,
        same_family=any(
            result.later.same_family
            for arm in runs.values()
            for run in arm
            for result in run.results
        ),
        arms={
            arm: _arm(runs[arm], runs[design.arms[0]], runs.get(Arm.LITE), judged) for arm in runs
        },
        restated=_grades([[r.later for r in topic.restated] for topic in topics.values()], judged),
        topics=topics,
    )


def _arm(
    runs: Sequence[ArmResult],
    first: Sequence[ArmResult],
    lite: Sequence[ArmResult] | None,
    judged: bool,
) -> ArmSummary:
    novelty = [result.novelty for run in runs for result in run.results if result.novelty]
    drift = _drift([run.trajectory.drift for run in runs if run.trajectory])
    measure = _hit_rate if judged else _best_match
    return ArmSummary(
        mean_yield=mean(len(run.results) for run in runs) or 0,
        tokens_per_topic=mean(run.tokens for run in runs) or 0,
        novelty={name: mean(getattr(n, name) for n in novelty) for name in NOVELTY_DIMENSIONS},
        later=_grades([[result.later for result in run.results] for run in runs], judged),
        earlier=_grades([[result.earlier for result in run.results] for run in runs], judged),
        drift=drift,
        by_trigger=_by_trigger(runs, drift.median) if drift and judged else {},
        test=wilcoxon([measure(run) for run in first], [measure(run) for run in runs]),
        revert=lite is not None and _covered(lite) >= max(2 * _covered(runs), 1),
    )


def _grades(by_topic: Sequence[Sequence[Showing | None]], judged: bool) -> Grades:
    every = [showing for showings in by_topic for showing in showings]
    total = tally(every)
    covered = sum(tally(showings).hit_rate.hits > 0 for showings in by_topic)
    close = sum((showing.best_match or 0) >= ALERT_SCORE for showing in every if showing)
    return Grades(
        cards=len(every),
        hit_rate=Rate(total.hit_rate.hits, len(every)) if judged else None,
        coverage=Rate(covered, len(by_topic)) if judged else None,
        mean_lead_days=total.mean_lead_days,
        median_lead_days=total.median_lead_days,
        best_score=total.best_score,
        best_match=total.best_match,
        close_matches=Rate(close, len(every)),
        failed_judgements=total.failed,
    )


def _drift(values: Sequence[float]) -> Drift | None:
    if not values:
        return None
    # Before Python 3.13 one value has no quantiles, but two copies of it do.
    low, middle, high = quantiles([*values] * (2 if len(values) == 1 else 1), method="inclusive")
    return Drift(len(values), min(values), (low, middle, high), max(values))


def _by_trigger(runs: Iterable[ArmResult], median: float) -> dict[str, dict[Trigger, Rate]]:
    rates = {side: dict.fromkeys(Trigger, Rate()) for side in ("low", "high")}
    for run in runs:
        if run.trajectory:
            side = rates["high" if run.trajectory.drift > median else "low"]
            for result in run.results:
                side[result.trigger] += Rate(int(result.later.hit), 1)
    return rates


def _hit_rate(run: ArmResult) -> float:
    return tally(result.later for result in run.results).hit_rate.share


def _best_match(run: ArmResult) -> float:
    return tally(result.later for result in run.results).best_match or 0


def _covered(runs: Iterable[ArmResult]) -> int:
    return sum(_hit_rate(run) > 0 for run in runs)
