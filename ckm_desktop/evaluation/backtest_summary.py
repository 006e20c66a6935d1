"""A backtest's figures. Without a final judge, whatever counts hits is missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import quantiles

from ckm_desktop.core.hypothesis import Trigger
from ckm_desktop.core.settings import Role
from ckm_desktop.core.verdict import NOVELTY_DIMENSIONS, Arm, Backtest
from ckm_desktop.evaluation.backtest import ArmResult, TopicResult
from ckm_desktop.evaluation.tally import (
    Rate,
    Result,
    Showing,
    SignedRankTest,
    Tally,
    mean,
    tally,
    wilcoxon,
)
from ckm_desktop.hypotheses.shortlist import ALERT_SCORE
from ckm_desktop.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Grades:
    """How a set of cards fared against a set of papers."""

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
    """The figures of the topics that are finished."""
    by_name = workspace.notebook.backtests.results(backtest.id, TopicResult)
    topics, design = list(by_name.values()), backtest.design
    judged = Role.JUDGE in design.engines
    runs = (run for topic in topics for run in topic.arms.values())
    return Summary(
        backtest=backtest,
        judged=judged,
        same_family=any(result.later.same_family for run in runs for result in run.results),
        arms={arm: _arm(topics, arm, design.arms, judged) for arm in design.arms},
        restated=_grades([_later(t.restated) for t in topics if t.later_papers], judged),
        topics=by_name,
    )


def _arm(topics: Sequence[TopicResult], arm: Arm, arms: Sequence[Arm], judged: bool) -> ArmSummary:
    runs = [topic.arms[arm] for topic in topics]
    graded = [topic.arms[arm] for topic in topics if topic.later_papers]
    novelty = [result.novelty for run in runs for result in run.results if result.novelty]
    drift = _drift([run.trajectory.drift for run in runs if run.trajectory])
    lite, own = _paired(topics, Arm.LITE, arm, judged) if judged and Arm.LITE in arms else ([], [])
    return ArmSummary(
        mean_yield=mean(len(run.results) for run in runs) or 0,
        tokens_per_topic=mean(run.tokens for run in runs) or 0,
        novelty={name: mean(getattr(n, name) for n in novelty) for name in NOVELTY_DIMENSIONS},
        later=_grades([_later(run.results) for run in graded], judged),
        earlier=_grades([[r.earlier or Showing() for r in run.results] for run in runs], judged),
        drift=drift,
        by_trigger=_by_trigger(graded, drift.median) if drift and judged else {},
        test=wilcoxon(*_paired(topics, arms[0], arm, judged)),
        revert=sum(map(bool, lite)) >= max(2 * sum(map(bool, own)), 1),
    )


def _paired(
    topics: Sequence[TopicResult], one: Arm, other: Arm, judged: bool
) -> tuple[list[float], list[float]]:
    """Two arms' hit rates, or else matcher scores, in the topics that grade both."""
    sides = (
        [_later(t.arms[arm].results) for arm in (one, other)] for t in topics if t.later_papers
    )
    pairs = [[tally(side) for side in pair] for pair in sides]
    if judged:
        pairs = [pair for pair in pairs if all(map(_is_graded, pair))]
    figures = [[t.hit_rate.share if judged else t.best_match or 0 for t in pair] for pair in pairs]
    return [pair[0] for pair in figures], [pair[1] for pair in figures]


def _grades(by_topic: Sequence[Sequence[Showing]], judged: bool) -> Grades:
    every = [showing for showings in by_topic for showing in showings]
    total = tally(every)
    covered = [t.hit_rate.hits > 0 for t in map(tally, by_topic) if _is_graded(t)]
    close = sum((showing.best_match or 0) >= ALERT_SCORE for showing in every)
    return Grades(
        cards=len(every),
        hit_rate=total.hit_rate if judged else None,
        coverage=Rate(sum(covered), len(covered)) if judged else None,
        mean_lead_days=total.mean_lead_days,
        median_lead_days=total.median_lead_days,
        best_score=total.best_score,
        best_match=total.best_match,
        close_matches=Rate(close, len(every)),
        failed_judgements=total.failed,
    )


def _is_graded(topic: Tally) -> bool:
    """A topic with no hypotheses counts as a miss; one with only failed judgements is left out."""
    return topic.hit_rate.trials > 0 or not topic.failed


def _later(results: Iterable[Result]) -> list[Showing]:
    return [result.later for result in results]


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
                side[result.trigger] += Rate(int(result.later.hit), int(not result.later.missing))
    return rates
