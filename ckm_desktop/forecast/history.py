"""Earlier days from which a whole horizon has since passed: what there is to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
from dateutil.relativedelta import relativedelta

from ckm_desktop.forecast.graph import Graph, Prose
from ckm_desktop.forecast.relations import Examples, RelationSignals, stated_between
from ckm_desktop.forecast.scan import Array
from ckm_desktop.forecast.signals import Signals
from ckm_desktop.forecast.snapshot import Snapshot, facts_among, take_snapshot

DAYS_A_MONTH = 365.25 / 12
_ORIGINS = 4
_LEAST_SHARE = 0.1  # of the papers; a smaller past is too unlike the present to teach anything
_PERSISTENCE = 0.55  # of growth, from one horizon to the next
_FEW = 10  # papers, whose rise or fall is no trend
_NEGATIVES = 80_000
_UNTYPED = 8_000  # links with no stated relation, kept beside all that have one


@dataclass(frozen=True)
class Origin:
    """A sample of the pairs that were unlinked on a past day, and what became of them."""

    values: Array
    labels: Array
    counts: Array  # how many pairs each stands for
    new_links: Examples
    old_links: Examples


def months_before(day: int, months: int) -> int:
    """A month's last day goes to a last day, where papers without an exact date lie."""
    following = date.fromordinal(day + 1)
    if (following.year - 1) * 12 + following.month <= months + 1:
        return 0
    return (following - relativedelta(months=months)).toordinal() - 1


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

    def examples(first: Array, second: Array) -> Examples:
        stated = stated_between(facts, first, second)
        chance = np.where(stated.any(axis=1), 1, min(1, _UNTYPED / max(1, len(first))))
        some = random.random(len(first)) < chance
        pair = first[some], second[some]
        return Examples(
            relations.of(*pair), stated[some], ~relations.stated(*pair), 1 / chance[some]
        )

    return Origin(
        signals.of(first[kept], second[kept]),
        labels[kept],
        1 / chance[kept],
        examples(first[labels], second[labels]),
        examples(*np.nonzero(np.triu(snapshot.dense_links))),
    )
