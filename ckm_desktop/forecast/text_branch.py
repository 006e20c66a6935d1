"""What the papers' words say about two concepts, whatever the links between concepts are."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ckm_desktop.forecast.graph import Prose, Sparse, incidence
from ckm_desktop.forecast.scan import Array

_DIMENSIONS = 128
_SENTENCES = 20
_NEIGHBOURS = 30
_BLOCK = 1_000


@dataclass(frozen=True)
class TextView:
    vectors: Array  # a unit row for each concept, from its latest sentences
    likely: Sparse  # recent papers by concepts: the share of like papers that name the concept


def view_text(prose: Prose, mentions: Sparse, concepts: Array, recent: range) -> TextView:
    """Every statistic comes from the recent papers, and no sentence from a later one."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    bounds = prose.first_sentence[recent.start : recent.stop + 1]
    owners = np.repeat(np.arange(len(recent)), np.diff(bounds))
    sentences = np.arange(bounds[0], bounds[-1])
    counts = incidence(owners, sentences, (len(recent), prose.words.shape[0])) @ prose.words
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    terms = np.flatnonzero(holders >= min(3, holders.max()))
    rarity = np.log1p(len(recent) / holders[terms]).astype(np.float32)

    def weighted(counts: Sparse) -> Sparse:
        return normalize(sparse.csr_array(counts[:, terms].log1p() * rarity))

    papers = weighted(counts)
    dimensions = min(_DIMENSIONS, max(2, len(recent) // 8), *papers.shape)
    axes = randomized_svd(papers, dimensions, n_iter=2, random_state=0)[2].T
    latest = _latest_sentences(prose.mentions[: bounds[-1]][:, concepts], prose.words.shape[0])
    vectors = weighted(latest @ prose.words) @ axes
    like = _nearest(normalize(papers @ axes))
    return TextView(normalize(vectors - vectors.mean(axis=0)), like @ mentions)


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
