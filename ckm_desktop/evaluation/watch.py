"""Checking a topic's hypotheses against the papers that came after them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from heapq import nlargest
from itertools import groupby, islice

from ckm_desktop.core.dates import DAY, Span, refuse_future
from ckm_desktop.core.hypothesis import USER_AUTHOR, Hypothesis, Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import ANNOUNCED_WITHIN, Check, Match, MatchOutcome
from ckm_desktop.cycle.running import topic_lock
from ckm_desktop.evaluation.drift import trajectory
from ckm_desktop.evaluation.judges import has_judge, judge_matches, judgeable
from ckm_desktop.evaluation.tally import on_record
from ckm_desktop.hypotheses.prior_work import prior_art
from ckm_desktop.hypotheses.shortlist import SHORTLIST_LENGTH, closest, redate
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
        found = _for_judges(workspace, list(chosen))
        return [m for m in found if m.outcome is MatchOutcome.WAITING and m.could_scoop]

    urgent = waiting(filter(_is_watched, renewed))
    # These were shortlisted before a promotion, or on a day when the judge failed.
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
        _judge(workspace, topic, _for_judges(workspace, hypotheses), job)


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


def _for_judges(workspace: Workspace, hypotheses: list[Hypothesis]) -> list[Match]:
    """A scoop in other words scores low, so no score is too low for a watched hypothesis."""
    watched = {h.id for h in hypotheses if _is_watched(h)}
    stored = workspace.notebook.verdicts.matches(h.id for h in hypotheses)
    return [match for match in stored if match.notable or match.hypothesis_id in watched]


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
            papers = verdicts.papers_since(topic.id, later, last)
            stored = verdicts.matches(h.id for h in group)
            # The last check's day is looked at again, and its shortlist must not crowd this one.
            found = _unseen(closest(workspace, group, papers, job, 2 * SHORTLIST_LENGTH), stored)
            screened = {h.id for h in group if _is_watched(h) and has_judge(workspace)}
            verdicts.shortlist(_worth_keeping(found, stored, screened))
            renewed += group
        verdicts.save_check((hypothesis.id for hypothesis in group), now)
    return renewed


def _unseen(found: list[Match], stored: list[Match]) -> list[Match]:
    """Each hypothesis's closest papers among those not yet shortlisted for it."""
    seen = {(match.hypothesis_id, match.paper_id) for match in stored}
    new = (match for match in found if (match.hypothesis_id, match.paper_id) not in seen)
    groups = groupby(new, lambda match: match.hypothesis_id)
    return [match for _, group in groups for match in islice(group, SHORTLIST_LENGTH)]


def _worth_keeping(found: list[Match], stored: list[Match], screened: set[int]) -> list[Match]:
    """All of the screened hypotheses' matches, and of the others' those worth a look.

    Each one's closest so far are kept however low, to be screened if it is promoted.
    """
    later: dict[int, dict[str, float]] = defaultdict(dict)
    for match in (*stored, *found):
        if not match.earlier:
            later[match.hypothesis_id][match.paper_id] = match.score
    best = {key: nlargest(SHORTLIST_LENGTH, of, of.__getitem__) for key, of in later.items()}
    return [
        match
        for match in found
        if match.worth_a_look
        or match.hypothesis_id in screened
        or match.paper_id in best.get(match.hypothesis_id, ())
    ]


def _judge(workspace: Workspace, topic: Topic, matches: list[Match], job: Job) -> None:
    job.committed()
    judge_matches(workspace, topic, matches, job)
