"""Term weighting: TF-IDF over given texts, and IDF in abstracts at large. SciPy loads on use."""

import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.bundled import resource
from ckm_desktop.text.words import STOP_WORDS, stem, words

Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; SciPy ships no types

TABLE_FILE = "term_rarity.npz"
BUCKETS = 2**18
STEPS = 16  # the table holds each inverse document frequency times this, in one byte


def tfidf(texts: Sequence[str], *, pairs: bool = False) -> Sparse:
    """A unit row for each text. The statistics come from these texts alone."""
    counts = term_counts(texts, pairs=pairs)
    return weighted(counts, idf(counts))


def word_similarity(
    queries: Sequence[str], documents: Sequence[str], *, pairs: bool = False
) -> NDArray[np.float32]:
    """TF-IDF cosines: a row for each query and a column for each document."""
    matrix = tfidf([*queries, *documents], pairs=pairs)
    cosines: NDArray[np.float32] = (matrix[: len(queries)] @ matrix[len(queries) :].T).toarray()
    return cosines


def term_counts(texts: Sequence[str], *, pairs: bool = False) -> Sparse:
    """A row for each text and a column for each term, or also for each pair of neighbours."""
    from scipy.sparse import csr_array

    columns = _Columns()
    rows = [np.fromiter(map(columns.__getitem__, words(text)), np.int32) for text in texts]
    tokens = np.concatenate([np.empty(0, np.int32), *rows])
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), [len(row) for row in rows])
    owners, tokens = owners[tokens >= 0], tokens[tokens >= 0]
    width = len(columns.of_stem)
    if pairs:
        inside = owners[1:] == owners[:-1]
        codes = (tokens[:-1].astype(np.int64) * width + tokens[1:])[inside]
        distinct, numbers = np.unique(codes, return_inverse=True)
        tokens = np.concatenate([tokens, numbers.astype(np.int32) + width])
        owners = np.concatenate([owners, owners[1:][inside]])
        width += len(distinct)
    ones = np.ones(len(tokens), np.float32)
    return csr_array((ones, (owners, tokens)), shape=(len(texts), width))


def document_frequency(counts: Sparse) -> NDArray[np.intp]:
    """How many rows hold each term."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def idf(counts: Sparse) -> NDArray[np.float64]:
    """Each term's smoothed inverse document frequency."""
    return np.asarray(np.log((1 + counts.shape[0]) / (1 + document_frequency(counts))) + 1)


def weighted(counts: Sparse, term_weights: NDArray[np.float64]) -> Sparse:
    """Turn counts, in place, into unit rows of sublinear term frequency times the weights."""
    counts.data = (1 + np.log(counts.data)) * term_weights.astype(np.float32)[counts.indices]
    return unit_rows(counts)


def unit_rows(matrix: Sparse) -> Sparse:
    """Scale each row, in place, to length one."""
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return matrix


def background_idf(term: str) -> float:
    """From a fixed corpus of abstracts, for scores that must not depend on the library."""
    return int(_table()[bucket(term)]) / STEPS


def bucket(term: str) -> int:
    return zlib.crc32(term.encode()) % BUCKETS


@cache
def _table() -> NDArray[np.uint8]:
    with resource(TABLE_FILE).open("rb") as file:
        table: NDArray[np.uint8] = np.load(file)["rarity"]
    return table


class _Columns(dict[str, int]):
    """Numbers each word by its stem; stop words get -1."""

    def __init__(self) -> None:
        super().__init__(dict.fromkeys(STOP_WORDS, -1))
        self.of_stem: dict[str, int] = {}

    def __missing__(self, word: str) -> int:
        column = self[word] = self.of_stem.setdefault(stem(word), len(self.of_stem))
        return column
