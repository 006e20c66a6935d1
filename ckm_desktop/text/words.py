"""The one tokeniser and stemmer, and TF-IDF. SciPy loads only when a matrix is asked for."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; SciPy ships no types

STOP_WORDS = frozenset(
    """a about above across after again against all also although among an and any are as at be
    because been before being between both but by can could did do does due during each either
    et etc for from further had has have having here how however i if in into is it its itself may
    might more most much must no nor not of often on only onto or other our over per s same shall
    should since so some such than that the their them then there therefore these they this those
    though through thus to too toward towards under until up upon us using very via was we were
    what when where whereas whether which while who whom whose why will with within without would
    yet you your""".split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_ASCII_WORDS = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case and without accents."""
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(unicodedata.normalize("NFC", plain).casefold())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Porter's stem, as in the search index. A stemmer must not be shared between threads."""
    return str(Stemmer("porter", 0).stemWord(word)) if len(word) > 2 else word


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def stemmed(text: str) -> str:
    """A form in which all spellings of a phrase are equal."""
    return " ".join(map(stem, words(text)))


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


def tfidf(texts: Sequence[str], *, pairs: bool = False) -> Sparse:
    """A unit row for each text. The statistics come from these texts alone."""
    counts = term_counts(texts, pairs=pairs)
    return weighted(counts, idf(counts))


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


def word_similarity(
    queries: Sequence[str], documents: Sequence[str], *, pairs: bool = False
) -> NDArray[np.float32]:
    """TF-IDF cosines: a row for each query and a column for each document."""
    matrix = tfidf([*queries, *documents], pairs=pairs)
    cosines: NDArray[np.float32] = (matrix[: len(queries)] @ matrix[len(queries) :].T).toarray()
    return cosines


class _Columns(dict[str, int]):
    """Numbers each word by its stem; stop words get -1."""

    def __init__(self) -> None:
        super().__init__(dict.fromkeys(STOP_WORDS, -1))
        self.of_stem: dict[str, int] = {}

    def __missing__(self, word: str) -> int:
        column = self[word] = self.of_stem.setdefault(stem(word), len(self.of_stem))
        return column
