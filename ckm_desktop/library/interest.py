"""The ranker's first stage: what a topic wants, and the papers whose words answer to it best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.paper import Paper
from ckm_desktop.text.query import Query, Term, exclusions, outright, wanted_terms
from ckm_desktop.text.query import terms as query_terms
from ckm_desktop.text.weighting import Sparse, document_frequency, idf, term_counts, weighted
from ckm_desktop.text.words import STOP_WORDS, stemmed, terms, words

Scores = NDArray[Any]  # floats of either width

_TITLE_WEIGHT = 3
_PAIR_WEIGHT = 0.25
_IDF_POWER = 0.75
_SATURATION = 2  # BM25's k1
_UNMET = 0.03  # what a missing requirement leaves of a match

Places = NDArray[np.intp]

SHORTLIST = 250
_ASSUMED_RELEVANT = 30
_MAYBE_RELEVANT = 300
_NEGATIVES = 400


@dataclass(frozen=True, slots=True)
class Interest:
    description: str
    query: Query
    liked: tuple[Paper, ...] = ()
    disliked: tuple[Paper, ...] = ()


@dataclass(frozen=True, slots=True)
class Wording:
    """Of a pool of papers. All statistics come from the pool and the voted papers."""

    rows: Sparse  # TF-IDF of the pool, then of the liked and the disliked papers
    fit: Scores  # to the description and the query, as a standard score
    query_match: Scores  # how well each answers the query alone, from 0 to 1
    matches: NDArray[np.bool_]
    outright: NDArray[np.bool_]  # a match that does not rest on a lone word in the title
    excluded: NDArray[np.bool_]
    mentions: dict[str, tuple[NDArray[np.bool_], NDArray[np.bool_]]]  # in the title; anywhere


@dataclass(frozen=True, slots=True)
class Shortlist:
    wording: Wording  # without its rows
    scores: Scores  # of the whole pool
    best: Places
    cosines: Scores  # word cosines among the best, then the liked and the disliked papers


@dataclass(frozen=True, slots=True)
class Examples:
    """What a classifier learns from: the liked papers, and both ends of an earlier ranking."""

    liked: Places
    assumed: Places  # relevant, best first
    unlikely: Places

    @property
    def places(self) -> Places:
        return np.concatenate([self.liked, self.assumed, self.unlikely])

    @property
    def positive_weights(self) -> Scores:
        """A few votes count for as much as the guesses, and many for twice as much."""
        guesses = 1 / (5 + np.arange(len(self.assumed)))
        votes = np.full(len(self.liked), 2 / (len(self.liked) + 5))
        return np.concatenate([votes, guesses / guesses.sum()])

    def coefficients(self, kernel: Scores, contrast: float) -> Scores:
        """Weighted ridge regression in its dual form, given the examples' inner products."""
        positive = 30 * self.positive_weights
        negative = np.full(len(self.unlikely), contrast / max(len(self.unlikely), 1))
        targets = np.concatenate([np.ones(len(positive)), -np.ones(len(negative))])
        penalty = np.diag(1 / np.concatenate([positive, negative]))
        return np.linalg.solve(kernel + 1 + penalty, targets).astype(np.float32)


def shortlist(interest: Interest, pool: Sequence[Paper], size: int = SHORTLIST) -> Shortlist:
    wording = read_wording(interest, pool)
    rows, count = wording.rows, len(pool)
    voted = np.arange(count, rows.shape[0])
    liked = voted[: len(interest.liked)]
    scores = wording.fit
    if len(liked):
        scores = scores + standard((rows @ rows[liked].sum(axis=0))[:count])
    if count > size:
        order = best_first(scores)
        rest = order[min(_MAYBE_RELEVANT, count // 2) :]
        assumed = order[: min(_ASSUMED_RELEVANT, count // 2)]
        examples = Examples(liked, assumed, rest[:: 1 + len(rest) // _NEGATIVES])
        known = rows[examples.places]
        direction = known.T @ examples.coefficients((known @ known.T).toarray(), contrast=5)
        scores = standard((rows @ direction)[:count]) + 0.2 * wording.fit
    best = best_first(scores)[:size]
    kept = rows[np.concatenate([best, voted])]
    return Shortlist(replace(wording, rows=None), scores, best, (kept @ kept.T).toarray())


def read_wording(interest: Interest, pool: Sequence[Paper]) -> Wording:
    named = [word for word in words(interest.description) if word not in STOP_WORDS]
    keywords = dict.fromkeys(named, 1.0) | {" ".join(p): _PAIR_WEIGHT for p in pairwise(named)}
    quotable = [*_runs(interest.description), *(t.text for t in wanted_terms(interest.query))]
    phrases = [*keywords, *quotable, *(term.text for term in query_terms(interest.query))]
    index = _Index(pool, (*interest.liked, *interest.disliked), [*dict.fromkeys(phrases)])
    bm25 = np.zeros(len(pool))
    for keyword, weight in keywords.items():
        strength = index.strength(Term("all", keyword))
        bm25 += weight * strength * np.log((2 + len(pool)) / (1 + np.count_nonzero(strength)))
    query_match, matches = index.answer(interest.query)
    excluded = np.zeros(len(pool), dtype=bool)
    for unwanted in exclusions(interest.query):
        excluded |= index.answer(unwanted)[1]
    return Wording(
        rows=index.rows(),
        fit=standard(standard(bm25) + 1.5 * standard(query_match)),
        query_match=query_match,
        matches=matches,
        outright=index.answer(outright(interest.query))[1],
        excluded=excluded,
        mentions={
            text: (index.in_title[text] > 0, index.strength(Term("all", text)) > 0)
            for text in quotable
        },
    )


def standard(scores: Scores) -> Scores:
    return (scores - float(scores.mean())) / (float(scores.std()) + 1e-6)


def best_first(scores: Scores) -> Places:
    return np.argsort(-scores, kind="stable")


def _runs(description: str) -> Iterator[str]:
    """The description's phrases of two to five words, as typed."""
    for part in description.split(","):
        typed = part.split()
        telling = [at for at, word in enumerate(typed) if terms(word)]
        for first, last in combinations(telling, 2):
            if last - first < 5:
                yield " ".join(typed[first : last + 1])


class _Index:
    def __init__(self, pool: Sequence[Paper], voted: Sequence[Paper], phrases: list[str]) -> None:
        papers = [*pool, *voted]
        texts = [*(p.title for p in papers), *(p.abstract for p in papers), *phrases]
        counts = term_counts(texts, pairs=True)
        titles, abstracts = counts[: len(papers)], counts[len(papers) : 2 * len(papers)]
        sought = counts[2 * len(papers) :]
        self._pool = pool
        self._counts = abstracts + _TITLE_WEIGHT * titles
        lengths = self._counts.sum(axis=1)[: len(pool)] + 1
        self._damping = _SATURATION * (1 + lengths / lengths.mean()) / 2
        self.in_title = _occurrences(titles[:, sought.indices][: len(pool)], sought, phrases)
        self.in_abstract = _occurrences(abstracts[:, sought.indices][: len(pool)], sought, phrases)

    def rows(self) -> Sparse:
        shared = self._counts[:, np.flatnonzero(document_frequency(self._counts) > 1)]
        return weighted(shared, idf(shared) ** _IDF_POWER)

    def strength(self, term: Term) -> Scores:
        """From 0 for no mention towards 1 for many."""
        if term.field == "cat":
            found = [any(fnmatchcase(c, term.text) for c in p.categories) for p in self._pool]
            return np.where(found, 0.5, 0)
        if term.field == "au":
            name = f" {stemmed(term.text)} "
            found = [name in f" {stemmed(' '.join(p.authors))} " for p in self._pool]
            return np.where(found, 0.5, 0)
        count = (term.field != "abs") * _TITLE_WEIGHT * self.in_title[term.text]
        count = count + (term.field != "ti") * self.in_abstract[term.text]
        strength: Scores = count / (count + self._damping)
        return strength

    def answer(self, query: Query) -> tuple[Scores, Any]:
        """How strongly each paper matches, near misses included, and whether it does."""
        if isinstance(query, Term):
            strength = self.strength(query)
            return strength, strength > 0
        strengths, matches = map(np.array, zip(*map(self.answer, query.parts), strict=True))
        if query.operator == "OR":
            return strengths.max(axis=0), matches.any(axis=0)
        if query.operator == "AND":
            return np.exp(np.log(strengths + _UNMET).mean(axis=0)) - _UNMET, matches.all(axis=0)
        allowed = ~matches[1:].any(axis=0)
        return strengths[0] * allowed, matches[0] & allowed


def _occurrences(columns: Sparse, sought: Sparse, phrases: list[str]) -> dict[str, Scores]:
    """A phrase occurs as often as the rarest of its words and pairs; stop words do everywhere."""
    counts = columns.toarray()
    return {
        phrase: counts[:, start:end].min(axis=1) if end > start else np.ones(len(counts))
        for phrase, (start, end) in zip(phrases, pairwise(sought.indptr), strict=True)
    }
