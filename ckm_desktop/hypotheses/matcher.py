"""The local matcher: the chance that a paper did what a hypothesis proposes.

A score depends on the card and the paper alone. So it means the same for every hypothesis,
whatever else the library holds. `benchmarks.matching` fits the weights.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from heapq import nlargest
from itertools import pairwise

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.paper import Paper
from ckm_desktop.hypotheses.plain_idea import is_particular, plain_idea
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.alignment import Embedded, read_all
from ckm_desktop.text.embedders import (
    OnnxEmbedder,
    UnusableModelError,
)
from ckm_desktop.text.sentences import sentences
from ckm_desktop.text.weighting import background_idf
from ckm_desktop.text.words import STOP_WORDS, stem, terms, words

WEIGHTS_FILE = "matcher.json"
BRIEFNESS, PARTICULAR = "briefness", "particular"
# Every word of another field is rare in the table, which would inflate all its scores.
_MOST_SPECIFIC = 4.2

Features = dict[str, float]


@dataclass(frozen=True, slots=True)
class Overlap:
    paper_id: str
    score: float
    quote: str  # of the sentences on the paper's own work, the one that shares most with the card


class TermVector:
    """A text's terms: their damped counts as a unit vector, and which stand side by side."""

    def __init__(self, text: str) -> None:
        found = terms(text)
        damped = {term: 1 + math.log(count) for term, count in Counter(found).items()}
        length = math.hypot(*damped.values())
        self.vector = {term: weight / length for term, weight in damped.items()}
        self.phrases = set(pairwise(found))

    @classmethod
    def of_paper(cls, paper: Paper) -> "TermVector":
        return cls(f"{paper.text} {paper.title}")  # a title's terms count twice


class PreparedCard:
    """A card, prepared for comparison with many papers."""

    def __init__(self, card: Card) -> None:
        self._particular = float(is_particular(card))
        card = plain_idea(card)
        self._texts = card.statement, _idea(card)
        self._statement = {term: background_idf(term) for term in terms(card.statement)}
        self._phrases = TermVector(_idea(card)).phrases
        fields = (getattr(card, name) for name in CARD_FIELDS)
        self._vector = TermVector(" ".join([card.statement, *fields])).vector
        self._mass = sum(self._statement.values())
        self._specificity = min(self._mass / max(len(self._statement), 1), _MOST_SPECIFIC)
        # An idea that is given as a paragraph is no easier to cover than a whole card.
        length = len(self._vector) * len(sentences(card.statement))
        self._briefness = len(self._statement) / max(length, 1)
        self._readings: tuple[Embedded, ...] | None = None

    def by_words(self, paper: TermVector) -> Features:
        used = paper.vector
        covered = sum(weight for term, weight in self._statement.items() if term in used)
        return {
            "statement_covered": covered / (self._mass or 1),
            "phrases_covered": len(self._phrases & paper.phrases) / max(len(self._phrases), 1),
            "word_cosine": sum(w * used[term] for term, w in self._vector.items() if term in used),
            # The same coverage is stronger evidence when the words are rarer.
            "specificity": self._specificity,
            # A card with little besides its statement is easier to cover.
            BRIEFNESS: self._briefness,
            # A particular card names causes and systems that a paper with its idea leaves out.
            PARTICULAR: self._particular,
        }

    def by_meaning(self, embedder: OnnxEmbedder, paper: Embedded) -> Features:
        if self._readings is None:
            self._readings = tuple(read_all(embedder, self._texts))
        statement, idea = self._readings
        return {
            "statement_aligned": statement.found_in(paper),
            "idea_aligned": idea.found_in(paper),
            "meaning_cosine": float(idea.whole @ paper.whole),
        }

    def quote(self, paper: Paper) -> str:
        def shared(quotable: tuple[str, list[str]]) -> float:
            return sum(
                self._vector[t] * background_idf(t) for t in quotable[1] if t in self._vector
            )

        return max(_quotable(paper), key=shared)[0]


def overlaps(
    cards: Sequence[Card], papers: Sequence[Paper], embedder: OnnxEmbedder | None, limit: int
) -> list[list[Overlap]]:
    """Each card's closest papers, best first. Words choose them, and meaning orders them."""
    prepared = [PreparedCard(card) for card in cards]
    by_words: list[list[float]] = [[] for _ in prepared]
    for wording in map(TermVector.of_paper, papers):
        for card, scores in zip(prepared, by_words, strict=True):
            scores.append(probability("words", card.by_words(wording)))
    best = [dict(nlargest(limit, enumerate(scores), key=_score)) for scores in by_words]
    if embedder:
        with suppress(UnusableModelError):  # the ranker reports it; the words' scores stand
            _rescore(prepared, papers, best, embedder)
    return [
        [
            Overlap(papers[number].id, score, card.quote(papers[number]))
            for number, score in sorted(scores.items(), key=_score, reverse=True)
        ]
        for card, scores in zip(prepared, best, strict=True)
    ]


def key_words(card: Card, limit: int) -> dict[str, float]:
    """The words to search by, with their weights: rare ones that the card repeats."""
    card = plain_idea(card)
    found = [w for w in words(f"{card.statement} {_idea(card)}") if w not in STOP_WORDS]
    spelling = {stem(word): word for word in found if len(word) > 1 and not word.isdigit()}
    counts = Counter(map(stem, found))
    best = nlargest(limit, spelling, key=lambda term: counts[term] * background_idf(term))
    return {spelling[term]: math.sqrt(counts[term]) * background_idf(term) for term in best}


def probability(model: str, features: Mapping[str, float]) -> float:
    """By the fitted model "words", or "meaning", which takes both kinds of feature."""
    weights = _weights()[model]
    logit = weights["bias"] + sum(weights[name] * value for name, value in features.items())
    return 1 / (1 + math.exp(-logit))


@lru_cache(maxsize=512)
def _quotable(paper: Paper) -> list[tuple[str, list[str]]]:
    """The sentences on the paper's own work, each with its terms."""
    return [(part, sorted(set(terms(part)))) for part in parse(paper).own_work or [paper.title]]


def _rescore(
    prepared: Sequence[PreparedCard],
    papers: Sequence[Paper],
    best: Sequence[dict[int, float]],
    embedder: OnnxEmbedder,
) -> None:
    """Paper by paper, so that each is read once and few are held in memory."""
    askers = defaultdict(list)
    for card, scores in zip(prepared, best, strict=True):
        for number in scores:
            askers[number].append((card, scores))
    readings = read_all(embedder, [papers[number].text for number in askers])
    for (number, asking), reading in zip(askers.items(), readings, strict=True):
        wording = TermVector.of_paper(papers[number])
        for card, scores in asking:
            features = card.by_words(wording) | card.by_meaning(embedder, reading)
            scores[number] = probability("meaning", features)


def _idea(card: Card) -> str:
    return " ".join([card.statement, card.problem, card.method_delta, card.expected_observable])


def _score(item: tuple[int, float]) -> float:
    return item[1]


@cache
def _weights() -> dict[str, dict[str, float]]:
    weights: dict[str, dict[str, float]] = json.loads(resource(WEIGHTS_FILE).read_bytes())
    return weights
