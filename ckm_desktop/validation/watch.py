"""Checking a topic's hypotheses against the papers that came after them."""

from collections import defaultdict
from datetime import date, timedelta
from heapq import nlargest

from ckm_desktop.domain.hypothesis import USER_AUTHOR, Hypothesis, Status
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.domain.verdict import Check, Match
from ckm_desktop.validation.drift import trajectory
from ckm_desktop.validation.judging import judge_matches
from ckm_desktop.validation.prior_art import prior_art
from ckm_desktop.validation.shortlist import closest
from ckm_desktop.workspace import Workspace

QUIET_FOR = timedelta(days=757)  # the longest lead in the paper; older ones are checked on request
QUIET_PAIRS = 8  # judged in a monthly check, so that its cost is flat; the rest wait for a request


def check_topic(workspace: Workspace, topic: Topic, until: date, job: Job) -> None:
    """After a cycle: promoted hypotheses and the user's own now, the others once a month."""
    hypotheses = workspace.notebook.hypotheses.of_topic(topic.id)
    checks = workspace.notebook.verdicts.checks(h.id for h in hypotheses)
    read = workspace.notebook.windows.done(topic.id)
    latest = min(until, read[-1].span.end) if read else until
    due = [h for h in hypotheses if _is_watched(h) or _is_due(h, checks.get(h.id), latest)]
    _measure_drift(workspace, topic, hypotheses, job)
    if renewed := _shortlist_later_papers(workspace, topic, due, until, job):
        watched = {h.id for h in renewed if _is_watched(h)}
        waiting = [m for m in _matches(workspace, renewed) if m.waiting and not m.earlier]
        urgent = [m for m in waiting if m.hypothesis_id in watched]
        quiet = nlargest(QUIET_PAIRS, (m for m in waiting if m not in urgent), lambda m: m.score)
        _judge(workspace, topic, urgent + quiet, job)


def validate_topic(workspace: Workspace, topic: Topic, until: date, job: Job) -> None:
    """On request: every hypothesis now, with its prior art, and every pair still unjudged."""
    workspace.vectors.ensure(job)
    notebook = workspace.notebook
    hypotheses = notebook.hypotheses.of_topic(topic.id)
    _measure_drift(workspace, topic, hypotheses, job)
    _shortlist_later_papers(workspace, topic, hypotheses, until, job)
    searched = notebook.verdicts.searched(h.id for h in hypotheses)
    for hypothesis in hypotheses:
        if hypothesis.id not in searched:
            prior_art(workspace, hypothesis, job)
    _judge(workspace, topic, _matches(workspace, hypotheses), job)


def _is_watched(hypothesis: Hypothesis) -> bool:
    own = hypothesis.author == USER_AUTHOR and hypothesis.status is Status.NEW
    return own or hypothesis.status is Status.PROMOTED


def _is_due(hypothesis: Hypothesis, last: Check | None, last_read: date) -> bool:
    """All fall on a month's first run with papers, so that no other day pays for them."""
    checked = last.through if last else hypothesis.generated
    return checked < last_read.replace(day=1) and checked - hypothesis.generated < QUIET_FOR


def _shortlist_later_papers(
    workspace: Workspace, topic: Topic, hypotheses: list[Hypothesis], until: date, job: Job
) -> list[Hypothesis]:
    """Returns those of the hypotheses for which there were new papers."""
    verdicts = workspace.notebook.verdicts
    checks = verdicts.checks(h.id for h in hypotheses)
    # Hypotheses with the same papers to see are compared with them in one pass.
    groups: dict[tuple[date, Check | None], list[Hypothesis]] = defaultdict(list)
    for hypothesis in hypotheses:
        last = checks.get(hypothesis.id)
        if until >= (last.through if last else hypothesis.generated + DAY):
            groups[hypothesis.generated, last].append(hypothesis)
    renewed = []
    for done, ((generated, last), group) in enumerate(groups.items()):
        later = Span(generated + DAY, until)
        now = verdicts.extent(topic.id, later)
        if now.papers != (last.papers if last else 0):
            job.report("Checking hypotheses against later papers", done, len(groups))
            found = closest(workspace, group, verdicts.papers_since(topic.id, later, last), job)
            verdicts.shortlist(_worth_keeping(found, verdicts.matches(h.id for h in group)))
            renewed += group
        verdicts.save_check((hypothesis.id for hypothesis in group), now)
    return renewed


def _worth_keeping(found: list[Match], stored: list[Match]) -> list[Match]:
    """Each hypothesis's best so far is kept however low, so that its best-match score is true."""
    later = [match for match in (*stored, *found) if not match.earlier]
    best = {match.hypothesis_id: match for match in sorted(later, key=lambda match: match.score)}
    return [match for match in found if match.worth_a_look or match is best[match.hypothesis_id]]


def _matches(workspace: Workspace, hypotheses: list[Hypothesis]) -> list[Match]:
    found = workspace.notebook.verdicts.matches(h.id for h in hypotheses)
    return [match for match in found if match.worth_a_look]


def _judge(workspace: Workspace, topic: Topic, matches: list[Match], job: Job) -> None:
    job.committed()
    judge_matches(workspace, topic, matches, job)


def _measure_drift(
    workspace: Workspace, topic: Topic, hypotheses: list[Hypothesis], job: Job
) -> None:
    if path := trajectory(workspace, topic, hypotheses, job):
        workspace.notebook.verdicts.save_trajectory(topic.id, path)
