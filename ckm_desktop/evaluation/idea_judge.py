"""The judge's reading of an idea's closest papers.

The model says what each paper shares with the idea, and cites sentences by number. Code copies the
sentences, checks the prose, and derives the verdict from the overlaps that have a quotation.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.verdict import Finding, IdeaVerdict
from ckm_desktop.evaluation.judges import card_material
from ckm_desktop.hypotheses.shortlist import ScoredPaper
from ckm_desktop.llm.language_model import LanguageModel, Request, estimate_tokens
from ckm_desktop.text import grounding
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.sentences import sentences

_ANSWER_TOKENS = 1500
_REPAIR_TOKENS = 200  # kept free for the faults of a first answer
_LONGEST_ABSTRACT = 3000  # characters
_LONGEST_PROSE = 700
_QUOTES = 2
_CLAIMS_NOVELTY = re.compile(
    r"""\b(?:novel(?:ty)?|unexplored|unprecedented|(?:no[ ]one|nobody)[ ]has|never[ ]been
    |(?:is|are|be|seems?|appears?|looks?|remains?)[ ](?:an?[ ])?(?:\w+ly[ ])?(?:new|novel|original)
    |(?:new|novel|original)[ ](?:idea|contribution))\b""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class ClosePaper(ScoredPaper):
    quotes: tuple[str, ...]
    finding: Finding | None = None  # the judge's, if the paper did some of the idea
    shared: str = ""  # in the judge's words

    @classmethod
    def of(cls, scored: ScoredPaper) -> "ClosePaper":
        return cls(scored.paper, scored.score, scored.quote, (scored.quote,))

    @property
    def grade(self) -> str:
        return (self.finding or self.closeness).capitalize()


class PaperOverlap(BaseModel):
    paper: int = Field(description="The paper's number")
    sentences: list[int] = Field(description="The numbers of its sentences that show the overlap")
    shared: str = Field(description="What the paper did that the idea also proposes")
    verdict: Literal["already done", "partly done", "not found"]


class IdeaOverlaps(BaseModel):
    overlaps: list[PaperOverlap] = Field(description="Empty if no paper did any of the idea")
    left_open: str = Field(description="The parts of the idea that none of the papers tested")


def judge_idea(
    model: LanguageModel, card: Card, papers: Sequence[ClosePaper], job: Job
) -> tuple[IdeaVerdict | None, list[ClosePaper]]:
    """The verdict, if there was a paper to read, and the papers with those behind it first."""
    disclosure = model.disclosure()
    allowed = [one for one in papers if disclosure.allows_paper(one.paper)]
    if len(allowed) < len(papers):
        job.notice(f"Your unpublished PDFs were not shown to {model.name}; compare them yourself.")
    if not allowed:
        return None, list(papers)
    job.report(f"Asking {model.name} what is left open")
    shown = _IdeaPrompt(model, card, allowed)
    reading = shown.read(model.ask(shown.request(), job))
    if reading.faults:
        reading = shown.read(model.ask(shown.request(reading.faults), job))
    if reading.unsupported and not reading.overlaps:
        raise ModelError(f"{model.name} saw an overlap, but could not point to it in any paper.")
    if reading.faults:
        job.notice(f"Some of what {model.name} wrote failed the checks, and is left out.")
    behind = sorted(reading.overlaps.values(), key=lambda one: one.finding is not Finding.DONE)
    finding = next((one.finding for one in behind if one.finding), Finding.NOT_FOUND)
    closest = behind[0].paper.id if behind else None
    verdict = IdeaVerdict(finding, reading.left_open, model.name, len(shown.papers), closest)
    return verdict, [*behind, *(one for one in papers if one.paper.id not in reading.overlaps)]


@dataclass(slots=True)
class _CheckedAnswer:
    """What passed the checks, and why the rest did not."""

    overlaps: dict[str, ClosePaper]  # by the paper's id
    faults: list[str]
    left_open: str = ""
    unsupported: bool = False  # whether an overlap was dropped for lack of a quotation


class _IdeaPrompt:
    """The idea, and as many of the closest papers as the model's context holds."""

    def __init__(self, model: LanguageModel, card: Card, papers: Sequence[ClosePaper]) -> None:
        self._output = min(_ANSWER_TOKENS, model.context_tokens // 6)
        room = model.room(prompt("check_idea"), IdeaOverlaps, self._output) - _REPAIR_TOKENS
        # A token has about four characters, so the idea takes at most a quarter of the room.
        self._idea = shorten(card_material(card), max(room, 200))
        self._parts = [self._idea]
        self.papers: dict[int, ClosePaper] = {}
        self._sentences: dict[int, dict[int, str]] = {}
        room -= estimate_tokens(self._idea)
        for number, one in enumerate(papers, 1):
            paper = one.paper
            said = sentences(paper.abstract[:_LONGEST_ABSTRACT]) or [paper.title]
            lines = (f"{n}. {one_line(sentence)}" for n, sentence in enumerate(said, 1))
            heading = f"Paper {number} ({reference(paper)}): {one_line(paper.title)}"
            part = "\n".join([heading, *lines])
            room -= estimate_tokens(part)
            if room < 0 and self.papers:
                break
            self._parts.append(part)
            self.papers[number], self._sentences[number] = one, dict(enumerate(said, 1))

    def request(self, faults: Sequence[str] = ()) -> Request[IdeaOverlaps]:
        parts = list(self._parts)
        if faults:
            listed = shorten(" ".join(faults), 3 * _REPAIR_TOKENS)
            parts.append(f"Your last answer had faults; answer again without them. {listed}")
        return Request(prompt("check_idea"), "\n\n".join(parts), IdeaOverlaps, self._output, 0)

    def read(self, answer: IdeaOverlaps) -> _CheckedAnswer:
        reading = _CheckedAnswer({}, [])
        for overlap in answer.overlaps:
            if (finding := Finding(overlap.verdict)) is Finding.NOT_FOUND:
                continue
            said = self._sentences.get(overlap.paper, {})
            cited = [said[n] for n in dict.fromkeys(overlap.sentences) if n in said][:_QUOTES]
            if not cited:
                reading.unsupported = True
                reading.faults.append(f"The overlap of paper {overlap.paper} cites no sentence.")
                continue
            one = self.papers[overlap.paper]
            shared = self._checked(overlap.shared, cited, f"paper {overlap.paper}", reading)
            found = replace(
                one,
                quote=cited[0],
                quotes=tuple(cited),
                finding=finding,
                shared=shared,
            )
            reading.overlaps.setdefault(one.paper.id, found)
        quotes = [quote for one in reading.overlaps.values() for quote in one.quotes]
        reading.left_open = self._checked(answer.left_open, quotes, "what is left open", reading)
        return reading

    def _checked(
        self, text: str, quotes: Sequence[str], about: str, reading: _CheckedAnswer
    ) -> str:
        """The text if it is sound. Otherwise nothing, and its fault joins the reading's."""
        papers = [one.paper for one in self.papers.values()]
        fault = grounding.fault(text, [self._idea, *quotes], papers)
        claims = (found.casefold() for found in _CLAIMS_NOVELTY.findall(text))
        # A single word may be the idea's subject, as in novelty search or a novel virus.
        if any(" " in claim or claim not in self._idea.casefold() for claim in claims):
            fault += " It calls something new, which a search cannot show."
        if fault:
            reading.faults.append(f"On {about}: {fault.strip()}")
        return "" if fault else shorten(one_line(text), _LONGEST_PROSE)
