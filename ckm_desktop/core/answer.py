"""A question, the papers that meet it, and what a model wrote from them."""

from dataclasses import dataclass
from datetime import date

from ckm_desktop.core.briefing import Point
from ckm_desktop.core.search import NOTE, Quote, Scope

NOT_FOUND = "Not found here."


@dataclass(frozen=True, slots=True)
class FoundPaper:
    paper_id: str
    quotes: tuple[Quote, ...]  # the sentences that answer, best first
    passages: tuple[Quote, ...] = ()  # more of its full text or note, for a model to read


@dataclass(frozen=True, slots=True)
class Writing:
    """What a model made of the findings."""

    author: str
    answered: bool  # false if it found that the papers do not answer
    points: tuple[Point, ...] = ()
    disagreements: tuple[Point, ...] = ()
    missing: str = ""  # the part of the question that the papers leave open
    dropped: int = 0  # sentences that failed their checks
    saw_own_words: bool = False  # a note or an unpublished PDF, now or earlier in the conversation


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    id: int = 0  # assigned by the notebook
    question: str
    asked: date
    scope: Scope
    follows: int | None = None  # the answer that this question follows up
    searched: str  # such as "1,204 papers in the library"
    found: bool | None  # whether a paper is on the subject; None if words alone cannot tell
    findings: tuple[FoundPaper, ...]
    tally: str = ""  # what code counted across the scope, in a sentence
    writing: Writing | None = None

    @property
    def label(self) -> str:
        return f"A{self.id}"

    @property
    def is_not_found(self) -> bool:
        """A model that has read the papers knows better than the search."""
        return not self.writing.answered if self.writing else self.found is False

    @property
    def is_worth_writing(self) -> bool:
        """A follow-up, or a question put to chosen papers, may leave its subject unsaid."""
        is_implied = self.follows is not None or self.scope.is_selection
        return bool(self.findings) and (self.found is not False or is_implied)

    @property
    def points(self) -> tuple[Point, ...]:
        return (*self.writing.points, *self.writing.disagreements) if self.writing else ()

    @property
    def cited(self) -> list[str]:
        """The papers that the text cites or, with no text, those that were found."""
        written = (key for point in self.points for key in point.paper_ids)
        return list(dict.fromkeys(written)) or [finding.paper_id for finding in self.findings]

    def is_from_note(self, quote: str) -> bool:
        every = (each for found in self.findings for each in (*found.quotes, *found.passages))
        return Quote(quote, NOTE) in every
