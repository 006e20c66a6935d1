"""Fitting the forecaster to a set of papers. A pure function of them, so it cannot look ahead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from dateutil.relativedelta import relativedelta

from ckm_desktop.core.forecast import LEAST_POSITIVES, Concept, Method
from ckm_desktop.forecast.graph import Graph, Prose
from ckm_desktop.forecast.logistic import Calibration, calibrate, fit_logistic, roc_auc
from ckm_desktop.forecast.relations import (
    RelationExamples,
    RelationModel,
    RelationSignals,
    fit_relations,
    stated_between,
)
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.signals import (
    PATH_COLUMNS,
    POPULARITY,
    PRIOR,
    SIGNALS,
    Signals,
    best_pairs,
)
from ckm_desktop.forecast.snapshot import Snapshot, facts_among, take_snapshot

DAYS_A_MONTH = 365.25 / 12
_ORIGINS = 4
_LEAST_SHARE = 0.1  # of the papers; a smaller past is too unlike the present to teach anything
_PERSISTENCE = 0.55  # of growth, from one horizon to the next
_FEW = 10  # papers, whose rise or fall is no trend
_NEGATIVES = 80_000
_UNTYPED = 8_000  # links with no stated relation, kept beside all that have one

POPULARITY_ALONE = np.array([name == POPULARITY for name in SIGNALS], np.float32)
_TRUST = 30
# Pairs share concepts, so thousands of them are not as many independent examples.
_MOST_EVIDENCE = 1_000


@dataclass(frozen=True)
class Origin:
    """A sample of the pairs that were unlinked on a past day, and what became of them."""

    values: Array
    labels: Array
    counts: Array  # how many pairs each stands for
    new_links: RelationExamples
    old_links: RelationExamples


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
    months = months or choose_horizon(graph)
    return fit_from(graph, prose, months, list(past_origins(graph, prose, months)))


def fit_from(graph: Graph, prose: Prose, months: int, origins: list[Origin]) -> Forecaster | None:
    snapshot = take_snapshot(graph, prose, graph.last_day, months * DAYS_A_MONTH)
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
    volume = expected_volume(graph, months)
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


def past_origins(graph: Graph, prose: Prose, months: int) -> Iterator[Origin]:
    """The latest first. Their horizons do not overlap."""
    random = np.random.default_rng(0)
    for n in range(_ORIGINS):
        day, end = (months_before(graph.last_day, months * k) for k in (n + 1, n))
        start, stop = graph.papers_through(day), graph.papers_through(end)
        if start < _LEAST_SHARE * len(graph.days) or start == stop:
            return
        snapshot = take_snapshot(graph, prose, day, months * DAYS_A_MONTH)
        if snapshot is None:
            return
        yield _origin(graph, snapshot, stop, random)


def choose_horizon(graph: Graph) -> int:
    """Twelve months, or thirty-six for a field that has published slowly for long."""

    def last(months: int) -> int:
        return len(graph.days) - graph.papers_through(months_before(graph.last_day, months))

    return 36 if last(12) < min(500, 0.15 * last(120)) and last(72) < len(graph.days) else 12


def expected_volume(graph: Graph, months: int) -> float:
    """The papers to come: the last horizon's, grown by a damped share of their latest growth.

    That is the last half's over the same season a horizon earlier, as conferences come yearly.
    """
    half = (months + 1) // 2
    days = [months_before(graph.last_day, back) for back in (0, half, months, months + half)]
    now, midway, before, earlier = map(graph.papers_through, days)
    covered = (days[2] - max(days[3], graph.days[0] - 1)) / (days[2] - days[3] or 1)
    growth = ((now - midway) * covered + _FEW) / (before - earlier + _FEW) if before else 1
    return float(max(1, now - before) * np.clip(growth**_PERSISTENCE, 0.7, 2))


def months_before(day: int, months: int) -> int:
    """A month's last day goes to a last day, where papers without an exact date lie."""
    following = date.fromordinal(day + 1)
    if (following.year - 1) * 12 + following.month <= months + 1:
        return 0
    return (following - relativedelta(months=months)).toordinal() - 1


def _origin(graph: Graph, snapshot: Snapshot, stop: int, random: np.random.Generator) -> Origin:
    later = graph.mentions[snapshot.papers : stop][:, snapshot.concepts]
    linked = (later.T @ later).astype(bool).toarray()
    signals = Signals(snapshot, stop - snapshot.papers)
    first, second = np.nonzero(np.triu(snapshot.dense_links == 0, 1))
    labels = linked[first, second]
    # Popular pairs are the hard negatives and fill the top of the list, so keep more of them.
    appeal = np.exp(signals.popularity(first, second))
    chance = np.minimum(1, _NEGATIVES * (0.8 * appeal / appeal.sum() + 0.2 / max(1, len(first))))
    chance[labels] = 1
    kept = random.random(len(first)) < chance

    relations = RelationSignals(snapshot)
    facts = facts_among(graph, snapshot.concepts, snapshot.papers, stop)

    def examples(first: Array, second: Array) -> RelationExamples:
        stated = stated_between(facts, first, second)
        chance = np.where(stated.any(axis=1), 1, min(1, _UNTYPED / max(1, len(first))))
        some = random.random(len(first)) < chance
        pair = first[some], second[some]
        return RelationExamples(
            relations.of(*pair), stated[some], ~relations.stated(*pair), 1 / chance[some]
        )

    return Origin(
        signals.of(first[kept], second[kept]),
        labels[kept],
        1 / chance[kept],
        examples(first[labels], second[labels]),
        examples(*np.nonzero(np.triu(snapshot.dense_links))),
    )


def _calibration(origins: list[Origin], weights: Array) -> Calibration:
    """On every origin: one alone passes its year's few rising concepts off as the rule."""
    parts = [(origin.values @ weights, origin.labels, origin.counts) for origin in origins]
    return calibrate(*map(np.concatenate, zip(*parts, strict=True)))


def _popularity_wins(origins: list[Origin]) -> bool:
    """Whether, on the latest origin, it clearly beats a model trained on the older ones."""
    latest, *older = origins

    def skill(weights: Array) -> float:
        return roc_auc(latest.values @ weights, latest.labels, latest.counts)

    noise = 0.5 / np.sqrt(latest.labels.sum())
    return bool(skill(POPULARITY_ALONE) > skill(train(older) if older else PRIOR) + noise)
