"""What became of a hypothesis: the papers that match it, and what was said of each."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from ckm_desktop.domain.hypothesis import Trigger
from ckm_desktop.domain.text import counted

# On the judges' scale of 1 to 10.
PREFILTER_PASS = 5.0
HIT_SCORE = 6.0
# On the matcher's scale of 0 to 1. Below this a pair is worth neither a call nor the user's time.
SHORTLIST_SCORE = 0.1
# Days from a paper's date to its announcement. One this much older than a hypothesis can be news.
ANNOUNCED_WITHIN = 7


class Outcome(StrEnum):
    WAITING = "waiting"
    HIT = "hit"
    REJECTED = "rejected"


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float | None  # None when the judge gave no usable answer
    reasoning: str
    model: str
    same_family: bool = False  # as the hypothesis's author


@dataclass(frozen=True, slots=True, kw_only=True)
class Match:
    """A paper that the local matcher shortlisted for a hypothesis."""

    hypothesis_id: int
    paper_id: str
    lead_days: int  # from the hypothesis to the paper; zero or less for prior art
    score: float  # the matcher's, from 0 to 1
    quote: str  # the paper's sentence that overlaps most
    prefilter: Judgement | None = None
    final: Judgement | None = None
    confirmed: bool | None = None  # the user's verdict, which overrules the judges'
    dismissed: bool = False  # as an alert

    @property
    def earlier(self) -> bool:
        return self.lead_days <= 0

    @property
    def could_scoop(self) -> bool:
        """Whether it may have been announced after the hypothesis was made."""
        return self.lead_days > -ANNOUNCED_WITHIN

    @property
    def timing(self) -> str:
        if self.lead_days == 0:
            return "Not known to be later than the hypothesis"
        if self.earlier:
            return "Published before the hypothesis"
        return f"Published {counted(self.lead_days, 'day')} after the hypothesis"

    @property
    def worth_a_look(self) -> bool:
        return self.score >= SHORTLIST_SCORE

    @property
    def notable(self) -> bool:
        return self.worth_a_look or self.confirmed is not None

    @property
    def waiting(self) -> bool:
        return self.worth_a_look and self.outcome is Outcome.WAITING

    @property
    def failed(self) -> bool:
        """Whether it lacks a verdict because a judge gave no usable answer."""
        said = self.final or self.prefilter
        return said is not None and said.score is None and self.confirmed is None

    @property
    def judgement(self) -> Judgement | None:
        """The last word of a judge that answered."""
        return next((j for j in (self.final, self.prefilter) if j and j.score is not None), None)

    @property
    def judged(self) -> Outcome:
        if self.final and self.final.score is not None:
            return Outcome.HIT if self.final.score >= HIT_SCORE else Outcome.REJECTED
        screened = self.prefilter.score if self.prefilter else None
        if screened is not None and screened < PREFILTER_PASS:
            return Outcome.REJECTED
        return Outcome.WAITING

    @property
    def outcome(self) -> Outcome:
        if self.confirmed is None:
            return self.judged
        return Outcome.HIT if self.confirmed else Outcome.REJECTED

    @property
    def verdict(self) -> str:
        """The outcome, and whose it is."""
        if self.confirmed is not None:
            return "Confirmed by you" if self.confirmed else "Rejected by you"
        if self.judged is not Outcome.WAITING and (said := self.judgement):
            word = "Confirmed" if self.judged is Outcome.HIT else "Rejected"
            return f"{word} by {said.model} ({said.score:g}/10)"
        return "No verdict; the judge gave no answer" if self.failed else "No verdict yet"


@dataclass(frozen=True, slots=True)
class Check:
    """How far a hypothesis has been compared with later papers."""

    through: date  # the last day of publication that was looked at
    gathered: date  # the last day on which the topic had gathered one of them
    papers: int  # how many there were


@dataclass(frozen=True, slots=True)
class Trial:
    """A hypothesis as one observation of its trigger's hit rate."""

    trigger: Trigger
    high_drift: bool | None
    retrospective: bool
    hit: bool


NOVELTY_DIMENSIONS = {
    "originality": "Originality",
    "cross_field": "Cross-field synthesis",
    "gap_precision": "Gap precision",
    "falsifiability": "Falsifiability",
}


@dataclass(frozen=True, slots=True)
class Novelty:
    """A judge's scores from 1 to 10, given without sight of later papers."""

    originality: float
    cross_field: float
    gap_precision: float
    falsifiability: float
    reasoning: str
    model: str


@dataclass(frozen=True, slots=True)
class Trajectory:
    """How the centre of a topic's hypotheses moved from window to window."""

    drift: float  # cosine distance from the first centre to the last
    high: bool | None  # None where the embedder has no calibrated threshold
    dates: tuple[date, ...]  # of each centre's last hypothesis
    points: tuple[tuple[float, float], ...]  # the centres on their two principal components
