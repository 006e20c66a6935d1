"""Which of the scored pairs are worth showing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ckm_desktop.domain.concept import Concept
from ckm_desktop.forecast import lexicon
from ckm_desktop.forecast.lexicon import Kind
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.signals import Signals
from ckm_desktop.forecast.snapshot import Snapshot
from ckm_desktop.retrieval.words import stemmed

SCORED = np.dtype([("first", np.int32), ("second", np.int32), ("score", np.float32)])
_POOL = 100_000
_SYNONYMS = 0.65  # the cosine above which two concepts are written about in the same words


def best_pairs(signals: Signals, weights: Array) -> Array:
    """The best unlinked pairs of studied concepts as SCORED, best first."""
    best = np.empty(0, SCORED)
    for first, second, values in signals.of_unlinked(signals.snapshot.studied):
        block = np.rec.fromarrays([first, second, values @ weights], dtype=SCORED)
        if len(best) == _POOL:
            block = block[block["score"] > best["score"][-1]]
        best = np.concatenate([best, block])
        best = best[np.argsort(-best["score"], kind="stable")[:_POOL]]
    return best


def varied(
    scored: Array, concepts: Sequence[Concept], snapshot: Snapshot, limit: int, per_concept: int
) -> Array:
    """The first pairs that join two unlike things, until a concept has had its share."""
    partners, chosen = defaultdict[int, list[int]](list), list[int]()

    def synonyms(one: int, other: int) -> bool:
        return bool(snapshot.vectors[one] @ snapshot.vectors[other] >= _SYNONYMS)

    def repeats(one: int, other: int) -> bool:
        """Whether `one` is already listed with another name for `other`."""
        return any(
            synonyms(other, known) or _nested(concepts[other], concepts[known])
            for known in partners[one]
        )

    for position, (one, other, _) in enumerate(scored.tolist()):
        if len(chosen) == limit:
            break
        if (
            max(len(partners[one]), len(partners[other])) < per_concept
            and _unlike(concepts[one], concepts[other])
            and not (synonyms(one, other) or repeats(one, other) or repeats(other, one))
        ):
            partners[one].append(other)
            partners[other].append(one)
            chosen.append(position)
    return np.asarray(scored[chosen])


def without_twins(scored: Array, concepts: Sequence[Concept], known: Sequence[Concept]) -> Array:
    """ "Knowledge edit" seems unlinked only because most papers write "knowledge editing"."""
    by_use = sorted(known, key=lambda concept: (concept.papers, concept.key))
    commonest = {stemmed(concept.name): concept.key for concept in by_use}
    # Single words that share a stem often differ, as "transformer" and "transform" do.
    twins = np.array([" " in c.name and commonest[stemmed(c.name)] != c.key for c in concepts])
    return np.asarray(scored[~(twins[scored["first"]] | twins[scored["second"]])])


def distinct(one: Concept, other: Concept) -> bool:
    """False for two names of one thing, for a thing and a kind of it, and for its versions."""
    return not _nested(one, other) and not _roots(one.forms).exact & _roots(other.forms).exact


def _nested(one: Concept, other: Concept) -> bool:
    mine, theirs = _roots(one.forms), _roots(other.forms)
    return any(a <= b or b <= a for a in mine.by_form for b in theirs.by_form)


def _unlike(one: Concept, other: Concept) -> bool:
    """Namesakes, such as two kinds of alignment, are sure to meet and so not worth a forecast."""
    mine, theirs = _roots(one.forms), _roots(other.forms)
    shared = set.union(*mine.by_form) & set.union(*theirs.by_form)
    return distinct(one, other) and len(shared) < 2 and not shared & mine.content


class _Roots(NamedTuple):
    by_form: list[set[str]]
    content: set[str]
    exact: set[str]


@lru_cache(maxsize=10_000)
def _roots(forms: tuple[str, ...]) -> _Roots:
    """The first letters of each form's words."""

    def root(stem: str) -> str:
        # "Llama3" and "LLaMA-7B" are one family; "IL6" and "IL10" are two proteins.
        family = re.sub(r"(?<=[a-z]{3})\d.*", "", stem.casefold())
        return family if re.search(r"\d", family) else family[:6]

    stems = [form.split() for form in forms]
    content, exact = (
        {root(stem) for form in stems for stem in form if lexicon.kind(stem) >= least}
        for least in (Kind.PLAIN, Kind.EXACT)
    )
    return _Roots([set(map(root, form)) for form in stems], content, exact)
