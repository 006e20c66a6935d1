"""What the user thinks of a paper, and where the ranker puts it."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from ckm_desktop.domain.paper import Paper


class Vote(StrEnum):
    SEED = "seed"  # given as an example of the topic
    SAVED = "saved"
    DISMISSED = "dismissed"


class Shelf(StrEnum):
    """A view of a topic's papers."""

    UNREAD = "unread"  # only the best papers, so that no backlog grows
    SAVED = "saved"
    ALL = "all"
    DISMISSED = "dismissed"


@dataclass(frozen=True, slots=True)
class Ranked:
    paper: Paper
    score: float
    reason: str
    on_topic: bool


@dataclass(frozen=True, slots=True)
class Listed:
    """A paper in a topic's reading list."""

    topic_id: int
    paper: Paper
    reason: str
    vote: Vote | None
    read: bool


@dataclass(frozen=True, slots=True)
class Widening:
    """How far a topic has been topped up with papers like those the user chose."""

    basis: str  # a digest of the query and the chosen papers
    through: date
    day: date  # on which that was done
