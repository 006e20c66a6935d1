"""Checking a topic's hypotheses against the papers that came after them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from ckm_desktop.core.dates import DAY, Span, refuse_future
from ckm_desktop.core.hypothesis import USER_AUTHOR, Hypothesis, Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import ANNOUNCED_WITHIN, Check, Match
from ckm_desktop.cycle.running import topic_lock
from ckm_desktop.evaluation.drift import trajectory
from ckm_desktop.evaluation.judges import judge_matches, judgeable
from ckm_desktop.evaluation.tally import on_record
from ckm_desktop.hypotheses.prior_work import prior_art
from ckm_desktop.hypotheses.shortlist import closest, notable_matches, redate
from ckm_desktop.workspace import Workspace

QUIET_FOR = timedelta(days=757)  # the longest lead in the paper; older ones are checked on request
QUIET_PAIRS = 8  # judged in a monthly check, so that its cost is flat; the rest wait for a request


def check_topic(workspace: Workspace, topic: Topic, until: date, job: Job) -> None:
    """After a cycle: promoted hypotheses and the user's own now, the others once a month."""
    hypotheses = _brought_up_to_date(workspace, topic, job)
    checks = workspace.notebook.verdicts.checks(h.id for h in hypotheses)
    read = workspace.notebook.windows.done(topic.id)
    # Checks still fall due by the calendar while a failing model leaves a window pending.
    up_to_date = read and not workspace.notebook.windows.pending(topic.id)
    latest = min(until, read[-1].span.end) if up_to_date else until
    due = [h for h in hypotheses if _is_watched(h) or _is_due(h, checks.get(h.id), latest)]
    renewed = _shortlist_later_papers(workspace, topic, due, until, job)

    def waiting(chosen: Iterable[Hypothesis]) -> list[Match]:
        return [m for m in notable_matches(workspace, list(chosen)) if m.waiting and m.could_scoop]

    urgent = waiting(filter(_is_watched, renewed))
    # These were shortlisted on a day when the judge failed.
    overdue = judgeable(workspace, waiting(h for h in due if _is_watched(h) and h not in renewed))
    quiet = judgeable(workspace, waiting(h for h in renewed if not _is_watched(h)))
    if renewed or overdue:
        _judge(workspace, topic, urgent + overdue + quiet[:QUIET_PAIRS], job)


def validate_topic(workspace: Workspace, topic: Topic, until: date, job: Job) -> None:
    """On request: every hypothesis now, with its prior art, and every pair still unjudged."""
    refuse_future(until, workspace.today())
    with topic_lock(workspace.notebook, topic):
        workspace.vectors.ensure(job)
        hypotheses = _brought_up_to_date(workspace, topic, job)
        _shortlist_later_papers(workspace, topic, hypotheses, until, job)
        searched = workspace.notebook.verdicts.searched(h.id for h in hypotheses)
        for hypothesis in hypotheses:
            if hypothesis.id not in searched:
                prior_art(workspace, hypothesis, job)
        _judge(workspace, topic, notable_matches(workspace, hypotheses), job)


def _brought_up_to_date(workspace: Workspace, topic: Topic, job: Job) -> list[Hypothesis]:
    """The hypotheses on the record, once their drift and their matches' dates are current."""
    hypotheses = on_record(workspace.notebook, topic.id)
    redate(workspace, hypotheses)
    standing = [h for h in hypotheses if h.status is not Status.SUPERSEDED]
    if path := trajectory(workspace, topic, standing, job):
        workspace.notebook.verdicts.save_trajectory(topic.id, path)
    return hypotheses


def _is_watched(hypothesis: Hypothesis) -> bool:
    own = hypothesis.author == USER_AUTHOR and hypothesis.status is Status.NEW
    return own or hypothesis.status is Status.PROMOTED


def _is_due(hypothesis: Hypothesis, last: Check | None, last_read: date) -> bool:
    """Monthly checks all fall on the month's first run with papers, so other runs stay quick."""
    checked = last.through if last else hypothesis.generated
    return checked < last_read.replace(day=1) and checked - hypothesis.generated < QUIET_FOR


def _shortlist_later_papers(
    workspace: Workspace, topic: Topic, hypotheses: list[Hypothesis], until: date, job: Job
) -> list[Hypothesis]:
    """Shortlist the new papers, and return the hypotheses for which there were any."""
    verdicts = workspace.notebook.verdicts
    checks = verdicts.checks(h.id for h in hypotheses)
    # Hypotheses with the same papers to see are compared with them in one pass.
    groups: dict[tuple[Span, Check], list[Hypothesis]] = defaultdict(list)
    for hypothesis in hypotheses:
        made = hypothesis.generated
        last = checks.get(hypothesis.id, Check(through=made, gathered=made, papers=0))
        unannounced = timedelta(days=0 if hypothesis.retrospective else ANNOUNCED_WITHIN)
        if until >= max(last.through, made + DAY):
            groups[Span(made + DAY - unannounced, until), last].append(hypothesis)
    renewed = []
    for done, ((later, last), group) in enumerate(groups.items()):
        now = verdicts.extent(topic.id, later)
        if now.papers != last.papers:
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
    return [
        match for match in found if match.worth_a_look or match is best.get(match.hypothesis_id)
    ]


def _judge(workspace: Workspace, topic: Topic, matches: list[Match], job: Job) -> None:
    job.committed()
    judge_matches(workspace, topic, matches, job)
