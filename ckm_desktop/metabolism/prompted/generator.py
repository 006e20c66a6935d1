"""A language model proposes hypotheses; one that cites what it was not shown is sent back once."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.bundled import prompt
from ckm_desktop.domain.hypothesis import TEXT_FIELDS, Card, Hypothesis
from ckm_desktop.domain.identifiers import arxiv_id
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import one_line
from ckm_desktop.metabolism.engine import Brief, Proposals, Signal
from ckm_desktop.metabolism.prompted import responses
from ckm_desktop.metabolism.prompted.batches import require_room
from ckm_desktop.metabolism.prompted.notebook_view import NotebookView
from ckm_desktop.models.language_model import (
    LanguageModel,
    Request,
    TooLargeError,
    UnusableAnswerError,
)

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
