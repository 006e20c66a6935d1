"""How promising two papers are as parents, from words and dates alone.

A later paper cites two works together when they share words, themes and neighbours, are recent,
and lie where new papers are appearing. The score is the product of these.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from ckm_desktop.domain.paper import Paper
from ckm_desktop.retrieval.words import stemmed, tfidf, unit_rows
from ckm_desktop.text.abstract import parse

Array = NDArray[np.float32]

NEIGHBOURS = 20
_THEMES = 100
SAME_WORK = 0.3  # the cosine above which one paper is another version of the other
_THEME_FLOOR = 0.05
_HALF_LIFE = 0.2  # a paper's freshness halves each time this share of the pool is newer
_SHORTEST_ABSTRACT = 100  # characters


def best_pairs(
    papers: Sequence[Paper], wanted: Collection[str], limit: int
) -> list[tuple[Paper, Paper]]:
    """The papers come oldest first."""
    usable = [p for p in papers if len(p.abstract) >= _SHORTEST_ABSTRACT and not p.withdrawn]
    if len(usable) < 2:
        return []
    likeness = word_likeness(usable)
    scores = promise(likeness, _freshness(usable))
    scores[likeness > SAME_WORK] = 0
    if wanted:
        is_wanted = np.array([paper.id in wanted for paper in usable])
        scores *= is_wanted[:, None] | is_wanted
    repeatable = set(wanted) if len(wanted) == 1 else set()
    return list(islice(_distinct(usable, np.triu(scores, 1), wanted, repeatable), limit))


def word_likeness(papers: Sequence[Paper]) -> Array:
    """Cosines over words and pairs of words, a title's counting twice; zero on the diagonal."""
    rows = tfidf([f"{paper.title}. {paper.text}" for paper in papers], pairs=True)
    likeness: Array = (rows @ rows.T).toarray()
    np.fill_diagonal(likeness, 0)
    return likeness


def promise(likeness: Array, freshness: Array) -> Array:
    """Zero for two papers that have no neighbour in common and are not neighbours themselves."""
    count = min(NEIGHBOURS, len(likeness) - 1)
    least = np.partition(likeness, -count, axis=1)[:, [-count]]
    near = np.where(likeness >= least, likeness, 0)
    activity = near @ freshness
    np.fill_diagonal(near, near.max(axis=1))
    circles = unit_rows(sparse.csr_array(near))
    weight = np.sqrt(activity * freshness)
    closeness = likeness * _theme_likeness(likeness) * np.sqrt((circles @ circles.T).toarray())
    return np.asarray(closeness * weight * weight[:, None])


def _theme_likeness(likeness: Array) -> Array:
    """Cosines in a latent semantic space, where different words for one thing count as alike."""
    size = len(likeness)
    themes = min(_THEMES, 1 + size // 3)
    gram = likeness + np.eye(size, dtype=np.float32)
    strengths, loadings = linalg.eigh(gram, subset_by_index=(size - themes, size - 1))
    places = loadings * np.sqrt(strengths.clip(0))
    places /= np.linalg.norm(places, axis=1, keepdims=True).clip(1e-6)
    return np.asarray((places @ places.T).clip(0) + _THEME_FLOOR, np.float32)


def _freshness(papers: Sequence[Paper]) -> Array:
    """By order rather than by days, so that slow and fast fields are treated alike."""
    days = np.array([paper.published.toordinal() for paper in papers])
    newer = 1 - np.searchsorted(days, days, side="right") / len(days)
    return np.asarray(np.exp2(-newer / _HALF_LIFE), np.float32)


def _distinct(
    papers: Sequence[Paper], scores: Array, wanted: Collection[str], repeatable: set[str]
) -> Iterator[tuple[Paper, Paper]]:
    rows, columns = np.nonzero(scores)
    order = np.argsort(-scores[rows, columns], kind="stable")
    spent: set[str] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        pair = papers[row], papers[column]
        if pair[0].id in spent or pair[1].id in spent:
            continue
        surveys = {p.id for p in pair if p.id not in wanted and parse(p).is_survey}
        if surveys:
            spent |= surveys
        elif not _already_joined(pair, papers):
            spent |= {paper.id for paper in pair} - repeatable
            yield pair


def _already_joined(pair: tuple[Paper, Paper], papers: Sequence[Paper]) -> bool:
    """The notebook holds no citations, but a team knows its own work, and naming is citing."""
    first, second = pair
    teams = [set(map(stemmed, paper.authors)) for paper in pair]
    if 2 * len(teams[0] & teams[1]) > min(map(len, teams)):
        return True
    one, other = parse(first).name, parse(second).name
    if _names(second, one) or _names(first, other):
        return True
    return bool(one and other) and any(_names(p, one) and _names(p, other) for p in papers)


def _names(paper: Paper, name: str) -> bool:
    if not name or name not in paper.abstract:
        return False
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", paper.abstract) is not None
