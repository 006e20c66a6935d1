"""Shortlist the cached vectors nearest to a query.

Only the sign of each dimension is held in memory: 5 MB for 100,000 papers instead of 150.
"""

import threading
from collections.abc import Mapping
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.notebook.search import SearchStore
from ckm_desktop.retrieval.embedders import Matrix


class Signs:
    """Of one model's vectors. Replaced whole as the cache grows, so threads can share it."""

    def __init__(self) -> None:
        self.last_row = 0
        self.bits: NDArray[np.uint64] = np.empty((0, 0), np.uint64)  # a column for each vector
        self.paper_rows: NDArray[np.int64] = np.empty(0, np.int64)  # 0 for other texts
        self.positions: dict[bytes, int] = {}  # of the other texts, by digest

    def papers_without(self, last_paper_row: int) -> list[int]:
        """The rows of the papers that have no vector."""
        lacking = np.ones(max(last_paper_row, self.paper_rows.max(initial=0)) + 1, bool)
        lacking[self.paper_rows] = lacking[0] = False
        rows: list[int] = np.flatnonzero(lacking).tolist()
        return rows

    def nearest_papers(self, query: Matrix, limit: int) -> list[int]:
        positions = np.flatnonzero(self.paper_rows)
        rows: list[int] = self.paper_rows[
            positions[self._nearest(query, positions, limit)]
        ].tolist()
        return rows

    def nearest_texts(self, query: Matrix, digests: Mapping[int, bytes], limit: int) -> list[int]:
        """The keys of `digests` whose texts are nearest."""
        keys = [key for key, digest in digests.items() if digest in self.positions]
        positions = np.array([self.positions[digests[key]] for key in keys], np.int64)
        return [keys[index] for index in self._nearest(query, positions, limit)]

    def _nearest(
        self, query: Matrix, positions: NDArray[np.int64], limit: int
    ) -> NDArray[np.int64]:
        if len(positions) <= limit:
            return np.arange(len(positions))
        differences = self.bits ^ _packed(np.signbit(query)[None]).T
        distances = np.bitwise_count(differences).sum(axis=0, dtype=np.uint16)[positions]
        return np.argpartition(distances, limit)[:limit]


def _packed(negative: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each row as whole words, which are compared eight times as fast as bytes."""
    padded = np.pad(negative, ((0, 0), (0, -negative.shape[1] % 64)))
    return np.packbits(padded, axis=1).view(np.uint64)


_loaded: WeakKeyDictionary[SearchStore, dict[str, Signs]] = WeakKeyDictionary()
_loading = threading.Lock()


def current_signs(store: SearchStore, model: str) -> Signs:
    """Reads only the vectors that were cached since the last call."""
    with _loading:
        by_model = _loaded.setdefault(store, {})
        old, new = by_model.setdefault(model, Signs()), Signs()
        bits, paper_rows = [old.bits] if old.last_row else [], [old.paper_rows]
        count = len(old.paper_rows)
        for batch in store.vectors_after(model, old.last_row):
            rows, digests, papers, vectors = zip(*batch, strict=True)
            halves = np.frombuffer(b"".join(vectors), "<i2").reshape(len(batch), -1)
            bits.append(_packed(halves < 0).T)
            paper_rows.append(np.array(papers, np.int64))
            new.positions |= {d: count + n for n, d in enumerate(digests) if not papers[n]}
            new.last_row, count = rows[-1], count + len(batch)
        if new.last_row:
            new.bits = np.ascontiguousarray(np.hstack(bits))
            new.paper_rows = np.concatenate(paper_rows)
            new.positions |= old.positions
            by_model[model] = new
        return by_model[model]
