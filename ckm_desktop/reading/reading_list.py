"""Each topic's ranked list, and the few papers in it that count as unread."""

from datetime import date, timedelta

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.reading import Listed
from ckm_desktop.domain.topic import Topic
from ckm_desktop.reading.ranking import rank_papers
from ckm_desktop.workspace import Workspace


def refresh(workspace: Workspace, topic: Topic, job: Job) -> None:
    papers = workspace.notebook.papers.of_topic(topic.id)
    ranked = rank_papers(workspace, topic, papers, date.max, job)
    newest = max((paper.published for paper in papers), default=date.max)
    recent = [r.paper.id for r in ranked if newest - r.paper.published < timedelta(days=14)]
    workspace.notebook.reading.store_list(topic.id, ranked, set(recent[:20]))
    job.committed()


def best_unread(workspace: Workspace, limit: int) -> list[Listed]:
    return workspace.notebook.reading.best_unread(limit)


def unread_counts(workspace: Workspace) -> dict[int, int]:
    """Topics with nothing unread are left out."""
    return workspace.notebook.reading.unread_counts()
