"""The public papers, in first versions only, since a revision may postdate a cutoff."""

import json
import lzma
from datetime import date
from functools import cache

from ckm_desktop.core.paper import Paper
from tests.support.shared import SHARED


def _records(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


@cache
def arxiv():
    return [
        Paper(
            row["id"],
            row["title"],
            row["abstract"],
            date.fromisoformat(row["published"]),
            categories=tuple(row["categories"].split()),
        )
        for path in sorted((SHARED / "corpus").glob("*.jsonl.xz"))
        for row in _records(path)
        if row["text_version"] == 1
    ]


def field(name):
    """An arXiv category, or VIS."""
    if name != "VIS":
        return [paper for paper in arxiv() if name in paper.categories]
    return [
        Paper(row["doi"], row["title"], row["abstract"] or "", date(row["year"], 12, 31))
        for row in _records(SHARED / "benchmarks" / "lineages" / "vis-papers.jsonl.xz")
    ]
