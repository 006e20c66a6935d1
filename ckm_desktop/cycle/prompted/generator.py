"""A language model proposes hypotheses; one that cites what it was not shown is sent back once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.hypothesis import (
    TEXT_FIELDS,
    USER_AUTHOR,
    Card,
    Hypothesis,
    PilotStage,
    Status,
)
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import ChangeKind, Claim, ClaimKind
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.cycle.engine import Brief, Proposals, Signal
from ckm_desktop.cycle.prompted import responses
from ckm_desktop.cycle.prompted.batches import MOST_TOKENS, abridged, require_room
from ckm_desktop.cycle.themes import relevant_claims
from ckm_desktop.llm.language_model import (
    LanguageModel,
    Request,
    TooLargeError,
    UnusableAnswerError,
    estimate_tokens,
)
from ckm_desktop.text.identity import arxiv_id
from ckm_desktop.text.weighting import word_similarity

PAPERS_PER_CLAIM = 3
EARLIER_HYPOTHESES, VERDICTS = 10, 6
FROM_OTHER_TOPICS = 3  # more of each
RELATED_CLAIMS = 8

_UNDECIDED = (None, PilotStage.QUEUED, PilotStage.RUNNING)


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    papers: tuple[Paper, ...] = ()  # those whose ids it shows


class NotebookView:
    """Sections take turns for the room, so a small context still sees some of each.

    What changes least comes first, so that a provider's prefix cache covers it.
    """

    def __init__(self, brief: Brief, tokens: int, *, own_words: bool) -> None:
        self._brief = brief
        self._own_words = own_words
        compute = shorten(one_line(brief.compute), 400) or "one GPU, or a modest API budget"
        self._heading = f"Compute: {compute}\nTopic: {brief.topic.name}"
        self._date = f"Date: {brief.window.span.end}"
        sections = self._sections()
        self._kept: dict[str, list[Line]] = {title: [] for title in sections}
        tokens -= estimate_tokens(" ".join([self._heading, *sections, self._date]))
        turns = zip_longest(*([(t, line) for line in lines] for t, lines in sections.items()))
        shown = set()
        for title, line in filter(None, chain.from_iterable(turns)):
            if line.text not in shown and (size := estimate_tokens(line.text) + 1) <= tokens:
                tokens -= size
                shown.add(line.text)
                self._kept[title].append(line)
        self.papers = {
            paper.public_id: paper
            for line in chain.from_iterable(self._kept.values())
            for paper in line.papers
        }

    def __str__(self) -> str:
        sections = (
            "\n".join([f"# {title}", *(line.text for line in lines)])
            for title, lines in self._kept.items()
            if lines
        )
        return "\n\n".join([self._heading, *sections, self._date])

    def _sections(self) -> dict[str, list[Line]]:
        brief = self._brief
        claims = brief.knowledge.standing
        if not claims:
            return {**self._hypotheses(), "Papers": list(map(_abstract, brief.recent))}
        rank = {paper.id: position for position, paper in enumerate(brief.recent)}

        def best_paper(claim: Claim) -> int:
            return min(rank.get(paper, len(rank)) for paper in claim.paper_ids)

        def weight(claim: Claim) -> tuple[int, int, int]:
            return -claim.last_window, -len(claim.paper_ids), best_paper(claim)

        def changed(*kinds: ChangeKind) -> list[Claim]:
            found = (change.claim for change in brief.changes if change.kind in kinds)
            return sorted((claim for claim in found if claim.kind is not ClaimKind.GAP), key=weight)

        conflicts = sorted(brief.knowledge.conflicts(), key=lambda pair: -pair[1].window)
        gaps = sorted((claim for claim in claims if claim.kind is ClaimKind.GAP), key=weight)
        settled = [claim for claim in claims if claim.pinned or len(claim.paper_ids) > 1]
        settled.sort(key=lambda claim: (not claim.pinned, -len(claim.paper_ids)))
        new = changed(ChangeKind.NEW, ChangeKind.ANSWERED)
        # Without these, the model would not see the baselines that the new work builds on.
        older = [claim for claim in claims if best_paper(claim) == len(rank)]
        leading = [claim.original for claim in new[:RELATED_CLAIMS]] or [brief.topic.name]
        return {
            **self._hypotheses(),
            "Earlier periods": [Line(t) for t in reversed(brief.running_summary.splitlines())],
            "Detected changes": [
                Line(f"{s.trigger}, claims {list(s.claims)}: {s.description}")
                for s in brief.signals
            ],
            "New claims": self._claims(new),
            "Related earlier claims": self._claims(relevant_claims(older, leading, RELATED_CLAIMS)),
            "Claims that gained evidence": self._claims(changed(ChangeKind.CONFIRMED)[:10]),
            "Best supported or pinned claims": self._claims(settled[:6]),
            "Gaps": self._claims(gaps[:10]),
            "Conflicts": [
                _joined(self._claims(pair), " CONTRADICTED BY ") for pair in conflicts[:3]
            ],
            "Leads from a statistical forecast": [
                _joined([Line(lead.reason), *map(_title, lead.papers)], " ") for lead in brief.leads
            ],
        }

    def _claims(self, claims: Iterable[Claim]) -> list[Line]:
        lines = []
        for claim in claims:
            papers = tuple(self._brief.papers[p] for p in claim.paper_ids[-PAPERS_PER_CLAIM:])
            more = len(claim.paper_ids) - len(papers)
            ids = ", ".join([p.public_id for p in papers] + [f"{more} more"] * bool(more))
            text = claim.text if self._own_words else claim.original
            answers = f" Addresses gap {claim.answers}." if claim.answers else ""
            lines.append(Line(f"{claim.number} [{claim.theme}] {text}{answers} ({ids})", papers))
        return lines

    def _hypotheses(self) -> dict[str, list[Line]]:
        brief = self._brief
        judged = self._nearest([h for h in brief.earlier if h.status is not Status.NEW], VERDICTS)
        lessons = [h for h in brief.elsewhere if self._own_words and _lesson(h)]
        judged += self._nearest(lessons, FROM_OTHER_TOPICS)
        others = self._nearest([h for h in brief.earlier if h not in judged], EARLIER_HYPOTHESES)
        others += self._nearest([h for h in brief.elsewhere if h not in judged], FROM_OTHER_TOPICS)
        return {
            "Earlier hypotheses that the researcher has judged": [
                Line(f"{shorten(h.card.statement, 200)} -> {self._verdict(h)}") for h in judged
            ],
            "Earlier hypotheses, not to repeat": [
                Line(shorten(h.card.statement, 200)) for h in others
            ],
        }

    def _nearest(self, hypotheses: Sequence[Hypothesis], count: int) -> list[Hypothesis]:
        """Those that the model may see and that are most like the recent papers, oldest first."""
        shareable = [h for h in hypotheses if self._own_words or h.author != USER_AUTHOR]
        if len(shareable) <= count:
            return shareable
        period = " ".join(paper.title for paper in self._brief.recent)
        closeness = word_similarity([period], [h.card.text for h in shareable])[0]
        return [shareable[n] for n in sorted((-closeness).argsort(kind="stable")[:count])]

    def _verdict(self, hypothesis: Hypothesis) -> str:
        return shorten((self._own_words and _lesson(hypothesis)) or hypothesis.status, 300)


def _lesson(hypothesis: Hypothesis) -> str:
    """Why it was discarded or how its pilot ended; empty if the user has said neither."""
    triage = hypothesis.triage
    if hypothesis.status is Status.DISCARDED and triage.discard_reason:
        return f"discarded: {one_line(triage.discard_reason)}"
    if hypothesis.status is Status.PROMOTED and triage.pilot_stage not in _UNDECIDED:
        return f"pilot {triage.pilot_stage}. {one_line(triage.pilot_result)}"
    return ""


def _title(paper: Paper) -> Line:
    return Line(f"{paper.public_id}: {paper.title}.", (paper,))


def _abstract(paper: Paper) -> Line:
    return _joined([_title(paper), *map(Line, abridged(paper.abstract, MOST_TOKENS))], " ")


def _joined(lines: Sequence[Line], separator: str) -> Line:
    papers = tuple(paper for line in lines for paper in line.papers)
    return Line(separator.join(line.text for line in lines), papers)


TOKENS_PER_CARD = 900
TOKENS_FOR_CHANGES = 900
NOTEBOOK_TOKENS = 3600
NOTEBOOK_TOKENS_FOR_ONE = 2000
NOTEBOOK_TOKENS_FOR_CHANGES = 7200
ABSTRACT_TOKENS = 60_000  # the Batch baseline shows every abstract instead
CLOSING_TOKENS = 120  # kept free for the last line and a repair's complaint

_PROSE = [name for name in TEXT_FIELDS if name in responses.Draft.model_fields]
_ARXIV_ID = re.compile(r"\b\d{2}(?:0[1-9]|1[0-2])\.\d{4,5}\b")


def notebook_tokens(hypotheses: int) -> int:
    return NOTEBOOK_TOKENS if hypotheses > 1 else NOTEBOOK_TOKENS_FOR_ONE


class PromptedGenerator:
    def __init__(self, model: LanguageModel, *, own_words: bool) -> None:
        self.name = model.name
        self._model = model
        self._own_words = own_words

    def detect(self, brief: Brief, job: Job) -> list[Signal]:
        instructions, schema = prompt("detect"), responses.DetectedChanges
        room = require_room(self._model, self._model.room(instructions, schema, TOKENS_FOR_CHANGES))
        view = NotebookView(
            brief, min(room, NOTEBOOK_TOKENS_FOR_CHANGES), own_words=self._own_words
        )
        answer = self._model.ask(Request(instructions, str(view), schema, TOKENS_FOR_CHANGES), job)
        known = brief.knowledge.by_number()
        return [
            Signal(change.trigger, claims, one_line(change.description))
            for change in answer.changes
            if (claims := tuple(number for number in change.claims if number in known))
        ]

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals:
        if count == 1 or self._room(count) >= NOTEBOOK_TOKENS_FOR_ONE:
            try:
                return self._together(brief, count, job)
            except TooLargeError:
                if count == 1:
                    raise
        return self._one_by_one(brief, count, job)

    def _one_by_one(self, brief: Brief, count: int, job: Job) -> Proposals:
        cards: list[Card] = []
        dropped = 0
        for number in range(count):
            drafted = [
                Hypothesis(topic_id=0, card=card, generated=brief.window.span.end, author=self.name)
                for card in cards
            ]
            one = self._together(replace(brief, earlier=[*drafted, *brief.earlier]), 1, job, number)
            cards += one.cards[:1]
            dropped += one.dropped
        return Proposals(tuple(cards), dropped)

    def _together(self, brief: Brief, count: int, job: Job, sample: int = 0) -> Proposals:
        wanted = notebook_tokens(count) if brief.knowledge.claims else ABSTRACT_TOKENS
        tokens = min(wanted, self._room(count))
        view = NotebookView(brief, require_room(self._model, tokens), own_words=self._own_words)

        def drafts(number: int, complaint: str = "") -> list[responses.Draft]:
            material = f"{view}\n\n{complaint}Hypotheses wanted: {number}"
            request = Request(
                prompt("generate"),
                material,
                responses.Drafts,
                TOKENS_PER_CARD * number,
                sample=sample,
            )
            return self._model.ask(request, job).hypotheses[:number]

        first = drafts(count)
        sound = [draft for draft in first if not _fault(draft, view)]
        dropped = 0
        if faults := [fault for draft in first if (fault := _fault(draft, view))]:
            try:
                again = drafts(count, f"A first answer was rejected: {faults[0]}\n")
            except UnusableAnswerError:
                again = []
            repaired = [draft for draft in again if not _fault(draft, view)]
            dropped = max(0, len(first) - max(len(sound), len(repaired)))
            sound += repaired
        return Proposals(tuple(_card(draft, view, brief) for draft in sound), dropped)

    def _room(self, count: int) -> int:
        room = self._model.room(prompt("generate"), responses.Drafts, TOKENS_PER_CARD * count)
        return room - CLOSING_TOKENS


def _cited(sources: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(arxiv_id(source) or source.strip() for source in sources))


def _fault(draft: responses.Draft, view: NotebookView) -> str:
    if not draft.statement.strip() or not draft.sources:
        return "a hypothesis had no statement or no source."
    prose = " ".join([*(getattr(draft, name) for name in _PROSE), *draft.pilot_steps])
    for paper in [*_cited(draft.sources), *_ARXIV_ID.findall(prose)]:
        if paper not in view.papers:
            example = next(iter(view.papers), "")
            return f"it cited {paper[:40]}, which is not a paper in the notebook, as {example} is."
    return ""


def _card(draft: responses.Draft, view: NotebookView, brief: Brief) -> Card:
    def score(value: int) -> int:
        return min(5, max(1, value))

    sources = tuple(view.papers[paper].id for paper in _cited(draft.sources))
    known = brief.knowledge.by_number()
    return Card(
        **draft.texts(),
        trigger_reason=one_line(draft.trigger_reason),
        stop_criteria=one_line(draft.stop_criteria),
        sources=sources,
        claims=tuple(
            number
            for number in dict.fromkeys(draft.claims)
            if number in known and set(known[number].paper_ids) & set(sources)
        ),
        trigger=draft.trigger,
        novelty=score(draft.novelty),
        feasibility=score(draft.feasibility),
        impact=score(draft.impact),
        score_reason="The model's own assessment.",
        pilot_steps=tuple(one_line(step) for step in draft.pilot_steps if step.strip()),
    )
