"""Concepts, forecasts of links between them, and what became of those."""

import math
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import counted

LEAST_POSITIVES = 30  # past links, below which scores are not turned into probabilities
PER_CONCEPT = 3  # forecasts in a list


class Relation(StrEnum):
    CO_MENTIONED = "co-mentioned"  # one abstract names both; every other relation implies it
    USED_FOR = "used-for"
    EVALUATED_ON = "evaluated-on"
    IMPROVES = "improves"
    WORSENS = "worsens"
    PART_OF = "part-of"
    COMPARED_WITH = "compared-with"
    INCREASES = "increases"
    DECREASES = "decreases"
    TREATS = "treats"

    @property
    def label(self) -> str:
        """What stands between subject and object in running text."""
        return "studied with" if self is Relation.CO_MENTIONED else self.replace("-", " ")


TYPED_RELATIONS = tuple(Relation)[1:]


@dataclass(frozen=True, slots=True)
class Concept:
    key: str  # the same for every spelling, in every library
    name: str
    acronym: str = ""
    papers: int = 0
    forms: tuple[str, ...] = ()  # each way of writing it, as stems joined by spaces

    @property
    def label(self) -> str:
        return f"{self.name} ({self.acronym})" if self.acronym else self.name


@dataclass(frozen=True, slots=True)
class ConceptEdit:
    """A concept that the user merged into another, or banned if there is no other."""

    key: str
    name: str
    into_key: str | None = None
    into_name: str | None = None

    def __str__(self) -> str:
        return f"{self.name}: " + (f"merged into {self.into_name}" if self.into_key else "banned")


@dataclass(frozen=True, slots=True)
class ConceptEdits:
    """The user's corrections, by concept key."""

    banned: frozenset[str] = frozenset()
    merged: dict[str, str] = field(default_factory=dict)  # into the concept that stays
    names: tuple[str, ...] = ()  # of both sides of each merge, which may be too rare to be found

    @classmethod
    def of(cls, edits: list[ConceptEdit]) -> "ConceptEdits":
        merged: dict[str, str] = {}
        for edit in edits:
            if edit.into_key and (stays := merged.get(edit.into_key, edit.into_key)) != edit.key:
                merged = {key: stays if into == edit.key else into for key, into in merged.items()}
                merged[edit.key] = stays
        names = [name for edit in edits if edit.into_name for name in (edit.name, edit.into_name)]
        return cls(frozenset(e.key for e in edits if not e.into_key), merged, tuple(names))


@dataclass(frozen=True, slots=True)
class StatedFact:
    """A relation that a language model read in a paper, with the names that it gave."""

    paper_id: str
    subject: str
    relation: Relation
    object: str
    sentence: str


@dataclass(frozen=True, slots=True)
class DatedSentence:
    paper_id: str
    published: date
    sentence: str


@dataclass(frozen=True, slots=True)
class Lead:
    """Two papers worth combining, by a forecast link or as a parent pair."""

    papers: tuple[Paper, Paper]
    reason: str
    concepts: tuple[str, str] | None = None  # a forecast link's; each paper names its own


class Method(StrEnum):
    TRAINED = "trained"
    UNTRAINED = "untrained"  # the default weights
    POPULARITY = "popularity"  # which beat the model on this library's last horizon


@dataclass(frozen=True, slots=True)
class Triple:
    subject: Concept
    relation: Relation
    object: Concept

    @property
    def text(self) -> str:
        return f"{self.subject.name} {self.relation.label} {self.object.name}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Forecast(Triple):
    # That a paper links the two within the horizon; for a relation that was asked for, that a
    # paper states it. None when the library is too small to calibrate.
    probability: float | None
    link: float | None = None  # that a paper links the two; None if one has already
    by_popularity: float | None = None  # the same, were popularity all that counted
    relations: dict[Relation, float] = field(default_factory=dict)  # that each will be stated
    linked: int = 0  # papers that already name both
    reported: bool = False  # whether a paper has already stated this very triple

    @property
    def pair(self) -> tuple[str, str]:
        first, second = sorted((self.subject.key, self.object.key))
        return first, second

    @property
    def pair_text(self) -> str:
        return f"{self.subject.name} + {self.object.name}"

    @property
    def lift(self) -> float | None:
        return self.link / self.by_popularity if self.link and self.by_popularity else None

    @property
    def remark(self) -> str:
        """What a list says beside the pair."""
        if self.linked:
            return f"already linked in {counted(self.linked, 'paper')}"
        parts = [f"{self.lift:.0f}× what popularity gives"] if (self.lift or 0) >= 2 else []
        if self.relation is not Relation.CO_MENTIONED:
            parts.append(f"perhaps as “{self.relation.label}”")
        return " · ".join(parts)


@dataclass(frozen=True, slots=True)
class Edge(Triple):
    """In the direction that the papers state, which need not be the path's."""

    papers: int


@dataclass(frozen=True, slots=True)
class Path:
    concepts: tuple[Concept, ...]
    edges: tuple[Edge, ...]
    necessity: float  # how far the logit falls without it
    sufficiency: float  # the logit with it as the only path, less the logit with all

    @property
    def text(self) -> str:
        return " → ".join(concept.name for concept in self.concepts)

    @property
    def influence(self) -> str:
        return f"necessity {self.necessity:.2f}, sufficiency {self.sufficiency:.2f}"


@dataclass(frozen=True, slots=True)
class Explanation:
    paths: tuple[Path, ...]
    joint_necessity: float  # how far the logit falls without all of those
    by_paths: float  # the factor on the odds from every path, shown or not
    by_text: float  # and from the similarity of the two concepts' sentences and papers
    subject_evidence: DatedSentence
    object_evidence: DatedSentence

    @property
    def summary(self) -> str:
        if not self.paths:
            return "No path of up to four hops joins them: the score rests on text and popularity."
        fall = 1 - math.exp(-self.joint_necessity)
        return (
            f"Without the paths shown, the odds would be {fall:.0%} lower, each concept's own"
            f" signals held fixed. Beside an average pair, this one gets {self.by_paths:.1f} times"
            f" the odds from all its paths and {self.by_text:.1f} times from like wording."
            " Paths explain the model, not a cause."
        )


class ForecastOutcome(StrEnum):
    OPEN = "open"
    LINKED = "linked"
    MISSED = "missed"


@dataclass(frozen=True, slots=True, kw_only=True)
class Issued:
    """A forecast as it was first listed, kept to be scored."""

    id: int = 0  # assigned by the notebook
    forecast: Forecast
    as_of: date
    due: date
    retrospective: bool
    outcome: ForecastOutcome = ForecastOutcome.OPEN
    evidence: tuple[DatedSentence, ...] = ()  # from the first paper to make the link


def chance(probability: float) -> str:
    if probability < 0.001:
        return "under 0.1%"
    return f"{probability:.1%}" if probability < 0.02 else f"{min(probability, 0.99):.0%}"
