"""Dropping the cards that repeat an earlier one."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.job import Job
from ckm_desktop.retrieval.vectors import Vectors
from ckm_desktop.retrieval.words import terms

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
