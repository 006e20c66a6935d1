"""F3: hit rates by trigger and drift. The paper's are the prior; the user's record updates it."""

from collections import Counter
from dataclasses import dataclass

from ckm_desktop.domain.hypothesis import Trigger
from ckm_desktop.domain.verdict import Trial
from ckm_desktop.validation.statistics import Rate
from ckm_desktop.workspace import Workspace

PRIOR_NOTICE = (
    "The prior is the CKM paper's rate, which rests on twelve hits among 892 CKM-Full "
    "hypotheses. Your own record updates it, and the result orders the cards."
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
    """Over all the user's topics."""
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
