"""The ranker's second stage: weigh the shortlist by words and meaning, and give the reasons."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.paper import Paper, Vote
from ckm_desktop.core.strings import shorten
from ckm_desktop.library.interest import (
    Examples,
    Interest,
    Places,
    Scores,
    Shortlist,
    Wording,
    best_first,
    standard,
)
from ckm_desktop.text.words import terms

# Signs of a concrete contribution, in any field.
_SUBSTANCE = tuple(
    map(
        re.compile,
        (
            r"https?://|github",
            r"e (?<=\b[Ww]e )(?:propose|introduce|present)",
            r"\d(?:\\?%|x\b|×|\$?\\times)",
            r"[Ee]xperiments|[Bb]enchmarks",
        ),
    )
)
_NAMED_METHOD = re.compile(r"\S+(?: \S+)?:")

_SIGNAL_WEIGHT = 0.2  # the same for all: fitted weights rank no better
_AUTHOR_BONUS = 0.3  # for each of up to two authors of liked papers
_ASSUMED_RELEVANT = 20
_NEIGHBOURS = 10
_NEAREST_LIKED = 3
_CORE = 100
_AVERSION = 6.0
_CHANCE_COSINE = 0.15
_OFF_TOPIC_PENALTY = 1.0
_LEAST_WORD_COSINE = 0.05
_SURE_WORD_COSINE = 0.2
_FEWEST_ANCHORS = 3
_STRAYING = {"words": 0.65, "meaning": 0.85}  # as a share of the anchors' nearness to each other

_VOTES = {Vote.SEED: "One of your seed papers", Vote.SAVED: "You saved this"}


@dataclass(frozen=True, slots=True)
class Assessment:
    """Of a whole pool."""

    scores: Scores
    on_topic: NDArray[np.bool_]
    resembles: dict[int, int]  # a paper's place in the pool, and the liked paper that it is like

    @property
    def order(self) -> Places:
        return best_first(self.scores)


def explained_ranking(
    interest: Interest,
    pool: Sequence[Paper],
    short: Shortlist,
    vectors: Scores | None,
    votes: Mapping[str, Vote],
) -> list[tuple[int, float, str, bool]]:
    """Best first: each paper's place in the pool, score, reason, and whether it is on topic."""
    found = assess(interest, pool, short, vectors)
    followed = {author for paper in interest.liked for author in paper.authors}

    def reason(place: int) -> str:
        if vote := votes.get(pool[place].id):
            return _VOTES[vote]
        if not found.on_topic[place]:
            return "Only loosely related"
        # One name in common may be a namesake's.
        if len(known := [author for author in pool[place].authors if author in followed]) > 1:
            return f"By {known[0]} and {known[1]}, authors of papers that you chose"
        if (nearest := found.resembles.get(place)) is not None:
            liked = interest.liked[nearest]
            kind = "your seed" if votes[liked.id] is Vote.SEED else "your saved"
            return f"Like {kind} “{shorten(liked.title, 120)}”"
        if not short.wording.matches[place]:
            return "Close to the topic’s best papers, in other words"
        return _mentions(short.wording, place)

    return [
        (place, float(found.scores[place]), reason(place), bool(found.on_topic[place]))
        for place in found.order.tolist()
    ]


def assess(
    interest: Interest, pool: Sequence[Paper], short: Shortlist, vectors: Scores | None
) -> Assessment:
    """`vectors` holds the shortlist, the liked and the disliked papers, then the description."""
    size, wording = len(short.best), short.wording
    liked, disliked = np.split(np.arange(size, len(short.cosines)), [len(interest.liked)])
    kernels = {"words": short.cosines}
    first = standard(wording.fit[short.best])
    if vectors is not None:
        kernels["meaning"] = vectors[:-1] @ vectors[:-1].T
        first += standard(vectors[:size] @ vectors[-1])
    if len(liked):
        first += _combined(kernel[:size, liked].mean(axis=1) for kernel in kernels.values())

    order = best_first(first)
    matching = order[wording.matches[short.best][order]]
    on_topic = wording.matches.copy()
    on_topic[short.best] |= _among(kernels, np.r_[liked, matching[:_ASSUMED_RELEVANT]])[:size]
    on_topic &= ~wording.excluded
    aversion = _aversion(kernels, disliked, order[on_topic[short.best][order]][:_CORE])[:size]

    order = best_first(standard(first) - _AVERSION * aversion)
    assumed, rest = np.split(order, [min(_ASSUMED_RELEVANT, 1 + size // 4)])
    examples = Examples(liked, assumed, rest[-(1 + size * 2 // 5) :])
    papers = [*(pool[place] for place in short.best), *interest.liked]
    signals = [
        *_learnt(kernels, examples, size),
        wording.query_match[short.best],
        _category_fit(papers, examples)[:size],
        np.array([_substance(paper) for paper in papers[:size]], dtype=float),
    ]
    if len(liked):
        signals.append(_nearness(kernels["words"], liked, _NEAREST_LIKED)[:size])
    blend = _SIGNAL_WEIGHT * _combined(signals) - _AVERSION * aversion
    blend += _AUTHOR_BONUS * np.minimum(_shared_authors(papers[:size], interest.liked), 2)

    scores = short.scores - short.scores.max() + blend.min() - 1
    scores[short.best] = blend
    scores[~on_topic] -= _OFF_TOPIC_PENALTY
    order = best_first(blend)
    core = np.r_[liked, order[wording.outright[short.best][order]][:_ASSUMED_RELEVANT]]
    if len(core) >= _FEWEST_ANCHORS:
        # "Tool" in a title fits "tool learning" only if the paper is like those that say so.
        doubtful = wording.matches & ~wording.outright
        doubtful[short.best] &= _strays(kernels, core)[:size]
        on_topic &= ~doubtful
    return Assessment(scores, on_topic, _resemblances(kernels, liked, short.best))


def _combined(signals: Iterable[Scores]) -> Scores:
    total: Scores = np.sum([standard(signal) for signal in signals], axis=0)
    return total


def _learnt(kernels: dict[str, Scores], examples: Examples, size: int) -> list[Scores]:
    """A classifier's score for each kernel, then each paper's nearness to their favourites."""
    places = examples.places
    learnt = [
        kernel[:size, places] @ examples.coefficients(kernel[np.ix_(places, places)], contrast=20)
        for kernel in kernels.values()
    ]
    leaders = best_first(_combined(learnt))[: 1 + size // 2]
    count = min(_NEIGHBOURS, 1 + size // 8)
    return [*learnt, _nearness(list(kernels.values())[-1], leaders, count)[:size]]


def _aversion(kernels: dict[str, Scores], disliked: Places, core: Places) -> Scores:
    """How far each paper departs from the topic's core in the direction of a dismissed one.

    Plain similarity would let one dismissal of a typical paper sink the whole topic.
    """
    if not len(disliked) or not len(core):
        return np.zeros(len(kernels["words"]))
    cosines = []
    for kernel in kernels.values():
        to_core = kernel[:, core].mean(axis=1)
        centred = kernel - to_core - to_core[:, None] + to_core[core].mean()
        lengths = np.sqrt(np.maximum(centred.diagonal(), 1e-6))
        cosines.append(centred[:, disliked] / lengths[:, None] / lengths[disliked])
    nearest: Scores = np.mean(cosines, axis=0).max(axis=1)
    return np.maximum(nearest - _CHANCE_COSINE, 0)


def _resemblances(kernels: dict[str, Scores], liked: Places, best: Places) -> dict[int, int]:
    if not len(liked):
        return {}
    nearest = np.sum([kernel[: len(best), liked] for kernel in kernels.values()], 0).argmax(axis=1)
    close = _among(kernels, liked)[: len(best)]
    return dict(zip(best[close].tolist(), nearest[close].tolist(), strict=True))


def _nearness(kernel: Scores, others: Places, count: int) -> Scores:
    """Each paper's mean similarity to the nearest of the others, itself left out."""
    similarities = np.where(kernel[:, others] > 0.999, 0, kernel[:, others])
    nearness: Scores = np.sort(similarities, axis=1)[:, -count:].mean(axis=1)
    return nearness


def _among(kernels: dict[str, Scores], anchors: Places) -> NDArray[np.bool_]:
    """Whether each paper is as near the anchors as they are to each other.

    The test is relative, because each embedding model has a scale of its own.
    """
    if not len(anchors):
        return np.zeros(len(kernels["words"]), dtype=bool)
    by_words = kernels["words"][:, anchors].max(axis=1)
    among: NDArray[np.bool_] = by_words >= _SURE_WORD_COSINE
    if len(anchors) >= _FEWEST_ANCHORS:
        nearness = _nearness(list(kernels.values())[-1], anchors, 2)
        usual = nearness >= np.quantile(nearness[anchors], 0.25)
        among |= usual & (by_words >= _LEAST_WORD_COSINE)
    return among


def _strays(kernels: dict[str, Scores], anchors: Places) -> NDArray[np.bool_]:
    name, kernel = list(kernels.items())[-1]
    nearness = _nearness(kernel, anchors, _FEWEST_ANCHORS)
    strays: NDArray[np.bool_] = nearness < _STRAYING[name] * np.median(nearness[anchors])
    return strays


def _category_fit(papers: Sequence[Paper], examples: Examples) -> Scores:
    """How usual a paper's best category is among the examples. No category is no evidence."""
    shares: Counter[str] = Counter()
    for place, weight in zip(examples.places, examples.positive_weights, strict=False):
        shares.update(dict.fromkeys(papers[place].categories, weight))
    fits = [max(shares[name] for name in p.categories) if p.categories else None for p in papers]
    usual = np.mean([fit for fit in fits if fit is not None] or [0])
    return np.array([usual if fit is None else fit for fit in fits], dtype=float)


def _shared_authors(papers: Sequence[Paper], liked: Sequence[Paper]) -> list[int]:
    followed = {author for paper in liked for author in paper.authors}
    return [len(followed.intersection(paper.authors)) for paper in papers]


def _substance(paper: Paper) -> int:
    signs = sum(sign.search(paper.abstract) is not None for sign in _SUBSTANCE)
    return signs + bool(_NAMED_METHOD.match(paper.title))


def _mentions(wording: Wording, place: int) -> str:
    titled = _longest(tuple(text for text, found in wording.mentions.items() if found[0][place]))
    anywhere = _longest(tuple(text for text, found in wording.mentions.items() if found[1][place]))
    if not anywhere:
        return "Matches the topic’s query"
    in_title = 3 * len(" ".join(titled).split()) >= 2 * len(" ".join(anywhere).split())
    quoted = " and ".join(f"“{shorten(text, 60)}”" for text in (titled if in_title else anywhere))
    return f"{quoted} in the title" if in_title else f"Mentions {quoted}"


@lru_cache(maxsize=1024)
def _longest(phrases: tuple[str, ...]) -> tuple[str, ...]:
    """The longest two that share no word."""
    chosen: list[str] = []
    for phrase in sorted(phrases, key=len, reverse=True):
        if set(terms(" ".join(chosen))).isdisjoint(terms(phrase)):
            chosen.append(phrase)
    return tuple(sorted(chosen[:2], key=phrases.index))
