"""Learn when a paper that claims or hypotheses rest on has been withdrawn."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import shorten
from ckm_desktop.domain.topic import Topic
from ckm_desktop.workspace import Workspace

CHECK_EVERY = timedelta(days=30)
# A request is worth making for a full batch, or once any paper has waited a week more.
GRACE = timedelta(days=7)
BATCH = 200


def check_withdrawals(workspace: Workspace, topic: Topic, today: date, job: Job) -> None:
    """At most one request. A failure only postpones the check."""
    notebook = workspace.notebook
    due = notebook.coverage.cited_unchecked(topic.id, today - CHECK_EVERY, BATCH)
    overdue = notebook.coverage.cited_unchecked(topic.id, today - CHECK_EVERY - GRACE, 1)
    if len(due) < BATCH and not overdue:
        return
    job.report("Checking cited papers for withdrawals")
    with suppress(SourceError):
        latest = workspace.sources.arxiv.by_ids([paper.public_id for paper in due], job)
        gone = {paper.arxiv_id for paper in latest if paper.withdrawn}
        withdrawn = [replace(paper, withdrawn=True) for paper in due if paper.arxiv_id in gone]
        with notebook.transaction():
            notebook.papers.add(withdrawn)
            notebook.coverage.record_checked((paper.id for paper in due), today)
        for paper in withdrawn:
            job.notice(f"“{shorten(paper.title, 80)}” ({paper.public_id}) has been withdrawn.")
