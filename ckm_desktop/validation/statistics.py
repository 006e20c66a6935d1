"""Rates with their intervals, and the paired test of the paper's section 3."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from ckm_desktop.validation.report import MISSING

_Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Rate:
    hits: int = 0
    trials: int = 0

    def __add__(self, other: "Rate") -> "Rate":
        return Rate(self.hits + other.hits, self.trials + other.trials)

    @property
    def share(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which holds up with few hits or none."""
        weight = _Z_95**2
        centre = (self.hits + weight / 2) / (self.trials + weight)
        half = _Z_95 * math.sqrt(self.hits * (1 - self.share) + weight / 4) / (self.trials + weight)
        return max(centre - half, 0.0), min(centre + half, 1.0)

    @property
    def fraction(self) -> str:
        return f"{self.hits} of {self.trials}" if self.trials else MISSING

    def __str__(self) -> str:
        if not self.trials:
            return MISSING
        low, high = self.interval
        return f"{self.hits}/{self.trials} = {self.share:.1%} ({100 * low:.0f}–{high:.0%})"


@dataclass(frozen=True, slots=True)
class SignedRankTest:
    wins: int
    losses: int
    ties: int
    w: float
    z: float  # its absolute value
    p: float  # two-sided
    r: float  # the effect size

    def __str__(self) -> str:
        return (
            f"{self.wins} won, {self.losses} lost, {self.ties} tied; "
            f"W = {self.w:g}, |Z| = {self.z:.2f}, p = {self.p:.3f}, r = {self.r:.2f}"
        )


def wilcoxon(first: Sequence[float], second: Sequence[float]) -> SignedRankTest | None:
    """By the normal approximation, with tied pairs dropped; None if every pair is tied."""
    from scipy import stats

    # Rounded, so that equal differences of rates rank as equal.
    differences = [round(a - b, 12) for a, b in zip(first, second, strict=True)]
    wins, losses = sum(d > 0 for d in differences), sum(d < 0 for d in differences)
    if not wins + losses:
        return None
    test = stats.wilcoxon(differences, method="approx")
    z = abs(float(test.zstatistic))
    return SignedRankTest(
        wins,
        losses,
        ties=len(differences) - wins - losses,
        w=float(test.statistic),
        z=z,
        p=float(test.pvalue),
        r=z / math.sqrt(wins + losses),
    )
