"""How well a text meets a question, and which of its sentences to quote.

Shared words give a first answer at once. One reading of each sentence with the embedding model
then orders the texts, chooses the quotations and tells whether any is on the subject.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ckm_desktop.core.search import Quote
from ckm_desktop.text.alignment import Embedded, read, read_all
from ckm_desktop.text.embedders import OnnxEmbedder
from ckm_desktop.text.roles import SentenceRole, roles
from ckm_desktop.text.words import stem, words

WORDS_WEIGHT = 0.5
_ALIGNMENT_WEIGHT = 2
_ROLE_BONUS = 0.1  # or the background, which shares most of a question's words, would be quoted

# Where "not found here" begins; docs/methods/search.md has the reasons.
_LEAST_COVERED = 0.5
_HIGHEST_BAR = 2.1
_CLEAR_MARGIN = 0.4
_LEAST_MET = 0.35
_LOOKED_AT = 5


@dataclass(frozen=True, slots=True)
class WeighedQuestion:
    text: str
    weights: Mapping[str, float]  # each stem's share of the question: more for a rare one
    unfinished: str = ""  # the stem that may be only the start of a word

    @property
    def answering_roles(self) -> tuple[SentenceRole, ...]:
        """A result bears on a claim. What a paper did also answers "how" and "which"."""
        is_open = self.text.lower().startswith(("how ", "which ", "what "))
        return (
            (SentenceRole.OBJECTIVE, SentenceRole.METHOD, SentenceRole.RESULT)
            if is_open
            else (SentenceRole.RESULT,)
        )

    def covered_by(self, text: str) -> float:
        """The share of the question whose words the text has."""
        return sum(map(self.weights.__getitem__, self.stems_in(text)))

    def stems_in(self, text: str) -> list[str]:
        found = words(text)
        held = set(map(stem, found))
        if self.unfinished and any(word.startswith(self.unfinished) for word in found):
            held.add(self.unfinished)
        # A script without spaces has no words to split.
        return [t for t in self.weights if t in held or (not t.isascii() and t in text)]

    def glimpsed_in(self, text: str) -> float:
        """Roughly `covered_by`, and quick enough for every paragraph of a paper."""
        lower = text.lower()
        # Porter's stem of "study" is "studi".
        return sum(w for term, w in self.weights.items() if term.removesuffix("i") in lower)


@dataclass(frozen=True, slots=True)
class Quotable:
    title: str
    by_words: float  # BM25, as a share of the question's weight
    abstract: tuple[str, ...] = ()
    passages: tuple[Quote, ...] = ()  # from the full text and the user's note
    names: str = ""  # authors and year, which a word meets only by being the same

    @property
    def sentences(self) -> list[Quote]:
        return [*map(Quote, self.abstract), *self.passages]


@dataclass(frozen=True, slots=True)
class QuestionFit:
    score: float
    quotes: tuple[Quote, ...]
    covered: float = 0.0  # the share of the question's words that it has
    least_met: float | None = None  # how well the worst met word is met; None if it was not read


def by_words(question: WeighedQuestion, candidate: Quotable, quotes: int) -> QuestionFit:
    texts = [sentence.text for sentence in candidate.sentences]
    asked = len(question.weights) or 1
    held = question.stems_in(" ".join([candidate.title, candidate.names, *texts]))
    # In a small library, many an ordinary word is so rare that it would outweigh the subject.
    covered = max(sum(map(question.weights.__getitem__, held)), len(held) / asked)
    chosen = _quoted(question, candidate, list(map(question.covered_by, texts)), quotes)
    return QuestionFit(WORDS_WEIGHT * candidate.by_words, chosen, covered)


def by_meaning(
    question: WeighedQuestion, candidates: Sequence[Quotable], quotes: int, embedder: OnnxEmbedder
) -> list[QuestionFit]:
    asked = read(embedder, question.text)
    texts = [[each.title, *(part.text for part in each.sentences)] for each in candidates]
    readings = read_all(embedder, [text for own in texts for text in own])
    return [
        _assess(question, asked, candidate, list(islice(readings, len(own))), quotes)
        for candidate, own in zip(candidates, texts, strict=True)
    ]


def is_found(best_first: Sequence[QuestionFit], searched: int) -> bool | None:
    """Whether any paper is on the question's subject. Words alone can only rule that out."""
    if not best_first:
        return False
    met = [each.least_met for each in best_first[:_LOOKED_AT] if each.least_met is not None]
    if not met:
        return None if max(each.covered for each in best_first) >= _LEAST_COVERED else False
    # The more papers are searched, the better the best of them matches by chance.
    margin = best_first[0].score - min(_HIGHEST_BAR, 1 + math.log10(max(searched, 1)) / 4)
    return margin >= _CLEAR_MARGIN or (margin >= 0 and max(met) >= _LEAST_MET)


def _assess(
    question: WeighedQuestion,
    asked: Embedded,
    candidate: Quotable,
    readings: list[Embedded],
    quotes: int,
) -> QuestionFit:
    """`readings` are the title's, then the sentences'."""
    weights = np.array([question.weights.get(term, 0.0) for term in asked.stems])
    weights /= weights.sum() or 1
    met = np.array([(asked.words @ each.words.T).max(axis=1, initial=0) for each in readings])
    same = np.array([[term in each.stems for term in asked.stems] for each in readings])
    names = set(map(stem, words(candidate.names)))
    anywhere = np.maximum(met.max(axis=0), [term in names for term in asked.stems])
    centre = np.sum([each.whole for each in readings], axis=0)
    cosine = asked.whole @ centre / np.linalg.norm(centre)
    score = WORDS_WEIGHT * candidate.by_words + cosine + _ALIGNMENT_WEIGHT * anywhere @ weights
    of_sentences = (np.maximum(met, same) @ weights)[1:].tolist()
    least_met = float(anywhere.min(initial=1))
    chosen = _quoted(question, candidate, of_sentences, quotes)
    return QuestionFit(float(score), chosen, least_met=least_met)


def _quoted(
    question: WeighedQuestion, candidate: Quotable, scores: list[float], count: int
) -> tuple[Quote, ...]:
    """The best sentences, best first."""
    for number, role in enumerate(roles(candidate.abstract)):
        scores[number] += _ROLE_BONUS * (role in question.answering_roles)
    ranked = sorted(zip(scores, candidate.sentences, strict=True), key=lambda pair: -pair[0])
    return tuple(dict.fromkeys(sentence for _, sentence in ranked))[:count]
