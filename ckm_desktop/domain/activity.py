"""The record of what the app has done, and of how much of it the user has seen."""

from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum


class Outcome(StrEnum):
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
    outcome: Outcome = Outcome.UNFINISHED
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
