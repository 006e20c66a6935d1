"""Pairs of a topic's papers that a later paper is likely to build on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.workspace import Workspace

MOST_PAPERS = 1_500


@dataclass(frozen=True, slots=True)
class Pair:
    papers: tuple[Paper, Paper]  # the earlier first
    reason: str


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
    latest = workspace.notebook.papers.of_topic(topic.id, Span(date.min, as_of))[-MOST_PAPERS:]
    pool = {p.id: p for p in (*latest, *around) if p.published <= as_of}
    papers = sorted(pool.values(), key=lambda paper: (paper.published, paper.id))
    return workspace.compute.run(job, _suggest, papers, {paper.id for paper in around}, limit)


def _suggest(papers: Sequence[Paper], wanted: set[str], limit: int) -> list[Pair]:
    from ckm_desktop.insight.pairing import best_pairs

    return [Pair(*found) for found in best_pairs(papers, wanted, limit)]
