"""What is near a search in meaning, in a library of which only a part has been embedded."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.search import Hit, HitKind
from ckm_desktop.notebook.embeddings import digest, key_of, unpack
from ckm_desktop.notebook.search import SearchStore, Wanted
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.workspace import Workspace

EMBEDDED_KINDS = (HitKind.PAPER, HitKind.CLAIM, HitKind.HYPOTHESIS)
FEW_ENOUGH = 600  # for a search to embed all that is missing

_BY_SIGNS = 200
_UNRELATED = 0.3  # a cosine
_BATCH = 500
_loading = threading.Lock()


class Signs:
    """The sign of each dimension of one model's vectors: 5 MB for 100,000 papers instead of 150.

    It is replaced whole as the cache grows, so threads can share it.
    """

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

    def nearest_papers(self, query: Matrix, limit: int, among: list[int] | None) -> list[int]:
        chosen = self.paper_rows if among is None else np.isin(self.paper_rows, among)
        positions = np.flatnonzero(chosen)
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


def nearest(
    workspace: Workspace, query: Matrix, kind: HitKind, wanted: Wanted, limit: int
) -> list[Hit]:
    """Of what has a stored vector, nearest first, with its cosine as its score."""
    store, model = workspace.notebook.search, workspace.vectors.model
    signs = current_signs(store, model)
    if kind is HitKind.PAPER:
        among = store.rows_in(wanted.scope) if wanted.scope.is_narrow else None
        rows = signs.nearest_papers(query, _BY_SIGNS, among)
    else:
        digests = {row: digest(text) for row, text in store.texts(kind).items()}
        rows = signs.nearest_texts(query, digests, _BY_SIGNS)
    hits = {key_of(hit.paper or hit.text): hit for hit in store.hits(kind, rows, wanted)}
    known = workspace.notebook.vectors.known(model, {text for text, _ in hits})
    if not (keys := [key for key in hits if key in known]):
        return []
    cosines = unpack([known[key] for key in keys]) @ query
    best = [place for place in (-cosines).argsort(kind="stable") if cosines[place] > _UNRELATED]
    return [replace(hits[keys[place]], score=float(cosines[place])) for place in best[:limit]]


def embed_if_few(workspace: Workspace, kinds: Iterable[HitKind], job: Job) -> bool:
    """Embed all that has no vector, of each kind with little of that. Whether there was any."""
    hits_by_kind = [
        workspace.notebook.search.hits(kind, missing)
        for kind in kinds
        if kind in EMBEDDED_KINDS and len(missing := unembedded(workspace, kind)) <= FEW_ENOUGH
    ]
    for hits in hits_by_kind:
        _embed(workspace, hits, job)
    return any(hits_by_kind)


def unembedded(workspace: Workspace, kind: HitKind) -> list[int]:
    """The rows that only their words can find."""
    store = workspace.notebook.search
    signs = current_signs(store, workspace.vectors.model)
    if kind is HitKind.PAPER:
        return signs.papers_without(store.last_paper_row())
    return [row for row, text in store.texts(kind).items() if digest(text) not in signs.positions]


def embed_everything(workspace: Workspace, job: Job) -> None:
    """Cancelling keeps what is done."""
    if not workspace.vectors.ensure(job):
        raise CkmError("There is no embedding model; choose one in Settings while you are online.")
    for kind in reversed(EMBEDDED_KINDS):
        rows = unembedded(workspace, kind)[::-1]
        for start in range(0, len(rows), _BATCH):
            job.report("Embedding the library", start, len(rows))
            hits = workspace.notebook.search.hits(kind, rows[start : start + _BATCH])
            # A job of its own, whose progress through one batch is not the user's concern.
            _embed(workspace, hits, Job(lambda _: job.check()))


def _embed(workspace: Workspace, hits: list[Hit], job: Job) -> None:
    if papers := [hit.paper for hit in hits if hit.paper]:
        workspace.vectors.of_papers(papers, job)
    elif hits:
        workspace.vectors.of_texts([hit.text for hit in hits], job)


def _packed(negative: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each row as whole words, which are compared eight times as fast as bytes."""
    padded = np.pad(negative, ((0, 0), (0, -negative.shape[1] % 64)))
    return np.packbits(padded, axis=1).view(np.uint64)


# An index of each open notebook's vectors, dropped with the notebook.
_loaded: WeakKeyDictionary[SearchStore, dict[str, Signs]] = WeakKeyDictionary()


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
