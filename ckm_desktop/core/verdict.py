"""What became of a hypothesis: the papers that match it, verdicts on them, and backtests."""

from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Trigger
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import CyclePlan, Variant

# On the judges' scale of 1 to 10.
PREFILTER_PASS = 5.0
HIT_SCORE = 6.0
# On the matcher's scale of 0 to 1. Below this a pair is worth the user's time only if a judge
# passes it, and a call only for a hypothesis that the user has promoted or written.
SHORTLIST_SCORE = 0.1
# Days from a paper's date to its announcement. One this much older than a hypothesis can be news.
ANNOUNCED_WITHIN = 7
# The evolution period of the CKM paper's benchmark.
PAPER_SINCE = date(2024, 1, 1)
PAPER_UNTIL = date(2024, 12, 31)

NOVELTY_DIMENSIONS = {
    "originality": "Originality",
    "cross_field": "Cross-field synthesis",
    "gap_precision": "Gap precision",
    "falsifiability": "Falsifiability",
}


class MatchOutcome(StrEnum):
    WAITING = "waiting"
    HIT = "hit"
    REJECTED = "rejected"


class Closeness(StrEnum):
    """The matcher's score in words. It is no verdict: the closest grade is often wrong."""

    VERY_CLOSE = "Very close"
    CLOSE = "Close"
    RELATED = "Related"
    DISTANT = "Distant"

    @classmethod
    def of(cls, score: float) -> "Closeness":
        floors = {cls.VERY_CLOSE: 0.5, cls.CLOSE: 0.2, cls.RELATED: 0.05}
        return next((grade for grade, least in floors.items() if score >= least), cls.DISTANT)


class Finding(StrEnum):
    """What a language model makes of an idea's closest papers."""

    DONE = "already done"
    PARTLY_DONE = "partly done"
    NOT_FOUND = "not found"


@dataclass(frozen=True, slots=True)
class IdeaVerdict:
    finding: Finding
    left_open: str  # empty if the model said nothing that passed the checks
    model: str
    papers_read: int
    paper_id: str | None  # the closest paper that did some of the idea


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
    def closeness(self) -> Closeness:
        return Closeness.of(self.score)

    @property
    def worth_a_look(self) -> bool:
        passed = self.judgement is not None and self.judged is not MatchOutcome.REJECTED
        return passed or self.score >= SHORTLIST_SCORE

    @property
    def notable(self) -> bool:
        return self.worth_a_look or self.confirmed is not None

    @property
    def waiting(self) -> bool:
        return self.worth_a_look and self.outcome is MatchOutcome.WAITING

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
    def judged(self) -> MatchOutcome:
        if self.final and self.final.score is not None:
            return MatchOutcome.HIT if self.final.score >= HIT_SCORE else MatchOutcome.REJECTED
        screened = self.prefilter.score if self.prefilter else None
        if screened is not None and screened < PREFILTER_PASS:
            return MatchOutcome.REJECTED
        return MatchOutcome.WAITING

    @property
    def outcome(self) -> MatchOutcome:
        if self.confirmed is None:
            return self.judged
        return MatchOutcome.HIT if self.confirmed else MatchOutcome.REJECTED

    @property
    def verdict(self) -> str:
        """The outcome, and whose it is."""
        if self.confirmed is not None:
            return "Confirmed by you" if self.confirmed else "Rejected by you"
        if self.judged is not MatchOutcome.WAITING and (said := self.judgement):
            word = "Confirmed" if self.judged is MatchOutcome.HIT else "Rejected"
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


@dataclass(frozen=True, slots=True)
class Novelty:
    """A judge's scores from 1 to 10, given without sight of later papers."""

    originality: float
    cross_field: float
    gap_precision: float
    falsifiability: float
    reasoning: str
    model: str

    @property
    def ratings(self) -> list[str]:
        scores = ((title, getattr(self, name)) for name, title in NOVELTY_DIMENSIONS.items())
        return [f"{title}: {score:g}/10" for title, score in scores]


@dataclass(frozen=True, slots=True)
class Trajectory:
    """How the centre of a topic's hypotheses moved from window to window."""

    drift: float  # cosine distance from the first centre to the last
    high: bool | None  # None where the embedder has no calibrated threshold
    dates: tuple[date, ...]  # of each centre's last hypothesis
    points: tuple[tuple[float, float], ...]  # the centres on their two principal components


class Arm(StrEnum):
    LITE = "lite"
    BATCH = "batch"
    FULL = "full"
    FORECASTS = "forecasts"

    @property
    def label(self) -> str:
        names = {Arm.LITE: "CKM-Lite", Arm.BATCH: "Batch", Arm.FULL: "CKM-Full"}
        return names.get(self, "CKM-Lite with forecasts")

    def applied_to(self, plan: CyclePlan) -> CyclePlan:
        if self is Arm.FORECASTS:
            return replace(plan, variant=Variant.LITE, use_forecasts=True)
        return replace(plan, variant=Variant(self), use_forecasts=False)


DEFAULT_ARMS = (Arm.LITE, Arm.BATCH, Arm.FULL)


@dataclass(frozen=True, slots=True)
class Design:
    """Starting a backtest whose design equals an earlier one's resumes that one."""

    topics: dict[str, str | None]  # each name with its query, or None to build one
    arms: tuple[Arm, ...] = DEFAULT_ARMS  # the others are compared with the first
    since: date = PAPER_SINCE
    until: date = PAPER_UNTIL  # hypotheses are generated to here, and graded against the rest
    source: Source = Source.LIBRARY
    plan: CyclePlan = field(default_factory=CyclePlan)
    engines: dict[str, str] = field(default_factory=dict)  # the roles that a model has

    def __post_init__(self) -> None:
        if not self.topics or not self.arms:
            raise CkmError("A backtest needs a topic and a variant; choose at least one of each.")
        if self.until < self.since:
            raise CkmError(f"The backtest ends on {self.until}, before it starts; swap the dates.")

    @property
    def title(self) -> str:
        return next(iter(self.topics)) if len(self.topics) == 1 else f"{len(self.topics)} topics"


@dataclass(frozen=True, slots=True)
class Backtest:
    id: int
    design: Design
    started: date
    finished: bool = False

    @property
    def status(self) -> str:
        arms = ", ".join(arm.label for arm in self.design.arms)
        return f"{'Finished' if self.finished else 'Unfinished'} · {self.started} · {arms}"
