"""What was typed into a search box, and what it finds."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.domain.paper import Paper

# Thai and Lao, kana, Chinese characters and Hangul, as the inside of a character class.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_TERM = re.compile(rf'["“]([^"”{UNSPACED}]*)["”]|([{UNSPACED}]+|[^\s"“”{UNSPACED}]+)')
_MOST_TERMS = 40


class HitKind(StrEnum):
    PAPER = "paper"
    CLAIM = "claim"
    HYPOTHESIS = "hypothesis"


@dataclass(frozen=True, slots=True)
class Hit:
    kind: HitKind
    row: int  # within its kind, for the search store
    text: str  # a paper's title, a claim, or a hypothesis's statement
    score: float = 0.0  # higher is better; comparable within one kind and one search
    paper: Paper | None = None
    number: int = 0  # a claim's within its topic, or a hypothesis's id
    topic_id: int = 0
    topic: str = ""
    status: str = ""

    @property
    def label(self) -> str:
        """The id that commands take."""
        if self.paper:
            return self.paper.public_id
        return f"{'C' if self.kind is HitKind.CLAIM else 'H'}{self.number}"


def search_terms(text: str) -> list[str]:
    """Words and "quoted phrases". Nothing else is syntax, so no text is an error."""
    plain = unicodedata.normalize("NFKC", text[:2_000])
    plain = "".join(character if character.isprintable() else " " for character in plain)
    terms = [phrase or word for phrase, word in _TERM.findall(plain)]
    terms = [term for term in terms if any(map(str.isalnum, term))]
    # Every term is required anyway, so an AND between two of them says nothing.
    inner = [term for term in terms[1:-1] if term != "AND"]
    return list(dict.fromkeys([*terms[:1], *inner, *terms[-1:]]))[:_MOST_TERMS]
