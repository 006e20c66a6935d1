"""What follows from a vote on a paper."""

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.files import sync_files
from ckm_desktop.reading.reading_list import refresh
from ckm_desktop.workspace import Workspace


def follow_votes(workspace: Workspace, topic: Topic, job: Job) -> None:
    """Rewrite the knowledge files, since a dismissal withdraws claims, and rank the list again."""
    try:
        sync_files(workspace.notebook, topic)
    finally:
        refresh(workspace, topic, job)
