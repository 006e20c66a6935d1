"""Hit rates by trigger and drift (the CKM paper's F3), and the cards' order."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ckm_desktop.core.hypothesis import Hypothesis, Trigger
from ckm_desktop.core.verdict import Trial
from ckm_desktop.evaluation.tally import Rate
from ckm_desktop.hypotheses.triage import LEAST_FEASIBILITY
from ckm_desktop.workspace import Workspace

PRIOR_NOTICE = (
    "The prior is the CKM paper's rate, which rests on twelve hits among 892 CKM-Full "
    "hypotheses. Your own record updates it, and the result orders equally scored cards."
)
TRIAL_DAYS = 66  # the paper's shortest lead; a younger hypothesis has had no time to be hit

# Table 3 of the paper: hits and hypotheses in topics of low drift, then of high drift.
_TABLE_3 = {
    Trigger.GAP_EXPLOITATION: (Rate(3, 9), Rate(0, 18)),
    Trigger.BRIDGE: (Rate(3, 104), Rate(0, 77)),
    Trigger.GAP: (Rate(2, 73), Rate(1, 72)),
    Trigger.NON_OBVIOUS_BRIDGE: (Rate(1, 69), Rate(1, 103)),
    Trigger.CONTRADICTION: (Rate(1, 81), Rate(0, 75)),
    Trigger.CROSS_PAPER: (Rate(0, 36), Rate(0, 54)),
}
_OVERALL = 12 / 892
# Section 4 gives this rate without a count, and ranks Trend_Confirmed with Convergence.
_CONVERGING = dict.fromkeys((Trigger.CONVERGENCE, Trigger.TREND_CONFIRMED), 0.038)
# The weight, in hypotheses, of the overall rate on a cell and of the prior on the user's record.
_SMOOTHING = 50
_PRIOR_WEIGHT = 20
_MIDDLE = 3  # the score assumed for a card that has none

Cell = tuple[Trigger, bool | None]  # with high drift, low drift, or drift unknown


@dataclass(frozen=True, slots=True)
class TriggerRate:
    trigger: Trigger
    high_drift: bool | None
    prior: float
    live: Rate
    retrospective: Rate

    @property
    def record(self) -> Rate:
        return self.live + self.retrospective

    @property
    def expected(self) -> float:
        """The mean of the Beta posterior."""
        record = self.record
        return (self.prior * _PRIOR_WEIGHT + record.hits) / (_PRIOR_WEIGHT + record.trials)


def prior(trigger: Trigger, high_drift: bool | None) -> float:
    if trigger not in _TABLE_3:
        return _CONVERGING.get(trigger, _OVERALL)
    low, high = _TABLE_3[trigger]
    seen = {False: low, True: high, None: low + high}[high_drift]
    return (seen.hits + _OVERALL * _SMOOTHING) / (seen.trials + _SMOOTHING)


def trigger_rates(workspace: Workspace) -> dict[Cell, TriggerRate]:
    """The rate of each trigger and class of drift, over all the user's topics."""
    counts = Counter(workspace.notebook.verdicts.trials(TRIAL_DAYS))

    def rate(trigger: Trigger, drift: bool | None, retrospective: bool) -> Rate:
        hits, misses = (counts[Trial(trigger, drift, retrospective, hit)] for hit in (True, False))
        return Rate(hits, hits + misses)

    return {
        (trigger, drift): TriggerRate(
            trigger,
            drift,
            prior(trigger, drift),
            rate(trigger, drift, retrospective=False),
            rate(trigger, drift, retrospective=True),
        )
        for trigger in Trigger
        for drift in (False, True, None)
    }


def ordered(
    workspace: Workspace, hypotheses: Iterable[Hypothesis], *, high_risk: bool = False
) -> list[Hypothesis]:
    """Feasible cards first, by novelty and impact, and then by the hit rate to expect of their
    trigger and their topic's drift.

    `high_risk` puts Contradiction and novelty first instead.
    """
    # A window stores its best card first.
    cards = sorted(hypotheses, key=lambda h: (h.generated, h.window or h.id, -h.id), reverse=True)
    if high_risk:
        return sorted(cards, key=_risk, reverse=True)
    rates = trigger_rates(workspace)
    high = {topic: path.high for topic, path in workspace.notebook.verdicts.trajectories().items()}

    def promise(hypothesis: Hypothesis) -> tuple[bool, int, float]:
        expected = rates[hypothesis.card.trigger, high.get(hypothesis.topic_id)].expected
        feasible = _score(hypothesis, "feasibility") >= LEAST_FEASIBILITY
        return feasible, _score(hypothesis, "impact") + _score(hypothesis, "novelty"), expected

    return sorted(cards, key=promise, reverse=True)


def _score(hypothesis: Hypothesis, name: str) -> int:
    return hypothesis.scores.get(name, _MIDDLE)


def _risk(hypothesis: Hypothesis) -> tuple[bool, int, int]:
    contradicts = hypothesis.card.trigger is Trigger.CONTRADICTION
    return contradicts, _score(hypothesis, "novelty"), _score(hypothesis, "impact")
