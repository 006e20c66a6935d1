"""A tracked topic, how its cycle runs, and the record of its fetches and jobs."""

from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.source import Source

PLAN_LIMITS = {
    "look_back_months": 120,
    "window_months": 24,
    "initial_papers": 500,
    "window_papers": 500,
    "window_hypotheses": 10,
}


class TopicKind(StrEnum):
    TRACKED = "tracked"
    SAMPLE = "sample"
    BACKTEST = "backtest"  # hidden from the user's lists


class Variant(StrEnum):
    LITE = "lite"
    FULL = "full"  # explicit change detection feeds generation
    BATCH = "batch"  # the baseline: each window's papers alone, with no knowledge state


class Schedule(StrEnum):
    DAILY = "daily"
    WEEKLY = "weekly"


@dataclass(frozen=True, slots=True)
class CyclePlan:
    look_back_months: int = 6
    window_months: int = 2
    initial_papers: int = 48
    window_papers: int = 96  # for a full window; shorter ones get their share
    window_hypotheses: int = 3
    variant: Variant = Variant.LITE
    use_forecasts: bool = False  # show a language model the forecasts and parent pairs

    def __post_init__(self) -> None:
        for name, most in PLAN_LIMITS.items():
            if not 1 <= getattr(self, name) <= most:
                raise CkmError(f"Choose {name.replace('_', ' ')} between 1 and {most}.")


@dataclass(frozen=True, slots=True)
class Rule:
    words: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Topic:
    id: int
    name: str
    query: str  # in arXiv's syntax, whatever the source
    since: date  # earlier papers initialise the knowledge; later ones fill the windows
    created: date
    source: Source = Source.ARXIV
    kind: TopicKind = TopicKind.TRACKED
    plan: CyclePlan = field(default_factory=CyclePlan)
    schedule: Schedule = Schedule.DAILY
    paused: bool = False
    all_fields: bool = False  # let OpenAlex return papers that are not on arXiv
    include: Rule = field(default_factory=Rule)
    exclude: Rule = field(default_factory=Rule)
    trashed: bool = False

    @property
    def online(self) -> bool:
        """Whether more than its papers may be fetched for it: full text, prior art, history."""
        return self.kind is TopicKind.TRACKED and self.source is not Source.LIBRARY


@dataclass(frozen=True, slots=True, kw_only=True)
class Coverage:
    """The days for which a source has listed every match of a query."""

    scope: str  # the topic's source, start and query
    span: Span  # ends the day before it starts while nothing is covered
    swept: date  # when the last months were last listed in full
    counts: dict[date, int] = field(default_factory=dict)  # matches, by the source's date

    def count(self, span: Span) -> int:
        return sum(number for day, number in self.counts.items() if day in span)


class FetchOutcome(StrEnum):
    COMPLETE = "complete"
    STAND_BY = "stand-by"  # OpenAlex answered in arXiv's place, so papers may be missing
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Fetch:
    """Only a complete fetch with no new papers means a quiet day."""

    day: date
    outcome: FetchOutcome
    problem: str = ""  # one sentence, unless complete


class JobOutcome(StrEnum):
    UNFINISHED = "unfinished"  # still running, or killed
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Activity:
    id: int = 0  # assigned by the notebook
    title: str
    topic_id: int | None
    is_cycle: bool  # whether it was to bring the topic up to date
    day: date
    started: datetime
    seconds: float = 0.0
    outcome: JobOutcome = JobOutcome.UNFINISHED
    reason: str = ""  # for a failure
    stage: str = ""  # the last that it reached
    tokens: int = 0
    cost: float = 0.0
    notices: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Mark:
    """A point in a topic's life: its latest window, paper and hypothesis at the time."""

    topic_id: int
    window: int
    paper_id: str | None
    hypothesis_id: int
