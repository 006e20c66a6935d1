"""Many texts as one array of words, in which phrases are found without a loop over the words."""

import re
import tomllib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.paper import Paper
from ckm_desktop.text.sentences import sentences

# A word keeps its version ("GPT-3.5") and a hyphen that ties it to the word before.
_WORD = re.compile(r"https?:\S+|\\[a-zA-Z]+|(?<=\w)-[^\W_]+|[^\W_]+(?:[-.]\d[^\W_]*)*|[^\s{}]")
_JOINT = re.compile(r" based |(?<=[a-z]{4})ing | ")  # "jailbreaking attack", "jailbreak attack"
_DASHES = str.maketrans("‐‑–’", "---'")
_IRREGULAR = {"analyses": "analysis", "corpora": "corpus", "criteria": "criterion", "mice": "mouse"}
_NOT_PLURAL = ("ss", "us", "is", "bias", "series", "species", "diabetes", "news", "atlas", "lens")
_NOT_ADVERB = ("aly", "assembly", "family", "supply", "early", "fly", "elderly")
_MODIFIER = re.compile(
    r"(?:[^e]ed|ical|ional|ual|ous|less|wise|[ai]ble|ssive|odal|olic|ful|[^a]thy|ernal|izing"
    r"|(?<!bio|ure)(?<!psycho)tic|^(?:aware|free|centric|driven|specific|shot|only))$"
)
_LONGEST_ACRONYM = 4  # shorter capitals keep their case, so that "RAG" is not "rag"


class Kind(IntEnum):
    """From least to most telling."""

    MARK = 0  # punctuation, numbers and addresses
    STOP = 1
    BROAD = 2
    PLAIN = 3
    EXACT = 4


def words(text: str) -> list[str]:
    if text.isalpha():
        return [text]
    if text.endswith((",", ".")) and text[:-1].isalpha():
        return [text[:-1], text[-1]]
    plain = text if text.isascii() else text.translate(_DASHES)
    return _WORD.findall(plain.replace("'s", ""))


def is_name(word: str) -> bool:
    """Whether it is shaped like BERT, LoRA or p53."""
    word = word.lstrip("-")
    if word.isalpha():
        return not word[1:].islower() and not word.islower() and len(word) > 1
    return word[:1].isalpha() and word[-1].isalnum() and ":" not in word


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The word without case, hyphens, plural or British endings."""
    if len(word) == 1:
        return word.casefold()
    word = word.replace("-", "")
    if is_name(word):
        word = word[:-1] if word.endswith("s") and word[-2].isupper() else word
        if len(word) <= _LONGEST_ACRONYM and word.isalpha():
            return word.upper()
        if not word.isupper():
            return word.casefold()
    return _singular(word.casefold().replace("isation", "ization"))


def form(name: str) -> str:
    """A phrase as the stems by which it is matched."""
    return " ".join(stem(word) for word in words(name))


def concept_key(name: str) -> str:
    return form_key(form(name))


def form_key(form: str) -> str:
    """The same for "pre-training" and "Pretraining", and for "graph-based RAG" and "GraphRAG"."""
    joined = _JOINT.sub("", form) if "ing " in form or " based " in form else form
    return joined.replace(" ", "").casefold()


def without_broad_phrases(form: str) -> str:
    """Of "large language model safety", only "safety" says anything."""
    stems = form.split()
    for length in range(len(stems), 0, -1):
        for at in range(len(stems) - length + 1):
            phrase = stems[at : at + length]
            if (length > 1 or phrase[0].isupper()) and kind("".join(phrase)) == Kind.BROAD:
                return " ".join(stems[:at] + stems[at + length :]).removeprefix("based ")
    return form


@lru_cache(maxsize=50_000)
def kind(stem: str) -> Kind:
    if not stem[:1].isalnum() or ":" in stem or (stem[0].isdigit() and stem[1:].casefold() != "d"):
        return Kind.MARK
    known = _kinds()
    if stem.isupper():
        # Only a listed abbreviation is generic: "US" and "WHO" are not "us" and "who".
        return Kind.BROAD if stem.casefold() in known else Kind.EXACT
    if stem in known:
        return known[stem]
    if stem.endswith("ly") and not stem.endswith(_NOT_ADVERB):
        return Kind.STOP
    return Kind.EXACT if len(stem) > 2 else Kind.PLAIN


def modifies(stem: str) -> bool:
    """Whether it looks like an adjective or a participle, which cannot end a name."""
    return bool(_MODIFIER.search(stem))


def is_grammar(stem: str) -> bool:
    """Whether it is a function word or a verb, as opposed to any kind of noun."""
    return stem in _lists()["function"] or stem in _lists()["verbs"]


def _singular(word: str) -> str:
    if not word.endswith("s") or len(word) < 4 or word.endswith(_NOT_PLURAL):
        return _IRREGULAR.get(word, word)
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "biases", "viruses")):
        return word[:-2]
    return _IRREGULAR.get(word, word[:-1])


def _inflected(verb: str) -> list[str]:
    root = verb.removesuffix("e")
    past = verb[:-1] + "ied" if re.search("[^aeiou]y$", verb) else root + "ed"
    doubled = verb + verb[-1]
    return [verb, verb + "es", past, root + "ing", verb + "ing", doubled + "ed", doubled + "ing"]


@cache
def _lists() -> dict[str, set[str]]:
    source = resource("concept_words.toml").read_text("utf-8")
    return {name: set(text.split()) for name, text in tomllib.loads(source).items()}


@cache
def _kinds() -> dict[str, Kind]:
    lists = _lists()
    verbs = [word for verb in lists["verbs"] for word in _inflected(verb)]
    return {
        _singular(word): kind
        for kind, listed in (
            (Kind.PLAIN, lists["plain"]),
            (Kind.BROAD, lists["broad"]),
            (Kind.STOP, [*lists["function"], *lists["filler"], *verbs]),
        )
        for word in listed
    }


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
        numbers = [self.numbers[word] for word in words(piece)]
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

        stem_numbers: dict[str, int] = defaultdict(count().__next__)
        self.stem_of = np.array([stem_numbers[stem(w)] for w in self.spellings], np.int32)
        self.stem_numbers = dict(stem_numbers)
        self.stem_texts = list(stem_numbers)
        self.stem_kinds = np.array([kind(stem) for stem in self.stem_texts], np.int8)
        self.stems = _Trait(self.words, self.stem_of)
        self.kinds = _Trait(self.words, self.stem_kinds[self.stem_of])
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
        return " ".join(map(stem, self.spelled(start, end)))

    def among(self, words: str) -> Array:
        """For each stem, whether it belongs to one of these words."""
        chosen = np.zeros(len(self.stem_texts), bool)
        stems = form(words).split()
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

    def find(self, forms: Iterable[tuple[str, int]]) -> Iterator[Matches]:
        """For each block, every occurrence of each form, under the number given with it."""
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
        inner = keys[:-1][keys[:-1] >= width]
        branches, continues = np.zeros(len(phrases), bool), np.zeros(width, bool)
        branches[inner // width] = continues[inner % width] = True
        for block in self.blocks:
            text = self.stems[block]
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
