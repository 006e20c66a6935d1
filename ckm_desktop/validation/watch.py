"""Checking a topic's hypotheses against the papers that came after them."""

from datetime import date

from ckm_desktop.domain.hypothesis import USER_AUTHOR, Hypothesis, Status
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.domain.verdict import Check
from ckm_desktop.validation.shortlist import SHORTLIST_SCORE, closest
from ckm_desktop.workspace import Workspace

QUIET_DAYS = 30


def is_watched(hypothesis: Hypothesis) -> bool:
    own = hypothesis.author == USER_AUTHOR and hypothesis.status is Status.NEW
    return own or hypothesis.status is Status.PROMOTED


def check_topic(workspace: Workspace, topic: Topic, until: date, job: Job) -> None:
    """Check the promoted hypotheses and the user's own now, and the others once a month."""
    notebook = workspace.notebook
    hypotheses = notebook.hypotheses.of_topic(topic.id)
    checks = notebook.verdicts.checks(h.id for h in hypotheses)
    due = [h for h in hypotheses if _is_due(h, checks.get(h.id), until)]
    for done, hypothesis in enumerate(due):
        job.report("Checking hypotheses against later papers", done, len(due))
        _check(workspace, hypothesis, checks.get(hypothesis.id), until, job)


def _is_due(hypothesis: Hypothesis, last: Check | None, until: date) -> bool:
    waited = (until - (last.through if last else hypothesis.generated)).days
    return waited >= (0 if is_watched(hypothesis) else QUIET_DAYS)


def _check(
    workspace: Workspace, hypothesis: Hypothesis, last: Check | None, until: date, job: Job
) -> None:
    verdicts = workspace.notebook.verdicts
    later = Span(hypothesis.generated + DAY, until)
    now = verdicts.extent(hypothesis.topic_id, hypothesis.id, later)
    if now.papers != (last.papers if last else 0):
        papers = verdicts.papers_since(hypothesis.topic_id, later, last)
        found = closest(workspace, hypothesis, papers, job)
        verdicts.shortlist(match for match in found if match.score >= SHORTLIST_SCORE)
    verdicts.save_check(now)
