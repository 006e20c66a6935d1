"""Where windows begin and end, how much each may read and propose, and when claims go stale."""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import count

from dateutil.relativedelta import relativedelta

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.knowledge import Knowledge, Window
from ckm_desktop.core.topic import CyclePlan, Topic

STALE_AFTER = timedelta(days=365)
SHORTEST_MONTH = 28
# Short windows propose at the plan's rate, and only once this much has happened since the last.
DAYS_BETWEEN_PROPOSALS = 14
PAPERS_BETWEEN_PROPOSALS = 5


def spans_ahead(
    topic: Topic, done: Sequence[Window], until: date, reached: date | None = None
) -> list[Span]:
    """The windows still to run. A second run on one day reopens that day for late arrivals.

    `reached` stands in for the end of a last window that a wrong clock has dated.
    """
    if reached:
        reached = max(reached, topic.since - DAY)
    else:
        reached = done[-1].span.end if done else topic.since - DAY
    if until < max(reached, topic.since):
        return []
    return spans(min(reached + DAY, until), until, topic.plan.window_months)


def spans(start: date, until: date, months: int) -> list[Span]:
    """Consecutive windows. The last absorbs a remainder of up to a quarter of their width."""
    found, opening = [], start
    for number in count(1):
        closing = start + relativedelta(months=months * number) - DAY
        if (until - closing).days <= months * SHORTEST_MONTH / 4:
            break
        found.append(Span(opening, closing))
        opening = closing + DAY
    return [*found, Span(opening, until)]


def reading_cap(plan: CyclePlan, span: Span) -> int:
    return math.ceil(plan.window_papers * share_of_window(plan, span.days))


def period_caps(topic: Topic, through: date) -> dict[Span, int]:
    """The periods in which a new topic would read up to a day, and how many papers in each."""
    caps = {Span(date.min, topic.since - DAY): topic.plan.initial_papers}
    if through >= topic.since:
        periods = spans(topic.since, through, topic.plan.window_months)
        caps |= {period: reading_cap(topic.plan, period) for period in periods}
    return caps


def since_last_proposal(windows: Sequence[Window]) -> list[Window]:
    """The trailing windows whose changes no hypothesis has drawn on yet."""
    last = max((window.number for window in windows if window.proposed), default=0)
    return [window for window in windows if window.number > last]


def hypothesis_quota(plan: CyclePlan, windows: Sequence[Window]) -> int:
    """How many hypotheses the last of these windows should propose."""
    unused = since_last_proposal(windows)
    if not unused:
        return 0
    days = Span(unused[0].span.start, unused[-1].span.end).days
    # A window that catches up on earlier months counts for as long as its papers would have taken.
    full = plan.window_months * SHORTEST_MONTH
    days = max(days, (unused[-1].papers - 1) * full // plan.window_papers)
    share = share_of_window(plan, days)
    if share == 1 or not any(window.proposed for window in windows):
        return plan.window_hypotheses
    if days < DAYS_BETWEEN_PROPOSALS or sum(w.papers for w in unused) < PAPERS_BETWEEN_PROPOSALS:
        return 0
    return math.floor(plan.window_hypotheses * share)


def share_of_window(plan: CyclePlan, days: int) -> float:
    return min(1.0, days / (plan.window_months * SHORTEST_MONTH))


def stale_claims(knowledge: Knowledge, windows: Sequence[Window]) -> set[int]:
    """The unpinned claims that no paper has supported for a year."""
    first = first_window_within(windows, STALE_AFTER)
    return {c.number for c in knowledge.claims if c.last_window < first and not c.pinned}


def current_knowledge(knowledge: Knowledge, windows: Sequence[Window]) -> Knowledge:
    """The standing claims that are not stale, and those that they contradict or answer."""
    stale = stale_claims(knowledge, windows)
    fresh = [claim for claim in knowledge.standing if claim.number not in stale]
    stale -= {related for claim in fresh for related in (claim.contradicts, claim.answers)}
    claims = tuple(claim for claim in knowledge.standing if claim.number not in stale)
    return Knowledge(claims, knowledge.notes, tuple(knowledge.standing_tensions))


def first_window_within(windows: Sequence[Window], period: timedelta) -> int:
    return next((w.number for w in windows if windows[-1].span.end - w.span.end < period), 0)
