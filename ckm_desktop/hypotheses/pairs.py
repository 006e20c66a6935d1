"""Pairs of a topic's papers that a later paper is likely to build on.

A later paper cites two works together when they share words, themes and neighbours, are recent,
and lie where new papers are appearing. A pair's score is the product of these.
"""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, islice

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper, Vote
from ckm_desktop.core.topic import Topic
from ckm_desktop.notebook.forecasts import StoredPapers
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.phrases import key_phrases
from ckm_desktop.text.weighting import background_idf, tfidf, unit_rows
from ckm_desktop.text.words import stemmed, terms
from ckm_desktop.workspace import Workspace

Array = NDArray[np.float32]

NEIGHBOURS = 20
_THEMES = 100
_TOO_SIMILAR = 0.3  # above this cosine, two papers have nothing to add to each other
_THEME_FLOOR = 0.05
_HALF_LIFE = 0.2  # a paper's freshness halves each time this share of the pool is newer
_SHORTEST_ABSTRACT = 100  # characters

_KEY_PHRASES = 2_000  # all of them
_MOST_WORDS = 4
_MODIFIER = re.compile(r"(?:[^e]ed|ive|ous|ly|ble|less|ical|-aware|-free|-level)$", re.IGNORECASE)
_WORD_OR_BREAK = re.compile(r"\w+(?:-\w+)*|[^\w\s]")

MOST_PAPERS = 1_500

Parents = tuple[Paper, Paper]


@dataclass(frozen=True, slots=True)
class Pair:
    papers: Parents  # the earlier first
    subjects: tuple[str, ...] = ()  # phrases that both use

    @property
    def ids(self) -> tuple[str, str]:
        return self.papers[0].id, self.papers[1].id

    @property
    def reason(self) -> str:
        """Why a suggested pair was suggested."""
        subjects = " and ".join(f"“{phrase}”" for phrase in self.subjects)
        opening = f"Both are about {subjects}" if subjects else "They have the same neighbours"
        return f"{opening}, and neither abstract names the other's method."


def suggest_pairs(
    workspace: Workspace,
    topic: Topic,
    as_of: date,
    job: Job,
    limit: int,
    around: Sequence[Paper] = (),
) -> list[Pair]:
    """Best first, from the topic's latest papers through that day.

    Given `around`, every pair holds one of those papers. No paper is suggested twice, unless it
    is the only one to pair.
    """
    wanted = {paper.id for paper in around}
    pool = list(wanted.union(_latest_ids(workspace, topic, as_of)))
    papers = StoredPapers(workspace.notebook.database.path, pool, as_of)
    return workspace.compute.run(job, _suggest, papers, wanted, limit)


def partners(workspace: Workspace, topic: Topic, paper: Paper, limit: int, job: Job) -> list[Paper]:
    pairs = suggest_pairs(workspace, topic, workspace.today(), job, limit, [paper])
    return [other for pair in pairs for other in pair.papers if other.id != paper.id]


def latest(workspace: Workspace, topic: Topic, as_of: date) -> list[Paper]:
    """The papers that suggestions are drawn from, oldest first."""
    return workspace.notebook.papers.many(_latest_ids(workspace, topic, as_of))


def pool_version(workspace: Workspace, topic: Topic) -> int:
    """Changes when today's suggestions may have."""
    return hash(frozenset(_kept_ids(workspace, topic, workspace.today())))


def oldest_first(papers: Sequence[Paper]) -> list[Paper]:
    return sorted(papers, key=lambda paper: (paper.published, paper.id))


def in_order(first: Paper, second: Paper) -> Parents:
    earlier, later = oldest_first([first, second])
    return earlier, later


def best_pairs(
    papers: Sequence[Paper], wanted: Collection[str], limit: int
) -> list[tuple[Paper, Paper]]:
    """The papers come oldest first."""
    usable = [p for p in papers if len(p.abstract) >= _SHORTEST_ABSTRACT and not p.withdrawn]
    if len(usable) < 2:
        return []
    similarity = paper_similarity(usable)
    scores = _pair_scores(similarity, _freshness(usable))
    scores[similarity > _TOO_SIMILAR] = 0
    if wanted:
        is_wanted = np.array([paper.id in wanted for paper in usable])
        scores *= is_wanted[:, None] | is_wanted
    repeatable = set(wanted) if len(wanted) == 1 else set()
    return list(islice(_distinct(usable, np.triu(scores, 1), wanted, repeatable), limit))


def paper_similarity(papers: Sequence[Paper]) -> Array:
    """Cosines over words and pairs of words, a title's counting twice; zero on the diagonal."""
    rows = tfidf([f"{paper.title}. {paper.text}" for paper in papers], pairs=True)
    similarity: Array = (rows @ rows.T).toarray()
    np.fill_diagonal(similarity, 0)
    return similarity


def shared_subjects(first: Paper, second: Paper, limit: int) -> list[str]:
    """Phrases that both use, most telling first and with no word twice.

    One of the titles must end a phrase with it, which tells a subject from a turn of speech.
    """
    telling = set(map(stemmed, key_phrases([(first, 1), (second, 1)], _KEY_PHRASES)))
    ours, theirs = (_phrases(paper, telling) for paper in (first, second))

    titled = [
        f" {stemmed(' '.join(run))}"
        for paper in (first, second)
        for run in _runs(readable(paper.title), telling)
        if not _MODIFIER.search(run[-1])
    ]

    def weight(key: str) -> float:
        uses = math.sqrt(len(ours[key]) * len(theirs[key]))
        return math.log1p(uses) * sum(map(background_idf, terms(ours[key][0])))

    def is_shared(key: str) -> bool:
        fewer = min(len(ours[key]), len(theirs.get(key, ())))
        is_titled = any(ending.endswith(f" {key}") for ending in titled)
        return is_titled and fewer > (0 if " " in key else 1)

    chosen: dict[str, str] = {}
    for key in sorted(filter(is_shared, ours), key=weight, reverse=True):
        if not set(key.split()) & set(" ".join(chosen).split()):
            chosen[key] = min(ours[key] + theirs[key], key=lambda s: sum(map(str.isupper, s)))
    return list(chosen.values())[:limit]


def _pair_scores(similarity: Array, freshness: Array) -> Array:
    """Zero for two papers that have no neighbour in common and are not neighbours themselves."""
    from scipy import sparse

    count = min(NEIGHBOURS, len(similarity) - 1)
    least = np.partition(similarity, -count, axis=1)[:, [-count]]
    near = np.where(similarity >= least, similarity, 0)
    activity = near @ freshness
    np.fill_diagonal(near, near.max(axis=1))
    neighbourhoods = unit_rows(sparse.csr_array(near))
    weight = np.sqrt(activity * freshness)
    relatedness = (
        similarity
        * _theme_similarity(similarity)
        * np.sqrt((neighbourhoods @ neighbourhoods.T).toarray())
    )
    return np.asarray(relatedness * weight * weight[:, None])


def _theme_similarity(similarity: Array) -> Array:
    """Cosines in a latent semantic space, where different words for one thing count as alike."""
    from scipy import linalg

    size = len(similarity)
    themes = min(_THEMES, 1 + size // 3)
    gram = similarity + np.eye(size, dtype=np.float32)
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


def _phrases(paper: Paper, telling: set[str]) -> dict[str, list[str]]:
    """Each use of each phrase, by its stems."""
    uses: dict[str, list[str]] = {}
    for run in _runs(readable(paper.text), telling):
        for start in range(len(run)):
            for end in range(start + 1, min(start + _MOST_WORDS, len(run)) + 1):
                phrase = " ".join(run[start:end])
                uses.setdefault(stemmed(phrase), []).append(phrase)
    return uses


def _runs(text: str, telling: set[str]) -> Iterator[list[str]]:
    def tells(word: str) -> bool:
        return any(part in telling for part in stemmed(word).split())

    return (list(run) for kept, run in groupby(_WORD_OR_BREAK.findall(text), tells) if kept)


def _latest_ids(workspace: Workspace, topic: Topic, as_of: date) -> list[str]:
    kept = _kept_ids(workspace, topic, as_of)
    return workspace.notebook.forecasts.oldest_first(kept)[-MOST_PAPERS:]


def _kept_ids(workspace: Workspace, topic: Topic, as_of: date) -> set[str]:
    reading = workspace.notebook.reading
    dismissed = {key for key, vote in reading.votes(topic.id).items() if vote is Vote.DISMISSED}
    return reading.gathered_ids(topic.id, Span(date.min, as_of)) - dismissed


def _suggest(papers: StoredPapers, wanted: set[str], limit: int) -> list[Pair]:
    found = best_pairs(list(papers), wanted, limit)
    return [Pair(parents, tuple(shared_subjects(*parents, 2))) for parents in found]
