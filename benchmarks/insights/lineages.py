"""Two parents, the child that built on them, and the papers to tell that child from."""

import json
import lzma
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import combinations

import numpy as np

from ckm_desktop.core.paper import Paper
from ckm_desktop.evaluation.judges import target_of
from ckm_desktop.hypotheses.pairs import in_order
from ckm_desktop.text.weighting import tfidf
from tests.support.shared import SHARED

FOLDER = SHARED / "benchmarks" / "lineages"
FIRST_TEST_YEAR = 2021
DISTRACTORS = 99
_INFERRED_REFERENCES = 10


@dataclass(frozen=True)
class Lineage:
    parents: tuple[Paper, Paper]
    year: int
    target: str
    distractors: tuple[str, ...]
    unseen: bool = False  # neither parent has a child from before the test years


def records(name):
    with (lzma.open if name.endswith(".xz") else open)(FOLDER / name, "rt", encoding="utf-8") as f:
        return [json.loads(line) for line in f]


@cache
def vis():
    """Each paper that has an abstract, oldest first, with the DOIs that it cites."""
    return {
        Paper(
            f"doi:{row['doi']}",
            row["title"],
            row["abstract"],
            date(row["year"], 12, 31),
            doi=row["doi"],
            precision="year",
        ): row["refs"]
        for row in sorted(records("vis-papers.jsonl.xz"), key=lambda row: row["year"])
        if row["abstract"]
    }


def vis_lineages(limit, *, inferred=False):
    """With `inferred`, a child's nearest earlier papers stand in for those that it cites."""
    papers = list(vis())
    years = np.array([paper.published.year for paper in papers])
    place = {paper.doi: at for at, paper in enumerate(papers)}
    rows = tfidf([paper.text for paper in papers])
    likeness = (rows @ rows.T).toarray()
    children = {}
    for child, paper in enumerate(papers):
        earlier = years < years[child]
        if inferred:
            cited = np.argsort(-likeness[child] * earlier)[:_INFERRED_REFERENCES].tolist()
        else:
            cited = [place[doi] for doi in vis()[paper] if doi in place]
        if len(cited := sorted(at for at in set(cited) if earlier[at])) >= 2:
            children.setdefault(_best_cover(rows, child, cited), child)
    seen = {at for pair, child in children.items() if years[child] < FIRST_TEST_YEAR for at in pair}
    tested = [(pair, child) for pair, child in children.items() if years[child] >= FIRST_TEST_YEAR]
    lineages = []
    for drawn in np.random.default_rng(0).permutation(len(tested))[:limit]:
        pair, child = tested[drawn]
        same_period = abs(years - years[child]) <= 1
        same_period[[child, *pair]] = False
        others = np.argsort(-likeness[child] * same_period)[:DISTRACTORS]
        lineages.append(
            Lineage(
                in_order(*(papers[at] for at in pair)),
                int(years[child]),
                target_of(papers[child]),
                tuple(target_of(papers[at]) for at in others),
                unseen=seen.isdisjoint(pair),
            )
        )
    return lineages


def chemistry_lineages(limit):
    """The first two parents of each, and the other 50 hypotheses as distractors."""
    rows = records("chemistry-lineages.jsonl")
    return [
        Lineage(
            tuple(
                Paper(f"local:{row['id']}-{n}", one["title"], one["abstract"], date(2000, 1, 1))
                for n, one in enumerate(row["parents"][:2])
            ),
            int(row["date"][:4]),
            row["hypothesis"],
            tuple(other["hypothesis"] for other in rows if other is not row),
        )
        for row in rows
        if len(row["parents"]) > 1
    ][:limit]


def _best_cover(rows, child, cited):
    """The two papers that between them use most of the child's terms, by weight."""
    own = rows[[child]]
    uses = dict(zip(cited, rows[cited][:, own.indices].toarray() > 0, strict=True))
    return max(combinations(cited, 2), key=lambda pair: own.data @ (uses[pair[0]] | uses[pair[1]]))
