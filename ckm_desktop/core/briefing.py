"""A topic's briefing: points made of sentences, each with its quotations."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ckm_desktop.core.knowledge import Evidence


class Part(StrEnum):
    """The briefing's sections, in the order in which they are written."""

    APPROACHES = "approaches"
    RESULTS = "results"
    DISAGREEMENTS = "disagreements"
    OPEN_PROBLEMS = "open_problems"
    CHANGES = "changes"
    SUMMARY = "summary"


class Voice(StrEnum):
    REPORTED = "reported"  # what its quotations say, in a model's words
    QUOTED = "quoted"  # the authors' own sentence
    CONDITIONS = "conditions"  # under which the result before it was measured
    INFERRED = "inferred"  # the model's own conclusion from the rest of its point


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    evidence: tuple[Evidence, ...]
    voice: Voice = Voice.REPORTED

    @property
    def paper_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.paper_id for item in self.evidence))


@dataclass(frozen=True, slots=True)
class Point:
    sentences: tuple[Sentence, ...]
    heading: str = ""
    major: bool = False  # a change that is worth telling even months later

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return tuple(dict.fromkeys(item for each in self.sentences for item in each.evidence))

    @property
    def paper_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.paper_id for item in self.evidence))

    def said(self, *voices: Voice) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.voice in voices]

    def keeping(self, keep: Callable[[Sentence], bool]) -> "Point | None":
        """An inference goes with any of its premises. None if nothing is left to report."""
        kept = [sentence for sentence in self.sentences if keep(sentence)]
        if len(kept) < len(self.sentences):
            kept = [sentence for sentence in kept if sentence.voice is not Voice.INFERRED]
        point = replace(self, sentences=tuple(kept))
        return point if point.said(Voice.REPORTED, Voice.QUOTED) else None


Parts = Mapping[Part, tuple[Point, ...]]


def standing_points(
    part: Part, points: Iterable[Point], keep: Callable[[Sentence], bool]
) -> tuple[Point, ...]:
    """What is left of a section's points. A disagreement needs papers on two sides."""
    left = filter(None, (point.keeping(keep) for point in points))
    if part is Part.DISAGREEMENTS:
        return tuple(point for point in left if _has_two_sides(point))
    return tuple(left)


def _has_two_sides(point: Point) -> bool:
    return len(point.paper_ids) > 1 and len(point.said(Voice.REPORTED, Voice.QUOTED)) > 1


@dataclass(frozen=True, slots=True)
class BriefingRevision:
    """What a model wrote for one window: its changes, and now and then all the rest anew."""

    window: int
    author: str
    changes: tuple[Point, ...] = ()
    parts: dict[Part, tuple[Point, ...]] = field(default_factory=dict)
    syntheses: dict[str, Point] = field(default_factory=dict)  # by sub-theme
    dropped: int = 0  # sentences that failed their checks
