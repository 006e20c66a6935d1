"""Word-by-word alignment of two texts by meaning, as in BERTScore's recall."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ckm_desktop.retrieval.embedders import THREADS, Matrix, OnnxEmbedder
from ckm_desktop.retrieval.words import terms

_AT_ONCE = 48


@dataclass(frozen=True, slots=True)
class Reading:
    """Unit vectors: one for a text, and one for each word of it that carries meaning."""

    whole: Matrix
    words: Matrix

    def found_in(self, other: "Reading") -> float:
        """How well each word is met by its nearest in the other text, on average."""
        if not len(self.words) or not len(other.words):
            return 0.0
        return float((self.words @ other.words.T).max(axis=1).mean())


@lru_cache(maxsize=200)  # a topic's hypotheses keep meeting the same few papers
def read(embedder: OnnxEmbedder, text: str) -> Reading:
    encoding, rows = embedder.tokens(text)
    words = [
        rows[slice(*encoding.word_to_tokens(word))].sum(axis=0)
        for word in sorted(set(encoding.word_ids) - {None})
        if terms(text[slice(*encoding.word_to_chars(word))])
    ]
    units = _unit([rows.sum(axis=0), *words])
    return Reading(units[0], units[1:])


def read_all(embedder: OnnxEmbedder, texts: Sequence[str]) -> Iterator[Reading]:
    """In order, on every core. Few are held at once, and none is read while the caller works."""
    if texts:
        read(embedder, "")  # loads the model once, not once in each thread
    with ThreadPoolExecutor(THREADS) as threads:
        for at in range(0, len(texts), _AT_ONCE):
            yield from list(threads.map(partial(read, embedder), texts[at : at + _AT_ONCE]))


def _unit(rows: Sequence[Matrix]) -> Matrix:
    matrix = np.array(rows, np.float32)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    return matrix
