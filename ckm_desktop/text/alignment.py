"""A text read word by word, so that each word can be met by its nearest in another text."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.text.embedders import THREADS, Matrix, OnnxEmbedder, embedder_for
from ckm_desktop.text.words import terms

_AT_ONCE = 48


@dataclass(frozen=True, slots=True)
class Embedded:
    """Unit vectors: one for a text, and one for each word of it that carries meaning."""

    whole: Matrix
    words: Matrix
    stems: tuple[str, ...]  # one for each row of `words`

    def found_in(self, other: "Embedded") -> float:
        """How well each word is met by its nearest in the other text, on average."""
        if not len(self.words) or not len(other.words):
            return 0.0
        return float((self.words @ other.words.T).max(axis=1).mean())


def default_embedder(choice: EmbedderChoice) -> OnnxEmbedder | None:
    """The model that the weights and thresholds were fitted to, unless it is absent or unwanted."""
    embedder = embedder_for(EmbedderChoice())
    assert isinstance(embedder, OnnxEmbedder)
    return embedder if choice.backend != "none" and embedder.ready else None


# A topic's hypotheses keep meeting the same few papers, and a follow-up the same few sentences.
@lru_cache(maxsize=500)
def read(embedder: OnnxEmbedder, text: str) -> Embedded:
    encoding, rows = embedder.tokens(text)
    stems = {
        word: found[0]
        for word in sorted(set(encoding.word_ids) - {None})
        if (found := terms(text[slice(*encoding.word_to_chars(word))]))
    }
    words = [rows[slice(*encoding.word_to_tokens(word))].sum(axis=0) for word in stems]
    units = np.array([rows.sum(axis=0), *words], np.float32)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    return Embedded(units[0], units[1:], tuple(stems.values()))


def read_all(embedder: OnnxEmbedder, texts: Sequence[str]) -> Iterator[Embedded]:
    """In order, on every core. Few are held at once, and none is read while the caller works."""
    if texts:
        read(embedder, "")  # loads the model once, not once in each thread
    with ThreadPoolExecutor(THREADS) as threads:
        for at in range(0, len(texts), _AT_ONCE):
            yield from list(threads.map(partial(read, embedder), texts[at : at + _AT_ONCE]))
