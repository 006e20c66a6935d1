"""A tracked topic and how its cycle runs."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.source import Source as Source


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


PLAN_LIMITS = {
    "look_back_months": 120,
    "window_months": 24,
    "initial_papers": 500,
    "window_papers": 500,
    "window_hypotheses": 10,
}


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
