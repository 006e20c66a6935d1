"""Many texts as one array of words, in which phrases are found without a loop over the words."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import sentences
from ckm_desktop.forecast import lexicon
from ckm_desktop.forecast.lexicon import Kind

Array = NDArray[Any]

_BREAK = "\0"  # stands before every sentence and after the last
_BLOCK = 1_000_000  # pieces expanded at once, to bound memory


def paper_sentences(paper: Paper) -> list[str]:
    """The title is sentence 0."""
    return [paper.title, *sentences(paper.abstract)]


@dataclass(frozen=True, slots=True)
class Matches:
    """Occurrences of phrases, in reading order and the longest first."""

    phrase: Array
    start: Array
    end: Array  # one past the last word

    def __getitem__(self, chosen: Array) -> "Matches":
        return Matches(self.phrase[chosen], self.start[chosen], self.end[chosen])

    def nested(self) -> Array:
        """Which lie inside another."""
        return np.asarray(self.end <= np.maximum.accumulate(np.r_[0, self.end])[:-1])

    def outermost(self) -> "Matches":
        return self[~self.nested()]


class Scan:
    """Each document is a list of sentences."""

    def __init__(self, documents: Iterable[Sequence[str]]) -> None:
        piece_numbers: dict[str, int] = defaultdict(count().__next__)
        pieces, lengths = array("i", [piece_numbers[_BREAK]]), []
        number_of = piece_numbers.__getitem__
        for document in documents:
            lengths.append(len(document))
            for sentence in document:
                text = sentence.lower() if sentence.isupper() and len(sentence) > 30 else sentence
                pieces.fromlist([*map(number_of, text.replace(_BREAK, " ").split()), 0])

        # Each distinct piece between spaces is parsed once, however often it occurs.
        word_numbers: dict[str, int] = defaultdict(count().__next__)
        parsed = [[word_numbers[word] for word in lexicon.words(piece)] for piece in piece_numbers]
        self.words = _expand(np.asarray(pieces), parsed)
        self.spellings = list(word_numbers)

        stem_numbers: dict[str, int] = defaultdict(count().__next__)
        self.stem_of = np.array([stem_numbers[lexicon.stem(w)] for w in self.spellings], np.int32)
        self.stem_numbers = dict(stem_numbers)
        self.stem_texts = list(stem_numbers)
        self.stem_kinds = np.array([lexicon.kind(stem) for stem in self.stem_texts], np.int8)
        self.stems: Array = self.stem_of[self.words]
        self.kinds: Array = self.stem_kinds[self.stems]
        self.tied: Array = np.array([w[0] == "-" and w != "-" for w in self.spellings])[self.words]

        self.breaks = np.flatnonzero(self.words == 0)  # sentence n lies between breaks n and n + 1
        self.first_sentence = np.cumsum([0, *lengths])
        self.documents = len(lengths)
        self.sentence_document = np.repeat(np.arange(self.documents, dtype=np.int32), lengths)

    def sentence_at(self, positions: Array) -> Array:
        return np.searchsorted(self.breaks, positions) - 1

    def document_at(self, positions: Array) -> Array:
        return np.searchsorted(self.breaks[self.first_sentence], positions) - 1

    def in_title(self, positions: Array) -> Array:
        titles: Array = self.first_sentence[self.document_at(positions)]
        return np.asarray(self.sentence_at(positions) == titles)

    def spelled(self, start: int, end: int) -> list[str]:
        return [self.spellings[word] for word in self.words[start:end].tolist()]

    def form(self, start: int, end: int) -> str:
        return " ".join(self.stem_texts[stem] for stem in self.stems[start:end].tolist())

    def among(self, words: str) -> Array:
        """For each stem, whether it belongs to one of these words."""
        chosen = np.zeros(len(self.stem_texts), bool)
        stems = lexicon.form(words).split()
        chosen[[self.stem_numbers[stem] for stem in stems if stem in self.stem_numbers]] = True
        return chosen

    def opens(self, starts: Array) -> Array:
        """Whether a noun phrase may begin here: nothing before it modifies it."""
        return np.asarray(~self.tied[starts] & (self.kinds[starts - 1] <= Kind.STOP))

    def closes(self, ends: Array) -> Array:
        return np.asarray(~self.tied[ends] & (self.kinds[ends] <= Kind.STOP))

    def bracketed(self, found: Matches) -> Array:
        opens = self.among("(")[self.stems[found.start - 1]]
        return np.asarray(opens & self.among(")")[self.stems[found.end]])

    def find(self, forms: Iterable[tuple[str, int]]) -> Matches:
        """Every occurrence of each form, under the number given with it."""
        # A trie, which all positions of the text descend together, a word at a time.
        width, edges, phrase_at = len(self.stem_texts), dict[int, int](), [-1]
        for form, number in forms:
            stems = [self.stem_numbers.get(stem, -1) for stem in form.split()]
            if stems and min(stems) > 0:
                node = 0
                for stem in stems:
                    node = edges.setdefault(node * width + stem, len(phrase_at))
                    if node == len(phrase_at):
                        phrase_at.append(-1)
                phrase_at[node] = number
        keys = np.array([*sorted(edges), np.iinfo(np.int64).max])
        children = np.array([edges.get(key, 0) for key in keys.tolist()], np.int32)
        phrases = np.array(phrase_at, np.int32)

        roots = np.zeros(width, np.int32)
        roots[keys[keys < width]] = children[keys < width]
        starts = np.flatnonzero((roots > 0)[self.stems]).astype(np.int32)
        nodes = roots[self.stems[starts]]
        found = []
        for length in count(1):
            whole = phrases[nodes] >= 0
            found.append(np.stack([phrases[nodes[whole]], starts[whole], starts[whole] + length]))
            if not len(starts):
                break
            wanted = nodes.astype(np.int64) * width + self.stems[starts + length]
            slots = np.searchsorted(keys, wanted)
            onward = keys[slots] == wanted
            starts, nodes = starts[onward], children[slots[onward]]
        every = np.concatenate(found[::-1], axis=1)
        return Matches(*every[:, np.argsort(every[1], kind="stable")])


def _expand(pieces: Array, parsed: list[list[int]]) -> Array:
    sizes = np.array([len(words) for words in parsed])
    flat = np.array([word for words in parsed for word in words], np.int32)
    ends = np.cumsum(sizes)
    blocks = []
    for at in range(0, len(pieces), _BLOCK):
        block = pieces[at : at + _BLOCK]
        shifts = np.repeat(ends[block] - np.cumsum(sizes[block]), sizes[block])
        blocks.append(flat[shifts + np.arange(len(shifts))])
    return np.concatenate(blocks)
