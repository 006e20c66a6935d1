"""Search by meaning, in a library of which only a part has been embedded.

The shortlist is what shares words with the query, and the nearest of what has a vector.
"""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.embeddings import digest, key_of, unpack
from ckm_desktop.notebook.search import SearchStore
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.query import Hit, HitKind
from ckm_desktop.text.words import STOP_WORDS
from ckm_desktop.workspace import Workspace

FEW_ENOUGH = 600  # a search embeds all that is missing, if it is no more than this

_BY_WORDS = 50
_BY_SIGNS = 200
_UNRELATED = 0.25  # a cosine
_WORD_WEIGHT = 0.1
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


def closest(
    workspace: Workspace,
    terms: list[str],
    kinds: Sequence[HitKind],
    limit: int,
    job: Job,
    *,
    embed: bool,
) -> list[list[Hit]]:
    """The best hits of each kind."""
    vectors = workspace.vectors
    # Scoring a common word takes SQLite as long as all the rest, and it lets go of the GIL.
    with ThreadPoolExecutor(1) as thread:
        by_words = thread.submit(_by_words, workspace.notebook, terms, kinds, max(limit, _BY_WORDS))
        if embed and not vectors.ensure(job):
            job.notice("Search by meaning needs the embedding model, so these match by words.")
        if (queries := vectors.of_texts([" ".join(terms)], job)) is None:
            return by_words.result()
        if embed:
            for kind, hits in zip(kinds, by_words.result(), strict=True):
                _embed_likely(workspace, kind, hits, job)
        signs = current_signs(workspace.notebook.search, vectors.model)
        near = [_nearest(workspace, signs, kind, queries[0]) for kind in kinds]
    return [
        _scored(workspace, queries[0], *hits)[:limit]
        for hits in zip(by_words.result(), near, strict=True)
    ]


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
    for kind in reversed(HitKind):
        rows = unembedded(workspace, kind)[::-1]
        for start in range(0, len(rows), _BATCH):
            job.report("Embedding the library", start, len(rows))
            hits = workspace.notebook.search.hits(kind, rows[start : start + _BATCH])
            # A job of its own, whose progress through one batch is not the user's concern.
            _embed(workspace, hits, Job(lambda _: job.check()))


def _by_words(
    notebook: Notebook, terms: list[str], kinds: Sequence[HitKind], limit: int
) -> list[list[Hit]]:
    telling = [term for term in terms if term.lower() not in STOP_WORDS] or terms
    with closing(notebook.database):  # this thread's connection
        return [notebook.search.with_any(kind, telling, limit) for kind in kinds]


def _embed_likely(workspace: Workspace, kind: HitKind, by_words: list[Hit], job: Job) -> None:
    if len(missing := unembedded(workspace, kind)) <= FEW_ENOUGH:
        _embed(workspace, workspace.notebook.search.hits(kind, missing), job)
    else:
        _embed(workspace, by_words[:_BY_WORDS], job)


def _embed(workspace: Workspace, hits: list[Hit], job: Job) -> None:
    if papers := [hit.paper for hit in hits if hit.paper]:
        workspace.vectors.of_papers(papers, job)
    elif hits:
        workspace.vectors.of_texts([hit.text for hit in hits], job)


def _nearest(workspace: Workspace, signs: Signs, kind: HitKind, query: Matrix) -> list[Hit]:
    store = workspace.notebook.search
    if kind is HitKind.PAPER:
        return store.hits(kind, signs.nearest_papers(query, _BY_SIGNS))
    digests = {row: digest(text) for row, text in store.texts(kind).items()}
    return store.hits(kind, signs.nearest_texts(query, digests, _BY_SIGNS))


def _scored(workspace: Workspace, query: Matrix, by_words: list[Hit], near: list[Hit]) -> list[Hit]:
    hits = list({hit.row: hit for hit in (*near, *by_words)}.values())
    keys = [key_of(hit.paper or hit.text) for hit in hits]
    known = workspace.notebook.vectors.known(workspace.vectors.model, {text for text, _ in keys})
    cosines = dict(zip(known, unpack(list(known.values())) @ query, strict=True)) if known else {}
    scored = []
    for hit, key in zip(hits, keys, strict=True):
        words = hit.score and hit.score / by_words[0].score
        # Without a vector, the best match by words is taken to be fairly close.
        cosine = float(cosines.get(key, _UNRELATED * (1 + words)))
        if (score := cosine + _WORD_WEIGHT * words) > _UNRELATED:
            scored.append(replace(hit, score=score))
    return sorted(scored, key=lambda hit: -hit.score)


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
