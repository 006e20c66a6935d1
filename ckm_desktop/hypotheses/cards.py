"""The card pipeline, and how cards wait for triage and recede.

Every card becomes a hypothesis through `new_hypothesis`. A generator's drafts first pass
`select_cards`, and are stored with their window. A card that the user asked for or wrote is never
dropped as a near repeat, so it goes straight to `add_card`, which stores it once.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import (
    ASSISTANT_AUTHOR,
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
from ckm_desktop.hypotheses.shortlist import alerted_ids
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

RECEDES_AFTER = timedelta(days=30)
LIVE_FOR = timedelta(days=1)  # a cycle that starts before midnight and ends after it is still live

SAME_WORDS = 0.6  # Jaccard index of the statements' terms
SAME_MEANING = 0.92  # cosine
COMPARED_BY_MEANING = 5

# The triggers to fall back on, strongest first.
_REASONS = {
    Trigger.CONVERGENCE: "Two or more papers point the same way.",
    Trigger.GAP: "It takes up a recorded open question.",
    Trigger.INCREMENTAL: "It refines one paper's result.",
}


class Standing(StrEnum):
    """A card's status as the user sees it, in the order of their attention."""

    WAITING = "To triage"
    PROMOTED = "Promoted"
    RECEDED = "Receded"
    DISCARDED = "Discarded"
    SUPERSEDED = "Superseded"


def select_cards(
    workspace: Workspace,
    topic: Topic,
    drafts: Iterable[Card],
    knowledge: Knowledge,
    earlier: Sequence[Card],
    count: int,
    job: Job,
) -> list[Card]:
    """The first drafts that cite no dismissed paper and repeat nothing, with fitting triggers."""
    # A claim that other papers support may still name a dismissed one.
    dismissed = workspace.notebook.reading.dismissed(topic.id)
    sound = (card for card in drafts if dismissed.isdisjoint(card.sources))
    fitted = (with_fitting_trigger(card, knowledge) for card in sound)
    return without_repeats(fitted, earlier, count, workspace, job)


def new_hypothesis(
    workspace: Workspace,
    topic: Topic,
    card: Card,
    *,
    author: str,
    generated: date,
    window: int | None = None,
    revises: int | None = None,
) -> Hypothesis:
    """Freeze a card with its date, without storing it. One dated in the past is retrospective."""
    today = workspace.today()
    return Hypothesis(
        topic_id=topic.id,
        card=card,
        generated=generated,
        arrived=today,
        author=author,
        window=window,
        retrospective=generated < (today if window is None else today - LIVE_FOR),
        revises=revises,
    )


def add_card(
    workspace: Workspace,
    topic: Topic,
    card: Card,
    *,
    author: str,
    generated: date | None = None,
    revises: int | None = None,
) -> Hypothesis:
    """Check and store a card, dated today by default. Adding it again gives the stored one."""
    notebook, generated = workspace.notebook, generated or workspace.today()
    notebook.clock.refuse_if_behind(topic.id, workspace.today())
    new = new_hypothesis(
        workspace, topic, card, author=author, generated=generated, revises=revises
    )
    for paper in notebook.papers.many(card.sources):
        if new.retrospective and paper.earliest > generated:
            raise CkmError(
                f"The source {paper.public_id} appeared on {paper.published}, after the"
                f" hypothesis's date of {generated}; remove it or give a later date."
            )
    with notebook.transaction():
        stored = (known for known in notebook.hypotheses.of_topic(topic.id) if _is_same(known, new))
        return next(stored, None) or notebook.hypotheses.add(new)


def standing(hypothesis: Hypothesis, today: date, *, alerted: bool = False) -> Standing:
    """An open alert keeps a card from receding."""
    if hypothesis.status is not Status.NEW:
        return Standing[hypothesis.status.name]
    waited = today - (hypothesis.arrived or hypothesis.generated)
    return Standing.RECEDED if waited > RECEDES_AFTER and not alerted else Standing.WAITING


def waiting(workspace: Workspace) -> list[Hypothesis]:
    """The untriaged cards of every topic that have not receded, oldest first."""
    since = workspace.today() - RECEDES_AFTER
    return workspace.notebook.hypotheses.untriaged_since(since, alerted_ids(workspace))


def provenance(hypothesis: Hypothesis) -> str:
    """Who wrote the card and when, and what that means for trusting it."""
    day = hypothesis.generated
    when = f"as of {day}" if hypothesis.retrospective else f"on {day}"
    if hypothesis.author == BUILT_IN_AUTHOR:
        told = f"Drafted {when} by the built-in engine; no language model wrote it."
    elif hypothesis.author == USER_AUTHOR:
        told = f"Written {when} by the notebook's owner."
    elif hypothesis.author == ASSISTANT_AUTHOR:
        told = f"Written {when} by an assistant that the notebook's owner connected."
    else:
        told = f"Written {when} by {hypothesis.author}."
    if hypothesis.retrospective:
        told += " Retrospective: it was made later than that, so it counts apart from live ones."
    if hypothesis.revises:
        told += f" It revises H{hypothesis.revises}."
    return told


def without_repeats(
    cards: Iterable[Card], earlier: Sequence[Card], count: int, workspace: Workspace, job: Job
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
        nearest = [old for _, old in overlaps[:COMPARED_BY_MEANING]]
        if _paraphrases(card, nearest, workspace, job):
            continue
        kept.append(card)
        seen.append((card, tuple(words)))
    return kept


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


def _is_same(known: Hypothesis, new: Hypothesis) -> bool:
    if new.author == USER_AUTHOR or new.revises:
        # The smallest difference may be the point, so only an exact copy counts.
        copy = replace(known, id=new.id, arrived=new.arrived, status=new.status, triage=new.triage)
        return copy == new and known.status is not Status.DISCARDED
    # A draft's quotations may have changed since it was stored.
    is_same_draft = known.is_draft and known.card.statement == new.card.statement
    return is_same_draft or known.card.text == new.card.text


@lru_cache(maxsize=8192)  # each window meets every other topic's cards again
def _terms(statement: str) -> tuple[str, ...]:
    return tuple(set(terms(statement)))


def _jaccard(one: set[str], other: tuple[str, ...]) -> float:
    shared = len(one.intersection(other))
    return shared / max(1, len(one) + len(other) - shared)


def _reworded(card: Card, old: Card, overlap: float) -> bool:
    same_sources = set(card.sources) == set(old.sources)
    return overlap >= (SAME_WORDS / 2 if same_sources else SAME_WORDS)


def _paraphrases(card: Card, nearest: Sequence[Card], workspace: Workspace, job: Job) -> bool:
    if not nearest:
        return False
    rows = workspace.vectors.of_texts([item.statement for item in (card, *nearest)], job)
    return rows is not None and bool((rows[1:] @ rows[0]).max() >= SAME_MEANING)


def with_fitting_trigger(card: Card, knowledge: Knowledge) -> Card:
    """The card, relabelled if its evidence cannot carry the trigger that it claims."""
    fitting = fitting_triggers(card, knowledge)
    if card.trigger in fitting:
        return card
    trigger = next(plain for plain in _REASONS if plain in fitting)
    return replace(card, trigger=trigger, trigger_reason=_REASONS[trigger])
