"""Pairs of a topic's papers that a later paper is likely to build on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.reading import Vote
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.forecast.stored_papers import StoredPapers
from ckm_desktop.workspace import Workspace

MOST_PAPERS = 1_500

Parents = tuple[Paper, Paper]


@dataclass(frozen=True, slots=True)
class Pair:
    papers: Parents  # the earlier first
    subjects: tuple[str, ...] = ()  # phrases that both use

    @property
    def ids(self) -> tuple[str, str]:
        return self.papers[0].id, self.papers[1].id

    @property
    def reason(self) -> str:
        """Why a suggested pair was suggested."""
        subjects = " and ".join(f"“{phrase}”" for phrase in self.subjects)
        opening = f"Both are about {subjects}" if subjects else "They have the same neighbours"
        return f"{opening}, and neither abstract names the other's method."


def oldest_first(papers: Sequence[Paper]) -> list[Paper]:
    return sorted(papers, key=lambda paper: (paper.published, paper.id))


def in_order(first: Paper, second: Paper) -> Parents:
    earlier, later = oldest_first([first, second])
    return earlier, later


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
    wanted = {paper.id for paper in around}
    pool = list(wanted.union(_latest_ids(workspace, topic, as_of)))
    papers = StoredPapers(workspace.notebook.database.path, pool, as_of)
    return workspace.compute.run(job, _suggest, papers, wanted, limit)


def partners(workspace: Workspace, topic: Topic, paper: Paper, limit: int, job: Job) -> list[Paper]:
    pairs = suggest_pairs(workspace, topic, workspace.today(), job, limit, [paper])
    return [other for pair in pairs for other in pair.papers if other.id != paper.id]


def latest(workspace: Workspace, topic: Topic, as_of: date) -> list[Paper]:
    """The papers that suggestions are drawn from, oldest first."""
    return workspace.notebook.papers.many(_latest_ids(workspace, topic, as_of))


def pool_version(workspace: Workspace, topic: Topic) -> int:
    """Changes when today's suggestions may have."""
    return hash(frozenset(_kept_ids(workspace, topic, workspace.today())))


def _latest_ids(workspace: Workspace, topic: Topic, as_of: date) -> list[str]:
    return workspace.notebook.forecasts.oldest_first(_kept_ids(workspace, topic, as_of))[
        -MOST_PAPERS:
    ]


def _kept_ids(workspace: Workspace, topic: Topic, as_of: date) -> set[str]:
    reading = workspace.notebook.reading
    dismissed = {key for key, vote in reading.votes(topic.id).items() if vote is Vote.DISMISSED}
    return reading.gathered_ids(topic.id, Span(date.min, as_of)) - dismissed


def _suggest(papers: StoredPapers, wanted: set[str], limit: int) -> list[Pair]:
    from ckm_desktop.insight.pairing import best_pairs
    from ckm_desktop.insight.subjects import shared_subjects

    found = best_pairs(list(papers), wanted, limit)
    return [Pair(parents, tuple(shared_subjects(*parents, 2))) for parents in found]
