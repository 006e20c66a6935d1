"""All that is known of the concepts on one day. Nothing in it comes from a later paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from ckm_desktop.core.forecast import TYPED_RELATIONS, Relation
from ckm_desktop.forecast.graph import Graph, Prose, incidence
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.vocabulary import least_papers
from ckm_desktop.text.weighting import Sparse, document_frequency, idf, weighted

# The text branch: latent semantic vectors for concepts, and each paper's nearest papers.
_DIMENSIONS = 128
_OVERSAMPLING = 10
_POWER_ITERATIONS = 2
_SENTENCES = 20
_NEIGHBOURS = 30
_BLOCK = 1_000

MOST_CONCEPTS = 3_000
_TEXT_PAPERS = 6_000
_HUB_SHARE = 0.1
_UNSEEN_WEIGHT = 5.0  # keeps a rare concept's few links from counting as strong ones
_PAIRS_AT_ONCE = 400_000
_STUDIED_SHARE = 0.1
_LUCKY_TITLE_PAPERS = 500  # among so many, almost any phrase reaches one title
_EFFECTS = (Relation.INCREASES, Relation.DECREASES, Relation.TREATS)

# Half-lives, as shares of the horizon, so that slow and fast fields are treated alike.
_LATELY, _RECENTLY, _LONG_AGO = 0.125, 0.5, 2.0

GRAPH_TRAITS = (
    "surge",
    "growth",
    "age",
    "company",
    "variety",
    "neighbours' surge",
    "neighbours' growth",
    "neighbours' share",
)
TEXT_TRAITS = ("surge of like papers", "in titles")


@dataclass(frozen=True)
class Snapshot:
    """Its rows are the concepts in use; `concepts` gives their numbers in the vocabulary."""

    concepts: Array
    papers: int
    counts: Array  # of papers that name each concept
    titles: Array  # of papers that do so in their title
    share: Array  # log of its share of recent papers
    traits: Array  # GRAPH_TRAITS, then TEXT_TRAITS
    links: Sparse  # recency-weighted, over the root of both ends' weight, which discounts hubs
    weight: Array  # of all of a concept's links
    vectors: Array
    reach: Sparse  # concepts by recent papers; a product of two rows is their lift in like papers
    facts: Array  # of FACT, between rows

    @property
    def size(self) -> int:
        return len(self.concepts)

    @cached_property
    def dense_links(self) -> Array:
        return np.asarray(self.links.toarray())

    @cached_property
    def roles(self) -> Array:
        """Concepts by relations by (as subject, as object): how often each was stated."""
        roles = np.zeros((self.size, len(TYPED_RELATIONS), 2), np.float32)
        for side, name in enumerate(("subject", "object")):
            np.add.at(roles[:, :, side], (self.facts[name], self.facts["relation"]), 1)
        return roles

    @cached_property
    def studied(self) -> Array:
        """Which concepts papers are about, unlike a metric or a test set that they only report."""
        effects = self.roles[:, [TYPED_RELATIONS.index(one) for one in _EFFECTS]].sum(axis=(1, 2))
        by_luck = self.papers >= _LUCKY_TITLE_PAPERS
        return np.asarray(self.titles + effects - by_luck >= _STUDIED_SHARE * self.counts)

    def row(self, concept: int) -> int | None:
        rows = np.flatnonzero(self.concepts == concept)
        return int(rows[0]) if len(rows) else None

    def unlinked_pairs(self, among: Array) -> Iterator[tuple[Array, Array]]:
        """Every pair of the rows in a mask that no paper has named together, in blocks."""
        step = _PAIRS_AT_ONCE // max(self.size, 1)
        for start in range(0, self.size, step):
            free = np.triu(self.dense_links[start : start + step] == 0, start + 1)
            first, second = np.nonzero(free & among & among[start : start + step, None])
            if len(first):
                yield first + start, second


def take_snapshot(
    graph: Graph, prose: Prose, day: int, horizon: float, most: int = MOST_CONCEPTS
) -> Snapshot | None:
    """None if fewer than two concepts were in use by that day. The horizon is in days."""
    papers = graph.papers_through(day)
    ages = (day - graph.days[:papers]) / horizon
    concepts = _in_use(graph.mentions[:papers], ages, most)
    if len(concepts) < 2:
        return None
    mentions = graph.mentions[:papers][:, concepts]
    counts = mentions.sum(axis=0)
    titles = prose.mentions[prose.first_sentence[:papers]].sum(axis=0)[concepts]
    lately, share, long_ago = (
        _log_share(mentions, ages, h) for h in (_LATELY, _RECENTLY, _LONG_AGO)
    )
    surge, growth = lately - long_ago, share - np.log(counts / papers)

    recency = _decay(ages, _RECENTLY)
    links = _without_diagonal(mentions.T @ (mentions * recency[:, None])).sqrt()
    weight = links.sum(axis=1) + _UNSEEN_WEIGHT
    partners = np.diff(links.indptr)
    in_paper = mentions.sum(axis=1)
    company = in_paper @ mentions - counts

    recent = range(max(0, papers - _TEXT_PAPERS), papers)
    text = _text_branch(prose, mentions[recent.start :], concepts, recent)
    recency = recency[recent.start :] / recency[recent.start :].sum()
    reach = text.likely * np.sqrt(recency)[:, None] / (recency @ text.likely + 1e-5)
    like_lately, like_long_ago = (
        _log_share(text.likely, ages[recent.start :], h) for h in (_LATELY, _LONG_AGO)
    )

    def of_neighbours(values: Array) -> Array:
        return np.asarray((links @ (values - values.mean())) / (weight + 1))

    traits = [
        surge,
        growth,
        np.log((mentions * ages[:, None]).max(axis=0).toarray() + 0.05),
        np.log((company + 3 * in_paper.mean()) / (counts + 3) / in_paper.mean()),
        np.log((partners + 1) / (company + 1)),
        *map(of_neighbours, (surge, growth, share)),
        like_lately - like_long_ago,
        (titles + 1) / (counts + 4),
    ]
    scale = weight**-0.5
    return Snapshot(
        concepts,
        papers,
        counts,
        titles,
        share,
        np.column_stack(traits).astype(np.float32),
        sparse.csr_array(links * scale[:, None] * scale, dtype=np.float32),
        weight,
        text.vectors,
        sparse.csr_array(reach.T, dtype=np.float32),
        facts_among(graph, concepts, 0, papers),
    )


def facts_among(graph: Graph, concepts: Array, start: int, stop: int) -> Array:
    """The facts of these papers between these concepts, renumbered to match."""
    rows = np.full(graph.mentions.shape[1], -1)
    rows[concepts] = np.arange(len(concepts))
    facts = graph.facts[(graph.facts["paper"] >= start) & (graph.facts["paper"] < stop)]
    facts["subject"], facts["object"] = rows[facts["subject"]], rows[facts["object"]]
    return np.asarray(facts[(facts["subject"] >= 0) & (facts["object"] >= 0)])


def _in_use(mentions: Sparse, ages: Array, most: int) -> Array:
    """The liveliest concepts, without the few so common that they say nothing of a paper."""
    counts = mentions.sum(axis=0)
    known = np.flatnonzero(counts >= least_papers(len(ages)))
    if not len(known):
        return known
    ceiling = max(_HUB_SHARE * len(ages), np.quantile(counts[known], 0.9, method="higher"))
    known = known[counts[known] <= ceiling]
    activity = (_decay(ages, 1) @ mentions)[known]
    return np.sort(known[np.argsort(-activity, kind="stable")[:most]])


def _decay(ages: Array, half_life: float) -> Array:
    # The floor keeps an old link from vanishing into rounding.
    return np.asarray(np.exp2(-np.minimum((ages - ages.min()) / half_life, 30)), np.float32)


def _log_share(mentions: Sparse, ages: Array, half_life: float) -> Array:
    weights = _decay(ages, half_life)
    return np.asarray(np.log((weights @ mentions + 0.3) / weights.sum()))


def _without_diagonal(matrix: Sparse) -> Sparse:
    matrix = sparse.csr_array(matrix)
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    return matrix


@dataclass(frozen=True)
class _TextBranch:
    vectors: Array  # a unit row for each concept, from its latest sentences
    likely: Sparse  # recent papers by concepts: the share of like papers that name the concept


def _text_branch(prose: Prose, mentions: Sparse, concepts: Array, recent: range) -> _TextBranch:
    """Every statistic comes from the recent papers, and no sentence from a later one."""
    bounds = prose.first_sentence[recent.start : recent.stop + 1]
    owners = np.repeat(np.arange(len(recent)), np.diff(bounds))
    sentences = np.arange(bounds[0], bounds[-1])
    counts = incidence(owners, sentences, (len(recent), prose.words.shape[0])) @ prose.words
    frequency = document_frequency(counts)
    terms = np.flatnonzero(frequency >= min(3, frequency.max()))
    term_weights = idf(counts)[terms]
    papers = weighted(counts[:, terms], term_weights)
    dimensions = min(_DIMENSIONS, max(2, len(recent) // 8), *papers.shape)
    axes = _principal_axes(papers, dimensions)
    latest = _latest_sentences(prose.mentions[: bounds[-1]][:, concepts], prose.words.shape[0])
    vectors = weighted((latest @ prose.words)[:, terms], term_weights) @ axes
    like = _nearest(_normalised(papers @ axes))
    return _TextBranch(_normalised(vectors - vectors.mean(axis=0)), like @ mentions)


def _principal_axes(rows: Sparse, count: int) -> Array:
    """The leading right singular vectors, by the randomised SVD of Halko et al. (2011)."""
    sample = np.random.RandomState(0).normal(size=(rows.shape[0], count + _OVERSAMPLING))
    span = rows.T @ sample.astype(np.float32)
    for _ in range(_POWER_ITERATIONS):
        span = rows.T @ (rows @ span)
    basis = linalg.qr(span, mode="economic")[0]
    rotation = linalg.svd((rows @ basis).T, full_matrices=False)[0]
    return np.asarray(basis @ rotation[:, :count])


def _normalised(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6))


def _latest_sentences(mentions: Sparse, sentences: int) -> Sparse:
    by_concept = mentions.T.tocsr()
    owners = np.repeat(np.arange(by_concept.shape[0]), np.diff(by_concept.indptr))
    late = by_concept.indptr[owners + 1] - np.arange(len(owners)) <= _SENTENCES
    return incidence(owners[late], by_concept.indices[late], (by_concept.shape[0], sentences))


def _nearest(vectors: Array) -> Sparse:
    """Each row's nearest rows, with weights that sum to one."""
    size = len(vectors)
    k = min(_NEIGHBOURS, max(1, size // 10))
    columns = np.concatenate(
        [
            np.argpartition(vectors[at : at + _BLOCK] @ vectors.T, -k, axis=1)[:, -k:].copy()
            for at in range(0, size, _BLOCK)
        ]
    )
    return incidence(np.repeat(np.arange(size), k), columns.ravel(), (size, size)) / np.float32(k)
