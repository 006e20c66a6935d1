"""Many texts as one array of words, in which phrases are found without a loop over the words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.paper import Paper
from ckm_desktop.text.lexicon import Kind, form, kind, lemma, tokens
from ckm_desktop.text.sentences import sentences

Array = NDArray[Any]

_BREAK = "\0"  # stands before every sentence and after the last
_BLOCK = 2_500  # documents worked on at once, so that memory holds little besides the words


def paper_sentences(paper: Paper) -> list[str]:
    """The title is sentence 0."""
    return [paper.title, *sentences(paper.abstract)]


@dataclass(frozen=True, slots=True)
class Matches:
    """Occurrences of phrases, in reading order and the longest first."""

    phrase: Array
    start: Array
    end: Array  # one past the last word

    def __getitem__(self, chosen: Array | slice) -> "Matches":
        return Matches(self.phrase[chosen], self.start[chosen], self.end[chosen])

    @classmethod
    def joined(cls, parts: Iterable["Matches"]) -> "Matches":
        return cls(*np.concatenate([(p.phrase, p.start, p.end) for p in parts], axis=1))

    def by_phrase(self) -> "Matches":
        return self[np.argsort(self.phrase, kind="stable")]

    def nested(self) -> Array:
        """Which lie inside another."""
        return np.asarray(self.end <= np.maximum.accumulate(np.r_[0, self.end])[:-1])

    def outermost(self) -> "Matches":
        return self[~self.nested()]


@dataclass(frozen=True, slots=True)
class _Trait:
    """Reads like an array with a value for each word of the text, without taking its memory."""

    words: Array
    by_spelling: Array

    def __getitem__(self, positions: Array | slice | int) -> Array:
        values: Array = self.by_spelling.take(self.words[positions])
        return values


class _Pieces(dict[str, bytes]):
    """The numbers of the words in each piece between spaces, which is parsed only once."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count().__next__)

    def __missing__(self, piece: str) -> bytes:
        numbers = [self.numbers[word] for word in tokens(piece)]
        packed = self[piece] = array("i", numbers).tobytes()
        return packed


class Scan:
    """Each document is a list of sentences."""

    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        pieces, lengths = _Pieces(), []
        packed = bytearray(pieces[_BREAK])
        for document in documents:
            lengths.append(len(document))
            for sentence in document:
                text = sentence.lower() if sentence.isupper() and len(sentence) > 30 else sentence
                parts = f"{text.replace(_BREAK, ' ')} {_BREAK}".split()
                packed += b"".join(map(pieces.__getitem__, parts))
        self.words = np.frombuffer(packed, np.int32)
        self.spellings = list(pieces.numbers)

        lemma_numbers: dict[str, int] = defaultdict(count().__next__)
        self.lemma_of = np.array([lemma_numbers[lemma(w)] for w in self.spellings], np.int32)
        self.lemma_numbers = dict(lemma_numbers)
        self.lemma_texts = list(lemma_numbers)
        self.lemma_kinds = np.array([kind(lemma) for lemma in self.lemma_texts], np.int8)
        self.lemmas = _Trait(self.words, self.lemma_of)
        self.kinds = _Trait(self.words, self.lemma_kinds[self.lemma_of])
        self.tied = _Trait(self.words, np.array([w[0] == "-" and w != "-" for w in self.spellings]))

        self.breaks = np.flatnonzero(self.words == 0)  # sentence n lies between breaks n and n + 1
        self.first_sentence = np.cumsum([0, *lengths])
        self.documents = len(lengths)
        self.sentence_document = np.repeat(np.arange(self.documents, dtype=np.int32), lengths)
        self._bounds = self.breaks[self.first_sentence]
        edges = [0, *self._bounds[_BLOCK:-1:_BLOCK].tolist(), len(self.words) - 1]
        # Whole documents, with the break on either side.
        self.blocks = [slice(start, end + 1) for start, end in pairwise(edges)]

    def sentence_at(self, positions: Array) -> Array:
        return np.searchsorted(self.breaks, positions) - 1

    def document_at(self, positions: Array) -> Array:
        return np.searchsorted(self._bounds, positions) - 1

    def in_title(self, positions: Array) -> Array:
        title_ends = self.breaks[self.first_sentence[self.document_at(positions)] + 1]
        return np.asarray(positions < title_ends)

    def spelled(self, start: int, end: int) -> list[str]:
        return [self.spellings[word] for word in self.words[start:end].tolist()]

    def form(self, start: int, end: int) -> str:
        return " ".join(map(lemma, self.spelled(start, end)))

    def among(self, words: str) -> Array:
        """For each lemma, whether it belongs to one of these words."""
        chosen = np.zeros(len(self.lemma_texts), bool)
        lemmas = form(words).split()
        chosen[[self.lemma_numbers[lemma] for lemma in lemmas if lemma in self.lemma_numbers]] = (
            True
        )
        return chosen

    def opens(self, starts: Array) -> Array:
        """Whether a noun phrase may begin here: nothing before it modifies it."""
        return np.asarray(~self.tied[starts] & (self.kinds[starts - 1] <= Kind.STOP))

    def closes(self, ends: Array) -> Array:
        return np.asarray(~self.tied[ends] & (self.kinds[ends] <= Kind.STOP))

    def bracketed(self, found: Matches) -> Array:
        opens = self.among("(")[self.lemmas[found.start - 1]]
        return np.asarray(opens & self.among(")")[self.lemmas[found.end]])

    def find(self, forms: Iterable[tuple[str, int]]) -> Iterator[Matches]:
        """For each block, every occurrence of each form, under the number given with it."""
        # A trie, which all positions of the text descend together, a word at a time.
        width, edges, phrase_at = len(self.lemma_texts), dict[int, int](), [-1]
        for phrase, number in forms:
            lemmas = [self.lemma_numbers.get(lemma, -1) for lemma in phrase.split()]
            if lemmas and min(lemmas) > 0:
                node = 0
                for step in lemmas:
                    node = edges.setdefault(node * width + step, len(phrase_at))
                    if node == len(phrase_at):
                        phrase_at.append(-1)
                phrase_at[node] = number
        keys = np.array([*sorted(edges), np.iinfo(np.int64).max])
        children = np.array([edges.get(key, 0) for key in keys.tolist()], np.int32)
        phrases = np.array(phrase_at, np.int32)

        roots = np.zeros(width, np.int32)
        roots[keys[keys < width]] = children[keys < width]
        inner = keys[:-1][keys[:-1] >= width]
        branches, continues = np.zeros(len(phrases), bool), np.zeros(width, bool)
        branches[inner // width] = continues[inner % width] = True
        for block in self.blocks:
            text = self.lemmas[block]
            starts = np.flatnonzero((roots > 0).take(text)).astype(np.int32)
            nodes = roots[text[starts]]
            found = []
            for length in count(1):
                whole = phrases[nodes] >= 0
                at = starts[whole] + block.start
                found.append(Matches(phrases[nodes[whole]], at, at + length))
                if not len(starts):
                    break
                possible = branches[nodes] & continues[text[starts + length]]
                starts, nodes = starts[possible], nodes[possible]
                wanted = nodes.astype(np.int64) * width + text[starts + length]
                slots = np.searchsorted(keys, wanted)
                onward = keys[slots] == wanted
                starts, nodes = starts[onward], children[slots[onward]]
            every = Matches.joined(found[::-1])
            yield every[np.argsort(every.start, kind="stable")]
