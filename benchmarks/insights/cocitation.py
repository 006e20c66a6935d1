"""How often a suggested pair is cited together later, against nearest-neighbour pairs.

The notebook holds every paper, the later ones too; only `as_of` keeps them out.
"""

from datetime import date
from itertools import combinations
from statistics import fmean

import numpy as np

from benchmarks.insights.lineages import vis
from benchmarks.thresholds import at_least
from ckm_desktop.core.job import Job
from ckm_desktop.hypotheses.pairs import latest, paper_similarity, suggest_pairs
from tests.support.builders import add_topic

CUTOFFS = (2000, 2005, 2008, 2011, 2014, 2017, 2020)
FIELDS = ("rendering", "surface", "network", "user study", "time")
HORIZON = 3  # years
SUGGESTIONS, IN_A_FIELD = 100, 20
SMALLEST_FIELD = 80
LEAST_RATIO = 2  # to the better of the two nearest-neighbour baselines
COLUMNS = ("suggested", "first 30", "by words", "by MiniLM", "closest", "newest", "random")


def report(workspace, cutoffs, fields):
    workspace.vectors.ensure(Job())
    print(f"Share of pairs cited together within {HORIZON} years")
    print(f"{'':24}", *(f"{name:>10}" for name in (*COLUMNS, "ratio")))
    whole = [measure(workspace, "", year, SUGGESTIONS) for year in cutoffs]
    for year, row in zip(cutoffs, whole, strict=True):
        _print(f"VIS, {year}", [row])
    ratio = _print("mean", whole)
    fresh = [measure(workspace, "", year, SUGGESTIONS, new_only=True) for year in cutoffs]
    _print("never cited together yet", fresh)
    for word in fields:
        rows = (measure(workspace, word, year, IN_A_FIELD) for year in cutoffs)
        _print(f"“{word}”, mean", rows)
    return at_least("Suggested pairs cited together, times the baseline", ratio, LEAST_RATIO)


def cited_together(first_year, last_year):
    return {
        frozenset(pair)
        for paper, cited in vis().items()
        if first_year <= paper.published.year <= last_year
        for pair in combinations(cited, 2)
    }


def measure(workspace, word, year, limit, *, new_only=False):
    notebook, cutoff, name = workspace.notebook, date(year, 12, 31), f"VIS {word}"
    papers = [paper for paper in vis() if word in paper.text.lower()]
    topic = notebook.topics.find(name) or add_topic(notebook, name.strip(), papers)
    pool = latest(workspace, topic, cutoff)
    if len(pool) < SMALLEST_FIELD:
        return None
    later = cited_together(year + 1, year + HORIZON)
    known = cited_together(0, year) if new_only else set()

    def share(pairs):
        ids = {frozenset(paper.doi for paper in pair) for pair in pairs} - known
        return fmean(pair in later for pair in ids)

    suggested = [pair.papers for pair in suggest_pairs(workspace, topic, cutoff, Job(), limit)]
    by_words = _neighbours(pool, paper_similarity(pool))
    vectors = workspace.vectors.of_papers(pool, Job())
    newest = [pair for pair in by_words if pair[1].published == pool[-1].published]
    drawn = np.random.default_rng(0).integers(len(pool), size=(20_000, 2))
    return (
        share(suggested),
        share(suggested[:30]),
        share(by_words),
        np.nan if vectors is None else share(_neighbours(pool, vectors @ vectors.T)),
        share(by_words[:limit]),
        share(newest),
        share((pool[a], pool[b]) for a, b in drawn),
    )


def _neighbours(pool, likeness):
    """Each paper with its nearest, the closest pairs first."""
    np.fill_diagonal(likeness, -1)
    pairs = {tuple(sorted(pair)) for pair in enumerate(likeness.argmax(axis=1).tolist())}
    return [(pool[a], pool[b]) for a, b in sorted(pairs, key=lambda pair: -likeness[pair])]


def _print(name, rows):
    """Print the rows' means, and return their ratio to the better baseline."""
    rows = [row for row in rows if row]
    if not rows:
        return np.nan
    means = np.mean(rows, axis=0)
    ratio = means[0] / np.nanmax(means[2:4])
    print(f"{name:24}", *(f"{value:10.1%}" for value in means), f"{ratio:10.2f}", flush=True)
    return ratio
