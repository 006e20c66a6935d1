"""Concepts, and what papers state about them."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum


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
class Quote:
    paper_id: str
    published: date
    sentence: str


@dataclass(frozen=True, slots=True)
class Lead:
    """A link that no paper has made yet, with a recent sentence about each side."""

    subject: Concept
    relation: Relation
    object: Concept
    probability: float | None  # None when the links are only ranked
    subject_evidence: Quote
    object_evidence: Quote
