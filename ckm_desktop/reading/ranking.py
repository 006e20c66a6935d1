"""Ranks papers for a topic."""

from collections.abc import Iterable
from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.reading import Ranked
from ckm_desktop.domain.topic import Topic
from ckm_desktop.workspace import Workspace

__all__ = ["Ranked", "rank_papers"]


def rank_papers(
    workspace: Workspace, topic: Topic, papers: Iterable[Paper], as_of: date, job: Job
) -> list[Ranked]:
    from ckm_desktop.retrieval.words import word_similarity

    pool = [paper for paper in papers if paper.published <= as_of]
    scores = workspace.compute.run(job, word_similarity, [topic.name], [p.text for p in pool])[0]
    ranked = [Ranked(p, float(s), "Matches the topic", True) for p, s in zip(pool, scores, strict=True)]
    return sorted(ranked, key=lambda item: (-item.score, item.paper.id))
