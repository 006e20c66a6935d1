"""Where a search looks, and what it finds."""

from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.core.paper import Paper

NOTE = "Your note"  # as the place of a quotation


@dataclass(frozen=True, slots=True)
class Scope:
    """The whole library, unless it is narrowed."""

    topic_id: int | None = None
    own: bool = False  # only the papers that the user added, saved or wrote a note on
    paper_ids: tuple[str, ...] = ()  # these alone, or as well as the above
    own_words: bool = True  # whether the user's notes and unpublished PDFs are searched

    @property
    def is_narrow(self) -> bool:
        return self.topic_id is not None or self.own or bool(self.paper_ids)

    @property
    def is_selection(self) -> bool:
        return bool(self.paper_ids) and self.topic_id is None and not self.own


class HitKind(StrEnum):
    PAPER = "paper"  # by its record, its full text or the user's note on it
    CLAIM = "claim"
    HYPOTHESIS = "hypothesis"
    NOTE = "note"  # what the user wrote in a knowledge file


@dataclass(frozen=True, slots=True)
class Quote:
    text: str  # one sentence, unchanged
    place: str = ""  # a section's heading or NOTE; empty for the abstract


@dataclass(frozen=True, slots=True)
class Hit:
    kind: HitKind
    row: int  # within its kind, for the search store
    text: str  # a paper's title, a claim, a hypothesis's statement or a note
    score: float = 0.0  # higher is better; comparable within one kind and one search
    paper: Paper | None = None
    number: int = 0  # a claim's within its topic, or a hypothesis's id
    topic_id: int = 0
    topic: str = ""
    status: str = ""
    theme: str = ""  # of a note's knowledge file
    quotes: tuple[Quote, ...] = ()  # the sentences that best meet the search, best first

    @property
    def label(self) -> str:
        """The id that commands take."""
        if self.paper:
            return self.paper.public_id
        if self.kind is HitKind.NOTE:
            return self.theme
        return f"{'C' if self.kind is HitKind.CLAIM else 'H'}{self.number}"


@dataclass(frozen=True, slots=True)
class SearchResults:
    hits: tuple[Hit, ...] = ()
    searched: int = 0  # papers
    found: bool | None = False  # whether a paper is on the subject; None if words cannot tell
    stems: frozenset[str] = frozenset()  # of the words to highlight
