"""What the cycle asks of an engine, the edits that one may propose, and how they are applied."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from ckm_desktop.core.forecast import Lead, StatedFact
from ckm_desktop.core.hypothesis import Card, Hypothesis, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import (
    Change,
    Claim,
    ClaimKind,
    Evidence,
    Knowledge,
    PaperNotes,
    Statement,
    Tension,
    Window,
)
from ckm_desktop.core.paper import Paper, title_key
from ckm_desktop.core.topic import Topic
from ckm_desktop.text.grounding import unsupported_figures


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
    wording: str = ""  # of the claim, to be true of all its papers


@dataclass(frozen=True, slots=True)
class Move:
    """Put claims under a sub-theme, which is how sub-themes split and merge."""

    claims: tuple[int, ...]
    theme: str


@dataclass(frozen=True, slots=True)
class CitedPosition:
    text: str
    citations: tuple[Citation, ...]

    @property
    def papers(self) -> set[str]:
        return {citation.paper_id for citation in self.citations}


@dataclass(frozen=True, slots=True)
class Oppose:
    """Record a tension between papers, or state a known one afresh."""

    question: str
    one: CitedPosition
    other: CitedPosition
    reason: str = ""
    revises: int | None = None


StateEdit = Add | Confirm | Move | Oppose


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
    briefing: str = ""
    focus: str = ""  # what the user asked for ideas on, in a sentence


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


def apply_edits(
    knowledge: Knowledge, edits: Iterable[StateEdit], window: int, next_number: int
) -> Knowledge:
    """The state after the edits. No edit removes a claim or alters what the user did to one."""
    claims = {claim.number: claim for claim in knowledge.claims}
    next_number = max(next_number, max(claims, default=0) + 1)
    tensions = {tension.number: tension for tension in knowledge.tensions}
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
            case Confirm(number):
                claims[number] = confirmed(claims[number], edit, window) or claims[number]
            case Oppose():
                tension = _tension(edit, tensions, window)
                tensions[tension.number] = tension
            case Move(moved, theme):
                theme = themes.setdefault(title_key(theme), theme)
                claims |= {number: replace(claims[number], theme=theme) for number in moved}
            case Add(text=text, citations=citations) if text.casefold() in numbers:
                number = numbers[text.casefold()]
                repeated = Confirm(number, citations)
                claims[number] = confirmed(claims[number], repeated, window) or claims[number]
            case Add(theme, kind, text, citations) if not settled.issuperset(citations):
                theme = themes.setdefault(title_key(theme), theme)
                new = Claim(
                    next_number, theme, kind, text, window, (), edit.contradicts, edit.answers
                )
                claims[next_number] = _supported(new, citations, window)
                numbers[text.casefold()] = next_number
                next_number += 1
    return replace(knowledge, claims=tuple(claims.values()), tensions=tuple(tensions.values()))


def apply_reading(
    knowledge: Knowledge, reading: Reading, window: int, next_number: int
) -> Knowledge:
    notes = (*knowledge.notes, *(replace(each, window=window) for each in reading.notes))
    return apply_edits(replace(knowledge, notes=notes), reading.edits, window, next_number)


def confirmed(claim: Claim, edit: Confirm, window: int) -> Claim | None:
    """The claim with its new evidence, or None if one paper's figure would show as backed by two.

    A claim that the user has touched keeps its words.
    """
    grown = _supported(claim, edit.citations, window)
    if grown.paper_ids == claim.paper_ids:
        return grown
    if claim.touched:
        return grown if backed_by_each(claim.text, grown.evidence) else None
    if edit.wording not in ("", claim.original) and backed_by_each(edit.wording, grown.evidence):
        first = claim.first_wording or claim.original
        return replace(grown, original=edit.wording, first_wording=first)
    return grown if backed_by_each(claim.original, grown.evidence) else None


def backed_by_each(text: str, evidence: Sequence[Citation | Evidence]) -> bool:
    """Whether every paper's own quotations hold every figure of the text."""
    return not any(
        unsupported_figures(text, (item.quote for item in evidence if item.paper_id == paper_id))
        for paper_id in {item.paper_id for item in evidence}
    )


def _tension(edit: Oppose, known: Mapping[int, Tension], window: int) -> Tension:
    """It replaces one that it repeats, or one that it revises and shares a paper with."""
    papers = edit.one.papers | edit.other.papers
    same = (
        tension.number
        for tension in known.values()
        if (papers == set(tension.paper_ids) and tension.window < window)
        or tension.question.casefold() == edit.question.casefold()
        or (tension.number == edit.revises and not papers.isdisjoint(tension.paper_ids))
    )
    one, other = (
        Statement(side.text, tuple(Evidence(c.paper_id, c.quote, window) for c in side.citations))
        for side in (edit.one, edit.other)
    )
    number = next(same, max(known, default=0) + 1)
    return Tension(number, window, edit.question, one, other, edit.reason)


def _supported(claim: Claim, citations: Iterable[Citation], window: int) -> Claim:
    known = {Citation(item.paper_id, item.quote) for item in claim.evidence}
    added = [
        Evidence(c.paper_id, c.quote, window) for c in dict.fromkeys(citations) if c not in known
    ]
    return replace(claim, evidence=(*claim.evidence, *added))
