"""What the cycle asks of an engine. Only these steps differ between engines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from ckm_desktop.domain.concept import StatedFact
from ckm_desktop.domain.hypothesis import Card, Hypothesis, Trigger
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Change, Claim, Knowledge, PaperNotes, Window
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.edits import StateEdit


@dataclass(frozen=True, slots=True)
class Excerpt:
    """What an engine gets to read of a paper."""

    paper: Paper
    passages: tuple[str, ...] = ()  # sentences from the full text


@dataclass(frozen=True, slots=True)
class Reading:
    edits: tuple[StateEdit, ...] = ()
    notes: tuple[PaperNotes, ...] = ()
    facts: tuple[StatedFact, ...] = ()
    missed: tuple[Excerpt, ...] = ()  # papers of which nothing usable was said
    summary: str = ""
    dropped: int = 0


@dataclass(frozen=True, slots=True)
class Signal:
    """A change that CKM-Full's detection step has classified."""

    trigger: Trigger
    claims: tuple[int, ...]
    description: str


@dataclass(frozen=True, slots=True)
class Lead:
    """Two papers worth combining, by a forecast link or as a parent pair."""

    papers: tuple[Paper, Paper]
    reason: str
    concepts: tuple[str, str] | None = None  # a forecast's; the papers merely name them


@dataclass(frozen=True, slots=True, kw_only=True)
class Brief:
    """All that generation may know. Nothing in it postdates the window."""

    topic: Topic
    window: Window
    knowledge: Knowledge  # without stale claims
    changes: Sequence[Change]  # since hypotheses were last proposed
    recent: Sequence[Paper]  # read in that time, best first
    papers: Mapping[str, Paper]  # the recent ones, and every paper that a claim cites
    running_summary: str
    earlier: Sequence[Hypothesis]
    compute: str
    elsewhere: Sequence[Hypothesis] = ()  # of the user's other topics, oldest first
    leads: Sequence[Lead] = ()
    signals: Sequence[Signal] = ()


@dataclass(frozen=True, slots=True)
class Proposals:
    cards: tuple[Card, ...] = ()  # best first; may be more than were asked for
    dropped: int = 0


class Reader(Protocol):
    name: str

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        """Notes on each paper, as claims under induced sub-themes."""
        ...

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        """What the papers add to, confirm in and contradict in the knowledge."""
        ...

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        """A narrower sub-theme for each claim of an overgrown one."""
        ...


class Generator(Protocol):
    name: str

    def detect(self, brief: Brief, job: Job) -> list[Signal]: ...

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals: ...
