"""Fitting the forecaster to a set of papers. A pure function of them, so it cannot look ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ckm_desktop.domain.concept import Concept
from ckm_desktop.domain.forecast import LEAST_POSITIVES, Method
from ckm_desktop.forecast import history
from ckm_desktop.forecast.graph import Graph, Prose
from ckm_desktop.forecast.history import Origin
from ckm_desktop.forecast.listing import best_pairs
from ckm_desktop.forecast.logistic import Calibration, calibrate, fit_logistic
from ckm_desktop.forecast.relations import RelationModel, RelationSignals, fit_relations
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.signals import PATH_COLUMNS, POPULARITY, PRIOR, SIGNALS, Signals
from ckm_desktop.forecast.snapshot import Snapshot, take_snapshot

POPULARITY_ALONE = np.array([name == POPULARITY for name in SIGNALS], np.float32)
_TRUST = 30
# Pairs share concepts, so thousands of them are not as many independent examples.
_MOST_EVIDENCE = 1_000


@dataclass(frozen=True)
class Calibrated:
    """What only a library with a history has."""

    link: Calibration
    popularity: Calibration
    new_links: RelationModel  # given that the pair becomes linked
    old_links: RelationModel


@dataclass(frozen=True)
class Forecaster:
    graph: Graph
    snapshot: Snapshot
    months: int
    volume: float
    method: Method
    positives: int  # links that formed in the last horizon
    weights: Array
    calibrated: Calibrated | None
    best: Array  # of SCORED

    @cached_property
    def concepts(self) -> list[Concept]:
        """By row of the snapshot."""
        return [self.graph.vocabulary.concepts[number] for number in self.snapshot.concepts]

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.snapshot, self.volume)

    @cached_property
    def relation_signals(self) -> RelationSignals:
        return RelationSignals(self.snapshot)

    def papers_naming(self, first: Array, second: Array) -> Array:
        """For each pair of rows, how many papers name both."""
        mentions = self.graph.mentions[:, self.snapshot.concepts]
        rows, row = np.unique(first, return_inverse=True)
        return np.asarray((mentions[:, rows].T @ mentions).toarray()[row, second], int)


def fit(graph: Graph, prose: Prose, months: int | None = None) -> Forecaster | None:
    """None if the papers share fewer than two concepts."""
    if not len(graph.days):
        return None
    months = months or history.choose_horizon(graph)
    return fit_from(graph, prose, months, list(history.past_origins(graph, prose, months)))


def fit_from(graph: Graph, prose: Prose, months: int, origins: list[Origin]) -> Forecaster | None:
    snapshot = take_snapshot(graph, prose, graph.last_day, months * history.DAYS_A_MONTH)
    if snapshot is None:
        return None
    positives = int(origins[0].labels.sum()) if origins else 0
    method, weights, calibrated = Method.UNTRAINED, PRIOR, None
    if positives >= LEAST_POSITIVES and not origins[0].labels.all():
        origins = [origin for origin in origins if origin.labels.any()]
        method = Method.POPULARITY if _popularity_wins(origins) else Method.TRAINED
        weights = POPULARITY_ALONE if method is Method.POPULARITY else train(origins)
        calibrated = Calibrated(
            _calibration(origins, weights),
            _calibration(origins, POPULARITY_ALONE),
            fit_relations([origin.new_links for origin in origins]),
            fit_relations([origin.old_links for origin in origins]),
        )
    volume = history.expected_volume(graph, months)
    best = best_pairs(Signals(snapshot, volume), weights)
    return Forecaster(graph, snapshot, months, volume, method, positives, weights, calibrated, best)


def train(origins: Sequence[Origin], columns: Array | None = None) -> Array:
    """The signals' weights. Those outside `columns`, a mask, stay at zero."""
    used = np.ones(len(SIGNALS), bool) if columns is None else columns
    values = np.concatenate([origin.values for origin in origins]) * used
    labels = np.concatenate([origin.labels for origin in origins])
    counts = np.concatenate(
        [o.counts * min(1, _MOST_EVIDENCE / max(1, o.labels.sum())) for o in origins]
    )
    rising = np.array(PATH_COLUMNS)  # so that removing a path can never raise a score
    return fit_logistic(values, labels, counts, PRIOR * used, trust=_TRUST, rising=rising).weights


def _calibration(origins: list[Origin], weights: Array) -> Calibration:
    """On every origin: one alone passes its year's few rising concepts off as the rule."""
    parts = [(origin.values @ weights, origin.labels, origin.counts) for origin in origins]
    return calibrate(*map(np.concatenate, zip(*parts, strict=True)))


def _popularity_wins(origins: list[Origin]) -> bool:
    """Whether, on the latest origin, it clearly beats a model trained on the older ones."""
    from sklearn.metrics import roc_auc_score

    latest, *older = origins

    def skill(weights: Array) -> float:
        scores = latest.values @ weights
        return float(roc_auc_score(latest.labels, scores, sample_weight=latest.counts))

    noise = 0.5 / np.sqrt(latest.labels.sum())
    return bool(skill(POPULARITY_ALONE) > skill(train(older) if older else PRIOR) + noise)
