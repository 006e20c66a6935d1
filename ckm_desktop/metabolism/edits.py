"""The edits that an engine may propose, and the code that applies them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ckm_desktop.domain.knowledge import Claim, ClaimKind, Evidence, Knowledge
from ckm_desktop.domain.paper import title_key


@dataclass(frozen=True, slots=True)
class Citation:
    paper_id: str
    quote: str


@dataclass(frozen=True, slots=True)
class Add:
    theme: str
    kind: ClaimKind
    text: str
    citations: tuple[Citation, ...]
    contradicts: int | None = None
    answers: int | None = None


@dataclass(frozen=True, slots=True)
class Confirm:
    claim: int
    citations: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class Move:
    """Put claims under a sub-theme, which is how sub-themes split and merge."""

    claims: tuple[int, ...]
    theme: str


StateEdit = Add | Confirm | Move


def apply_edits(
    knowledge: Knowledge, edits: Iterable[StateEdit], window: int, next_number: int
) -> Knowledge:
    """The state after the edits. No edit removes a claim or alters what the user did to one."""
    claims = {claim.number: claim for claim in knowledge.claims}
    next_number = max(next_number, max(claims, default=0) + 1)
    themes = {title_key(claim.theme): claim.theme for claim in knowledge.claims}
    numbers = {claim.original.casefold(): claim.number for claim in knowledge.claims}
    # A later reading must not bring back, in other words, what the user retracted or reworded.
    settled = {
        Citation(item.paper_id, item.quote)
        for claim in knowledge.claims
        if claim.touched
        for item in claim.evidence
    }
    for edit in edits:
        match edit:
            case Confirm(number, citations):
                claims[number] = _supported(claims[number], citations, window)
            case Move(moved, theme):
                theme = themes.setdefault(title_key(theme), theme)
                claims |= {number: replace(claims[number], theme=theme) for number in moved}
            case Add(text=text, citations=citations) if text.casefold() in numbers:
                number = numbers[text.casefold()]
                claims[number] = _supported(claims[number], citations, window)
            case Add(theme, kind, text, citations) if not settled.issuperset(citations):
                theme = themes.setdefault(title_key(theme), theme)
                new = Claim(
                    next_number, theme, kind, text, window, (), edit.contradicts, edit.answers
                )
                claims[next_number] = _supported(new, citations, window)
                numbers[text.casefold()] = next_number
                next_number += 1
    return Knowledge(tuple(claims.values()))


def _supported(claim: Claim, citations: Iterable[Citation], window: int) -> Claim:
    known = {Citation(item.paper_id, item.quote) for item in claim.evidence}
    added = [
        Evidence(c.paper_id, c.quote, window) for c in dict.fromkeys(citations) if c not in known
    ]
    return replace(claim, evidence=(*claim.evidence, *added))
