"""Whether a claim is new, confirms a known one, contradicts it or answers it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.abstracts.aims import Aim, aims_named
from ckm_desktop.abstracts.names import comparisons
from ckm_desktop.abstracts.sketch import Genre, Sketch
from ckm_desktop.domain.knowledge import Claim, ClaimKind, Knowledge
from ckm_desktop.metabolism.builtin.wording import telling_terms
from ckm_desktop.metabolism.edits import Add, Confirm, StateEdit
from ckm_desktop.retrieval.words import term_counts, terms, word_similarity

Nearest = Sequence[tuple[Claim, float]]  # known claims with their cosines, the closest first
Rankings = Mapping[tuple[str, str], Claim]  # who is said to beat whom, and by which claim

NEAREST = 8
USUAL_SHARE = 0.12  # of the claims
SHARED_WORDS = 3
_BRACKETS = re.compile(r"\([^()]*\)")
# Cosines between two claims.
SAME_FINDING = 0.5
OPPOSITE_FINDING = 0.7
ADDRESSES = 0.15
SAME_PROBLEM = 0.47
SAME_FAULT = 0.17  # of two that name the same fault
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|fails? to|unable)\b(?! only)|n't\b")


def contrasted(
    found: Sequence[tuple[Sketch, Add]], knowledge: Knowledge, topic: str
) -> list[StateEdit]:
    """Each new claim as it stands to the known ones, and to those before it in this window."""
    known = knowledge.standing
    closeness = _closeness([new.text for _, new in found], [c.original for c in known], topic)
    rankings = {pair: claim for claim in known for pair in comparisons(claim.original)}
    confirmations: list[StateEdit] = []
    added: dict[int, Add] = {}
    for n, ((item, new), row) in enumerate(zip(found, closeness, strict=True)):
        order = (-row[: len(known)]).argsort(kind="stable")[:NEAREST]
        nearest = [(known[m], float(row[m])) for m in order]
        if new.kind is ClaimKind.METHOD:
            added[n] = replace(new, answers=_answered(item, nearest))
        elif same := _confirmed(new, rankings, nearest):
            confirmations.append(Confirm(same.number, new.citations))
        elif opposed := _opposed(new, rankings, nearest):
            added[n] = replace(new, theme=opposed.theme, contradicts=opposed.number)
        elif twins := [m for m, a in added.items() if _agree(new, a, row[len(known) + m])]:
            twin = added[twins[0]]
            added[twins[0]] = replace(twin, citations=twin.citations + new.citations)
        else:
            added[n] = new
    return [*confirmations, *added.values()]


def _answered(method: Sketch, nearest: Nearest) -> int | None:
    """An open question about the fault that the method is chiefly aimed at."""
    aim = set(method.aims[:1]) if method.genre is Genre.METHOD else set()
    gaps = (c for c, cosine in nearest if c.kind is ClaimKind.GAP and cosine >= ADDRESSES)
    return next((gap.number for gap in gaps if faults(gap.original) & aim), None)


def _confirmed(new: Add, rankings: Rankings, nearest: Nearest) -> Claim | None:
    same = [rankings[pair] for pair in sorted(comparisons(new.text)) if pair in rankings]
    same += [claim for claim, cosine in nearest if _agree(new, claim, cosine)]
    return next(iter(same), None)


def _opposed(new: Add, rankings: Rankings, nearest: Nearest) -> Claim | None:
    """A known finding that ranks two methods the other way round, or that this one negates."""
    if new.kind is not ClaimKind.FINDING:
        return None
    for winner, loser in sorted(comparisons(new.text)):
        if (loser, winner) in rankings:
            return rankings[loser, winner]
    for claim, cosine in nearest:
        is_alike = claim.kind is ClaimKind.FINDING and cosine >= OPPOSITE_FINDING
        if is_alike and _is_negated(claim.original) != _is_negated(new.text):
            return claim
    return None


def _agree(new: Add, other: Add | Claim, cosine: float) -> bool:
    if other.kind is not new.kind or cosine < SAME_FAULT:
        return False
    text = other.original if isinstance(other, Claim) else other.text
    if comparisons(new.text) or comparisons(text):
        return bool(comparisons(new.text) & comparisons(text))
    if new.kind is ClaimKind.FINDING:
        return cosine >= SAME_FINDING and _is_negated(text) == _is_negated(new.text)
    return cosine >= SAME_PROBLEM or bool(faults(new.text) & faults(text))


@lru_cache(maxsize=4096)
def faults(text: str) -> frozenset[Aim]:
    return frozenset(aim for aim in aims_named(text) if aim.is_fault)


def _closeness(new: Sequence[str], known: Sequence[str], topic: str) -> NDArray[np.float32]:
    """Of each new text to the known and the new ones, in the words that say something.

    Half of a topic's abstracts open on the same sentence about the topic itself.
    """
    cores = [set(telling_terms(_BRACKETS.sub("", text))) for text in (*known, *new)]
    usage = Counter(term for core in cores for term in core)
    usual = {term for term, n in usage.items() if n > max(12, USUAL_SHARE * len(cores))}
    texts = [" ".join(sorted(core - usual - set(terms(topic)))) for core in cores]
    counts = term_counts(texts)
    shared = (counts[len(known) :] @ counts.T).toarray()
    cosines = word_similarity(texts[len(known) :], texts)
    # Two short claims can be close by one word.
    return np.asarray(cosines * np.minimum(shared / SHARED_WORDS, 1), np.float32)


def _is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None
