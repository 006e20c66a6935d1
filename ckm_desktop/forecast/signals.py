"""What speaks for a link between two concepts, and which scored pairs are worth showing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ckm_desktop.core.forecast import Concept
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.snapshot import GRAPH_TRAITS, TEXT_TRAITS, Snapshot
from ckm_desktop.text import lexicon
from ckm_desktop.text.lexicon import Kind
from ckm_desktop.text.words import stemmed

POPULARITY = "popularity"
PATHS = ("two hops", "three hops", "four hops")
_SIMILARITY = ("like sentences", "like sentences if popular", "like papers")
TEXT_SIGNALS = (*_SIMILARITY, *TEXT_TRAITS)
SIGNALS = (POPULARITY, *PATHS, "past popularity", *GRAPH_TRAITS, *TEXT_SIGNALS)

# The weights before any training, and all that a library without a history gets.
_PRIOR = {
    POPULARITY: 1.0,
    "two hops": 0.1,
    "three hops": 0.35,
    "four hops": 0.25,
    "past popularity": 0.15,
    "company": 0.25,
    "variety": 0.5,
    "neighbours' growth": 0.5,
    "neighbours' share": 0.1,
    "like sentences": 1.8,
    "like sentences if popular": -0.1,
    "like papers": 0.35,
    "surge of like papers": 0.25,
}
PRIOR = np.array([_PRIOR.get(name, 0.0) for name in SIGNALS], np.float32)
PATH_COLUMNS = [SIGNALS.index(name) for name in PATHS]
SIMILARITY_COLUMNS = [SIGNALS.index(name) for name in _SIMILARITY]

_FEW_ROWS = 64  # below this, two-hop walks are computed for the rows asked about alone

SCORED = np.dtype([("first", np.int32), ("second", np.int32), ("score", np.float32)])
_POOL = 100_000
_SYNONYMS = 0.65  # the cosine above which two concepts are written about in the same words


class _Roots(NamedTuple):
    by_form: list[set[str]]
    content: set[str]
    exact: set[str]


class Signals:
    """`volume` is the number of papers that the coming horizon holds, or is expected to."""

    def __init__(self, snapshot: Snapshot, volume: float) -> None:
        self.snapshot = snapshot
        self._volume = volume

    def of_unlinked(self, among: Array) -> Iterator[tuple[Array, Array, Array]]:
        for first, second in self.snapshot.unlinked_pairs(among):
            yield first, second, self.of(first, second)

    def of(self, first: Array, second: Array) -> Array:
        """A row for each pair. The cost grows with the distinct concepts in `first`."""
        snapshot = self.snapshot
        rows, row = np.unique(first, return_inverse=True)
        popularity = self.popularity(first, second)
        cosine = (snapshot.vectors[rows] @ snapshot.vectors.T)[row, second]
        lift = (snapshot.reach[rows] @ snapshot.reach.T).toarray()[row, second]
        traits = snapshot.traits[first] + snapshot.traits[second]
        walks = np.column_stack([walk[row, second] for walk in self.walks_from(rows)])
        return np.column_stack(
            [
                popularity,
                self.path_signals(walks, first, second),
                np.log(snapshot.counts[first] * snapshot.counts[second] / snapshot.papers),
                traits[:, : len(GRAPH_TRAITS)],
                cosine,
                cosine * popularity,
                np.log(lift + 0.05),
                traits[:, len(GRAPH_TRAITS) :],
            ]
        ).astype(np.float32, copy=False)

    def popularity(self, first: Array, second: Array) -> Array:
        """Log of the papers that would name both if authors picked concepts independently."""
        share = self.snapshot.share
        return np.asarray(share[first] + share[second] + np.log(self._volume), np.float32)

    def walks_from(self, rows: Array) -> list[Array]:
        """The summed weight of the walks of two, three and four hops to every concept."""
        links = self.snapshot.dense_links
        if len(rows) < _FEW_ROWS:
            two = links[rows] @ links
            three = two @ links
            return [two, three, three @ links]
        two = self._two_hops[rows]
        return [two, two @ links, two @ self._two_hops]

    def path_signals(self, walks: Array, first: Array | int, second: Array | int) -> Array:
        """Log of the walks' weight over what concepts with as many links have by chance."""
        weight = self.snapshot.weight
        chance = np.sqrt(weight[first] * weight[second]) / weight.sum()
        return np.asarray(np.log(np.maximum(walks, 0) / np.reshape(chance, (-1, 1)) + 0.05))

    @cached_property
    def _two_hops(self) -> Array:
        links = self.snapshot.dense_links
        return np.asarray(links @ links.T)  # NumPy halves the work for a matrix by its transpose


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
    """Drop rarer spellings: "knowledge edit" seems unlinked as most write "knowledge editing"."""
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


@lru_cache(maxsize=10_000)
def _roots(forms: tuple[str, ...]) -> _Roots:
    """The first letters of each form's words."""

    def root(lemma: str) -> str:
        # "Llama3" and "LLaMA-7B" are one family; "IL6" and "IL10" are two proteins.
        family = re.sub(r"(?<=[a-z]{3})\d.*", "", lemma.casefold())
        return family if re.search(r"\d", family) else family[:6]

    lemmas = [form.split() for form in forms]
    content, exact = (
        {root(lemma) for form in lemmas for lemma in form if lexicon.kind(lemma) >= least}
        for least in (Kind.PLAIN, Kind.EXACT)
    )
    return _Roots([set(map(root, form)) for form in lemmas], content, exact)
