"""What a topic has fetched so far, and how its last fetch ended."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from ckm_desktop.domain.span import Span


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
