"""How each hypothesis has fared, the sums of the paper's Table 1, and their statistics."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, median

from ckm_desktop.core.hypothesis import Hypothesis, Status, Trigger
from ckm_desktop.core.verdict import Match, MatchOutcome, Novelty
from ckm_desktop.notebook import Notebook

MISSING = "–"  # in place of a figure that is not known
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


@dataclass(frozen=True, slots=True)
class MatchRecord:
    """A hypothesis against the papers on one side of its date. None is missing, never zero."""

    judge_hit: bool = False  # unless the user overruled it
    user_hit: bool = False
    verdicts: int = 0
    overruled: int = 0
    waiting: int = 0
    failed: int = 0  # judgements with no usable answer
    lead_days: int | None = None  # to the first hit
    best_score: float | None = None  # a judge's
    best_match: float | None = None  # the matcher's
    same_family: bool = False

    @property
    def hit(self) -> bool:
        return self.judge_hit or self.user_hit

    @property
    def missing(self) -> bool:
        """Whether a failed judgement leaves it open that there was a hit."""
        return self.failed > 0 and not self.hit


@dataclass(frozen=True, slots=True)
class HypothesisResult:
    hypothesis_id: int
    statement: str
    trigger: Trigger
    later: MatchRecord
    earlier: MatchRecord | None  # None until prior art is looked for
    novelty: Novelty | None


@dataclass(frozen=True, slots=True)
class Tally:
    hypotheses: int
    hit_rate: Rate  # with no trials until there is a verdict
    judge_hits: int
    user_hits: int
    overruled: int
    waiting: int
    failed: int
    mean_lead_days: float | None
    median_lead_days: float | None
    best_score: float | None  # the mean of the judges' best scores
    best_match: float | None  # the mean of the matcher's best scores


def on_record(notebook: Notebook, topic_id: int) -> list[Hypothesis]:
    """The hypotheses that are scored. A live prediction counts even after it is superseded."""
    every = notebook.hypotheses.of_topic(topic_id, superseded=True)
    return [h for h in every if h.status is not Status.SUPERSEDED or not h.retrospective]


def results(notebook: Notebook, hypotheses: Sequence[Hypothesis]) -> list[HypothesisResult]:
    ids = [hypothesis.id for hypothesis in hypotheses]
    sides = defaultdict(list)
    for match in notebook.verdicts.matches(ids):
        sides[match.hypothesis_id, match.earlier].append(match)
    searched, novelty = notebook.verdicts.searched(ids), notebook.verdicts.novelty(ids)
    return [
        HypothesisResult(
            hypothesis_id=h.id,
            statement=h.card.statement,
            trigger=h.card.trigger,
            later=_match_record(sides[h.id, False]),
            earlier=_match_record(sides[h.id, True])
            if h.id in searched or sides[h.id, True]
            else None,
            novelty=novelty.get(h.id),
        )
        for h in hypotheses
    ]


def tally(records: Iterable[MatchRecord | None]) -> Tally:
    known = [record for record in records if record]
    leads = [record.lead_days for record in known if record.lead_days is not None]
    graded = [s for s in known if not s.missing] if any(s.verdicts for s in known) else []
    return Tally(
        hypotheses=len(known),
        hit_rate=Rate(sum(record.hit for record in graded), len(graded)),
        judge_hits=sum(record.judge_hit for record in known),
        user_hits=sum(record.user_hit for record in known),
        overruled=sum(record.overruled for record in known),
        waiting=sum(record.waiting for record in known),
        failed=sum(record.failed for record in known),
        mean_lead_days=mean(leads),
        median_lead_days=median(leads) if leads else None,
        best_score=mean(record.best_score for record in known),
        best_match=mean(record.best_match for record in known),
    )


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _match_record(matches: Sequence[Match]) -> MatchRecord:
    hits = [match for match in matches if match.outcome is MatchOutcome.HIT]
    said = [judgement for match in matches if (judgement := match.judgement)]
    return MatchRecord(
        judge_hit=any(match.judged is MatchOutcome.HIT for match in hits),
        user_hit=any(match.confirmed for match in hits),
        verdicts=sum(match.outcome is not MatchOutcome.WAITING for match in matches),
        overruled=sum(m.judged not in (MatchOutcome.WAITING, m.outcome) for m in matches),
        waiting=sum(match.waiting for match in matches),
        failed=sum(match.failed for match in matches),
        lead_days=min((match.lead_days for match in hits), default=None),
        best_score=max((j.score for j in said if j.score is not None), default=None),
        best_match=max((match.score for match in matches), default=None),
        same_family=any(judgement.same_family for judgement in said),
    )
