"""What the user thinks of a paper, and where the ranker puts it."""

from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.domain.paper import Paper


class Vote(StrEnum):
    SEED = "seed"  # given as an example of the topic
    SAVED = "saved"
    DISMISSED = "dismissed"


class Shelf(StrEnum):
    """A view of a topic's papers."""

    UNREAD = "unread"  # only the best recent papers, so that no backlog grows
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
