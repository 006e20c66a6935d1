"""By which relation two concepts will be linked, and which of them is its subject."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ckm_desktop.core.forecast import TYPED_RELATIONS, Relation
from ckm_desktop.forecast.logistic import Logistic, fit_logistic
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.snapshot import Snapshot

_LEAST_POSITIVES = 5
_HABIT = 0.1  # of the papers that name a concept
_LIKE_CONCEPTS = 15
_BORROWED_PAPERS = 5  # how many of its own papers a concept's neighbours in meaning are worth
# This relation's roles, all relations' roles, analogies, past facts, cosine, link, popularity.
_PRIOR = np.array([0.8, 0, 0, 0, 0, 0, 0], np.float32)


def suggested_by_roles(snapshot: Snapshot, first: int, second: int) -> tuple[int, Relation, int]:
    """Without a model: a relation of which one is often the subject and the other the object."""
    one, other = (snapshot.roles[row] / snapshot.counts[row] for row in (first, second))
    support = np.stack([np.minimum(one[:, 0], other[:, 1]), np.minimum(other[:, 0], one[:, 1])])
    backwards, relation = np.unravel_index(support.argmax(), support.shape)
    if support.max() < _HABIT:
        return first, Relation.CO_MENTIONED, second
    subject, target = (second, first) if backwards else (first, second)
    return subject, TYPED_RELATIONS[relation], target


class RelationSignals:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        roles, counts = snapshot.roles, snapshot.counts[:, None, None]
        cosines = snapshot.vectors @ snapshot.vectors.T
        k = min(_LIKE_CONCEPTS, snapshot.size)
        self._like = np.argpartition(cosines, -k, axis=1)[:, -k:].copy()
        overall = (roles.sum(axis=0) + 0.5) / counts.sum()
        borrowed = (roles[self._like].sum(axis=1) + 200 * overall) / (
            counts[self._like].sum(axis=1) + 200
        )
        # How often a paper that names the concept gives it each role.
        self._rates = (roles + _BORROWED_PAPERS * borrowed) / (counts + _BORROWED_PAPERS)

    def forwards(self, first: Array, second: Array) -> Array:
        """Pairs by relations: the chance that `first` is the subject."""
        ahead, back = self._both_ways(first, second)
        return np.asarray(ahead / (ahead + back))

    def of(self, first: Array, second: Array) -> Array:
        """Pairs by relations by signals."""
        snapshot = self._snapshot
        roles = np.add(*self._both_ways(first, second))
        link = snapshot.dense_links[first, second]
        strength = link * np.sqrt(snapshot.weight[first] * snapshot.weight[second])
        # A linked pair's latest sentences may name each other, so they are not compared.
        cosine = np.einsum("ij,ij->i", snapshot.vectors[first], snapshot.vectors[second])
        stated = self.stated(first, second)
        columns = [
            np.log(roles),
            np.log(roles.sum(axis=1, keepdims=True)),
            np.log1p(self._analogies(first, second) + self._analogies(second, first)),
            stated.any(axis=1, keepdims=True),
            (cosine * (link == 0))[:, None],
            np.log1p(strength)[:, None],
            (snapshot.share[first] + snapshot.share[second])[:, None],
        ]
        return np.stack(np.broadcast_arrays(*columns), axis=2).astype(np.float32)

    def stated(self, first: Array, second: Array) -> Array:
        return stated_between(self._snapshot.facts, first, second)

    def _both_ways(self, first: Array, second: Array) -> tuple[Array, Array]:
        one, other = self._rates[first], self._rates[second]
        return one[:, :, 0] * other[:, :, 1], other[:, :, 0] * one[:, :, 1]

    def _analogies(self, first: Array, second: Array) -> Array:
        """How many concepts like `second` already stand in each relation to `first`."""
        like = self._like[second]
        stated = self.stated(np.repeat(first, like.shape[1]), like.ravel())
        return np.asarray(stated.reshape(*like.shape, len(TYPED_RELATIONS)).sum(axis=1))


def stated_between(facts: Array, first: Array, second: Array) -> Array:
    """Pairs by relations: whether one of the facts joins the pair, either way round."""

    def code(one: Array, other: Array) -> Array:
        return np.asarray(np.minimum(one, other).astype(np.int64) << 32 | np.maximum(one, other))

    codes, row = np.unique(code(facts["subject"], facts["object"]), return_inverse=True)
    table = np.zeros((len(codes) + 1, len(TYPED_RELATIONS)), bool)
    table[row, facts["relation"]] = True
    wanted = code(first, second)
    slots = np.searchsorted(codes, wanted)
    return np.asarray(table[np.where(np.r_[codes, -1][slots] == wanted, slots, -1)])


@dataclass(frozen=True)
class RelationExamples:
    values: Array  # as `RelationSignals.of` gives them
    labels: Array  # pairs by relations: first stated within the horizon
    open: Array  # pairs by relations: not stated before
    counts: Array  # how many pairs each stands for


@dataclass(frozen=True)
class RelationModel:
    """A logistic model for each relation. One stated too rarely to learn has probability zero."""

    weights: Array
    biases: Array
    thresholds: Array  # where F1 peaked in training

    def probabilities(self, values: Array) -> Array:
        models = map(Logistic, self.weights, self.biases)
        return np.column_stack([model.probability(values[:, r]) for r, model in enumerate(models)])


def fit_relations(examples: Sequence[RelationExamples]) -> RelationModel:
    count = len(TYPED_RELATIONS)
    weights, biases = np.zeros((count, len(_PRIOR)), np.float32), np.full(count, -np.inf)
    thresholds = np.ones(count)
    for r in range(count):
        values = np.concatenate([batch.values[batch.open[:, r], r] for batch in examples])
        labels = np.concatenate([batch.labels[batch.open[:, r], r] for batch in examples])
        counts = np.concatenate([batch.counts[batch.open[:, r]] for batch in examples])
        if labels.sum() >= _LEAST_POSITIVES:
            model = fit_logistic(values, labels, counts, _PRIOR, trust=10)
            weights[r], biases[r] = model.weights, model.bias
            thresholds[r] = _best_threshold(model.probability(values), labels, counts)
    return RelationModel(weights, biases, thresholds)


def _best_threshold(scores: Array, labels: Array, counts: Array) -> float:
    order = np.argsort(-scores, kind="stable")
    f1 = 2 * np.cumsum(labels[order]) / (np.cumsum(counts[order]) + labels.sum())
    f1[: labels.sum() // 2] = 0  # a peak among so few is luck
    return float(scores[order[f1.argmax()]])
