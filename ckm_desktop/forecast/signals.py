"""What speaks for a link between two concepts: one column for each signal."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.snapshot import GRAPH_TRAITS, TEXT_TRAITS, Snapshot

POPULARITY = "popularity"
PATHS = ("two hops", "three hops", "four hops")
_LIKENESS = ("like sentences", "like sentences if popular", "like papers")
TEXT_SIGNALS = (*_LIKENESS, *TEXT_TRAITS)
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
LIKENESS_COLUMNS = [SIGNALS.index(name) for name in _LIKENESS]

_FEW_ROWS = 64  # below this, two-hop walks are computed for the rows asked about alone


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
