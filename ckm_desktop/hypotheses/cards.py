"""The card pipeline: checks, saving each card once, and how cards wait for triage and recede."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache

from ckm_desktop.core.hypothesis import (
    BUILT_IN_AUTHOR,
    USER_AUTHOR,
    Card,
    Hypothesis,
    Status,
    Trigger,
)
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import ClaimKind, Knowledge
from ckm_desktop.core.topic import Topic
from ckm_desktop.notebook.embeddings import Vectors
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

RECEDES_AFTER = timedelta(days=30)


class Standing(StrEnum):
    """A card's status as the user sees it, in the order of their attention."""

    WAITING = "To triage"
    PROMOTED = "Promoted"
    RECEDED = "Receded"
    DISCARDED = "Discarded"
    SUPERSEDED = "Superseded"


def add_card(
    workspace: Workspace,
    topic: Topic,
    card: Card,
    *,
    author: str,
    generated: date | None = None,
    revises: int | None = None,
    window: int | None = None,
) -> Hypothesis:
    """Freeze a card with its date. One dated in the past is retrospective."""
    today = workspace.today()
    generated = generated or today
    return workspace.notebook.hypotheses.add(
        Hypothesis(
            topic_id=topic.id,
            card=card,
            generated=generated,
            arrived=today,
            author=author,
            window=window,
            retrospective=generated < today,
            revises=revises,
        )
    )


def add_once(
    workspace: Workspace, topic: Topic, card: Card, *, author: str, generated: date
) -> Hypothesis:
    """Asking again gives the stored card. A draft's quotations may have changed meanwhile."""
    with workspace.notebook.transaction():
        for known in workspace.notebook.hypotheses.of_topic(topic.id):
            is_same_draft = known.is_draft and known.card.statement == card.statement
            if is_same_draft or known.card.text == card.text:
                return known
        return add_card(workspace, topic, card, author=author, generated=generated)


def standing(hypothesis: Hypothesis, today: date) -> Standing:
    if hypothesis.status is not Status.NEW:
        return Standing[hypothesis.status.name]
    waited = today - (hypothesis.arrived or hypothesis.generated)
    return Standing.RECEDED if waited > RECEDES_AFTER else Standing.WAITING


def waiting(workspace: Workspace) -> list[Hypothesis]:
    """The untriaged cards of every topic that have not receded, oldest first."""
    return workspace.notebook.hypotheses.untriaged_since(workspace.today() - RECEDES_AFTER)


def provenance(hypothesis: Hypothesis) -> str:
    """Who wrote the card and when, and what that means for trusting it."""
    day = hypothesis.generated
    when = f"as of {day}" if hypothesis.retrospective else f"on {day}"
    if hypothesis.author == BUILT_IN_AUTHOR:
        told = f"Drafted {when} by the built-in engine; no language model wrote it."
    elif hypothesis.author == USER_AUTHOR:
        told = f"Written {when} by the notebook's owner."
    else:
        told = f"Written {when} by {hypothesis.author}."
    if hypothesis.retrospective:
        told += " Retrospective: it was made later than that, so it counts apart from live ones."
    if hypothesis.revises:
        told += f" It revises H{hypothesis.revises}."
    return told


SAME_WORDS = 0.6  # Jaccard index of the statements' terms
SAME_MEANING = 0.92  # cosine
COMPARED_BY_MEANING = 5


def without_repeats(
    cards: Iterable[Card], earlier: Sequence[Card], count: int, vectors: Vectors, job: Job
) -> list[Card]:
    """The first `count` cards that repeat neither an earlier card nor each other."""
    seen = [(card, _terms(card.statement)) for card in earlier]
    kept: list[Card] = []
    for card in cards:
        if len(kept) == count:
            break
        words = set(_terms(card.statement))
        overlaps = [(_jaccard(words, other), old) for old, other in seen]
        overlaps.sort(key=lambda pair: -pair[0])
        if any(_reworded(card, old, overlap) for overlap, old in overlaps):
            continue
        if _paraphrases(card, [old for _, old in overlaps[:COMPARED_BY_MEANING]], vectors, job):
            continue
        kept.append(card)
        seen.append((card, tuple(words)))
    return kept


@lru_cache(maxsize=8192)  # each window meets every other topic's cards again
def _terms(statement: str) -> tuple[str, ...]:
    return tuple(set(terms(statement)))


def _jaccard(one: set[str], other: tuple[str, ...]) -> float:
    shared = len(one.intersection(other))
    return shared / max(1, len(one) + len(other) - shared)


def _reworded(card: Card, old: Card, overlap: float) -> bool:
    same_sources = set(card.sources) == set(old.sources)
    return overlap >= (SAME_WORDS / 2 if same_sources else SAME_WORDS)


def _paraphrases(card: Card, nearest: Sequence[Card], vectors: Vectors, job: Job) -> bool:
    if not nearest:
        return False
    rows = vectors.of_texts([item.statement for item in (card, *nearest)], job)
    return rows is not None and bool((rows[1:] @ rows[0]).max() >= SAME_MEANING)


_REASONS = {
    Trigger.CONVERGENCE: "Two or more papers point the same way.",
    Trigger.GAP: "It takes up a recorded open question.",
    Trigger.INCREMENTAL: "It refines one paper's result.",
}


def fitting_triggers(card: Card, knowledge: Knowledge) -> set[Trigger]:
    """Judged only on the cited claims that one of the card's own sources supports."""
    known = knowledge.by_number()
    sources = set(card.sources)
    claims = [known[n] for n in card.claims if n in known and sources & set(known[n].paper_ids)]
    numbers = {claim.number for claim in claims}
    answered = {claim.answers for claim in known.values()}
    spans_themes = len({claim.theme for claim in claims}) > 1
    fits = {
        Trigger.CONVERGENCE: len(sources) > 1,
        Trigger.TREND_CONFIRMED: any(claim.last_window > claim.window for claim in claims),
        Trigger.BRIDGE: spans_themes and len(sources) > 1,
        Trigger.NON_OBVIOUS_BRIDGE: spans_themes and len(sources) > 1,
        Trigger.GAP: any(claim.kind is ClaimKind.GAP for claim in claims),
        Trigger.GAP_EXPLOITATION: any(c.answers in known or c.number in answered for c in claims),
        Trigger.CONTRADICTION: any(
            old.number in numbers or new.number in numbers for old, new in knowledge.conflicts()
        ),
        Trigger.CROSS_PAPER: spans_themes,
        Trigger.INCREMENTAL: True,
    }
    return {trigger for trigger, fit in fits.items() if fit}


def with_fitting_trigger(card: Card, knowledge: Knowledge) -> Card:
    """The card, relabelled if its evidence cannot carry the trigger that it claims."""
    fitting = fitting_triggers(card, knowledge)
    if card.trigger in fitting:
        return card
    trigger = next(plain for plain in _REASONS if plain in fitting)
    return replace(card, trigger=trigger, trigger_reason=_REASONS[trigger])
