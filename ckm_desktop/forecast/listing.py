"""Which of the scored pairs are worth showing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from ckm_desktop.domain.concept import Concept
from ckm_desktop.forecast import lexicon
from ckm_desktop.forecast.lexicon import Kind
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.signals import Signals

SCORED = np.dtype([("first", np.int32), ("second", np.int32), ("score", np.float32)])
_POOL = 100_000


def best_pairs(signals: Signals, weights: Array) -> Array:
    """The best unlinked pairs as SCORED, best first. Every pair is scored."""
    best = np.empty(0, SCORED)
    for first, second, values in signals.of_unlinked():
        block = np.rec.fromarrays([first, second, values @ weights], dtype=SCORED)
        if len(best) == _POOL:
            block = block[block["score"] > best["score"][-1]]
        best = np.concatenate([best, block])
        best = best[np.argsort(-best["score"], kind="stable")[:_POOL]]
    return best


def varied(pairs: Iterable[tuple[Concept, Concept]], per_concept: int) -> Iterator[int]:
    """The positions of the pairs of distinct concepts, until a concept has had its share."""
    listed = Counter[str]()
    for position, (one, other) in enumerate(pairs):
        if max(listed[one.key], listed[other.key]) < per_concept and distinct(one, other):
            listed.update((one.key, other.key))
            yield position


def distinct(one: Concept, other: Concept) -> bool:
    """False for two names of one thing, for a thing and a kind of it, and for its versions."""
    (roots, exact), (other_roots, other_exact) = _roots(one.forms), _roots(other.forms)
    nested = any(mine <= theirs or theirs <= mine for mine in roots for theirs in other_roots)
    return not nested and not exact & other_exact


def unlike(one: Concept, other: Concept) -> bool:
    """Whether their names share no word: a link between namesakes surprises nobody."""
    mine, theirs = (set.union(*_roots(concept.forms)[0]) for concept in (one, other))
    return not mine & theirs


@lru_cache(maxsize=10_000)
def _roots(forms: tuple[str, ...]) -> tuple[list[set[str]], set[str]]:
    """The first letters of each form's words, and those of the telling words."""

    def root(stem: str) -> str:
        # "Llama3" and "LLaMA-7B" are one family; "IL6" and "IL10" are two proteins.
        family = re.sub(r"(?<=[a-z]{3})\d.*", "", stem.casefold())
        return family if re.search(r"\d", family) else family[: max(5, len(family) - 5)]

    stems = [form.split() for form in forms]
    exact = {root(stem) for form in stems for stem in form if lexicon.kind(stem) == Kind.EXACT}
    return [set(map(root, form)) for form in stems], exact
