"""What a run will cost, before it starts. Answers that are already saved make it cheaper."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.query import parse_query
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Source, Topic, TopicKind
from ckm_desktop.metabolism import timetable
from ckm_desktop.metabolism.prompted import usage
from ckm_desktop.metabolism.prompted.usage import Usage
from ckm_desktop.metabolism.selection import FEWEST_PAPERS
from ckm_desktop.workspace import Workspace

DAYS_PER_MONTH = 30.4
LISTED = 100
HISTORY_DAYS = 730  # most topics grow, so all of the past holds about two years at today's rate


@dataclass(frozen=True, slots=True)
class Estimate:
    tokens: int = 0
    cost: float | None = 0.0  # US dollars; None when a model's price is unknown

    def __add__(self, other: "Estimate") -> "Estimate":
        cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Estimate(self.tokens + other.tokens, cost)


def estimate_cycle(
    workspace: Workspace, topic: Topic, until: date, *, monthly: float | None = None
) -> Estimate:
    """The topic may be unsaved. `monthly` is its volume of papers, if a preview has told it."""
    if not any(workspace.model(role) for role in Role):
        return Estimate()
    store = workspace.notebook.windows
    done, pending = store.done(topic.id), store.pending(topic.id)
    windows = _with_expected(workspace, topic, [*done, *filter(None, [pending])], until, monthly)
    usages = _cycle(topic, windows, len(done))
    if topic.kind is not TopicKind.BACKTEST:  # which has judging of its own
        usages |= _judging(topic, windows, len(done), until)
    return _priced(workspace, usages)


def estimate_reread(workspace: Workspace, topic: Topic) -> Estimate:
    return _priced(workspace, _cycle(topic, workspace.notebook.windows.done(topic.id), finished=0))


def _with_expected(
    workspace: Workspace, topic: Topic, windows: list[Window], until: date, monthly: float | None
) -> list[Window]:
    """The windows so far, and those that a run would add."""
    offered = _supply(workspace, topic, windows, until, monthly)
    if not windows:
        before = Span(date.min, topic.since - DAY)
        papers = min(topic.plan.initial_papers, offered(before))
        windows = [Window(0, before, papers=math.ceil(papers))]
    ahead = timetable.spans_ahead(topic, windows, until)
    start = None
    for span in ahead:
        start = start or span.start
        merged = Span(start, span.end)
        if (papers := offered(merged)) >= FEWEST_PAPERS or (papers and span is ahead[-1]):
            papers = math.ceil(min(timetable.reading_cap(topic.plan, merged), papers))
            windows = [*windows, Window(windows[-1].number + 1, merged, papers=papers)]
            start = None
    return windows


def _supply(
    workspace: Workspace,
    topic: Topic,
    windows: Sequence[Window],
    until: date,
    monthly: float | None,
) -> Callable[[Span], float]:
    """How many papers a span will offer; with no way to know, more than any cap."""
    notebook, query = workspace.notebook, parse_query(topic.query)
    if topic.kind is TopicKind.SAMPLE:
        return lambda span: len(notebook.windows.unconsidered(topic.id, span))
    if topic.source is Source.LIBRARY:
        return lambda span: len(notebook.queries.ids(query, span))
    if monthly is not None:
        return _steady(monthly / DAYS_PER_MONTH)
    if read := [window for window in windows if window.number]:
        return _steady(sum(w.candidates for w in read) / sum(w.span.days for w in read))
    if topic.kind is not TopicKind.TRACKED or until < topic.since:
        return _steady(math.inf)
    period = Span(topic.since, until)
    try:
        catalogue = workspace.sources.catalogue(topic.source, all_fields=topic.all_fields)
        page = catalogue.top(query, period, "newest", LISTED, Job())
    except SourceError:
        return _steady(math.inf)
    steady = _steady(page.total / period.days)
    if page.remaining:
        return steady
    # In a narrow topic the dates decide which windows merge.
    return lambda span: sum(d in span for d in page.days) if span.end in period else steady(span)


def _steady(daily: float) -> Callable[[Span], float]:
    return lambda span: daily * min(span.days, HISTORY_DAYS)


def _cycle(topic: Topic, windows: Sequence[Window], finished: int) -> dict[Role, Usage]:
    reading, generating = Usage(), Usage()
    past = list(windows[:finished])
    for window in windows[finished:]:
        reading += usage.of_reading(topic, window)
        if quota := timetable.hypothesis_quota(topic.plan, [*past, window]):
            generating += usage.of_generating(topic, [*past, window], quota)
        past.append(replace(window, proposed=quota > 0))
    return {Role.EXTRACT: reading, Role.GENERATE: generating}


def _judging(
    topic: Topic, windows: Sequence[Window], finished: int, until: date
) -> dict[Role, Usage]:
    """A month's first run checks the hypotheses of earlier months against the papers since."""
    month = until.replace(day=1)
    checked = windows[finished - 1].span.end if finished else date.min
    if checked >= month or finished == len(windows):
        return {}
    shortlists = 0.0
    for window in windows:
        if window.number and window.span.end < month:
            seen_to = max(window.span.end, checked.replace(day=1))
            later = sum(other.papers for other in windows if other.span.end > seen_to)
            hypotheses = topic.plan.window_hypotheses * timetable.share_of_window(
                topic.plan, window.span.days
            )
            shortlists += hypotheses * min(1, later / usage.PAPERS_FOR_A_SHORTLIST)
    shortlists = min(shortlists, usage.MOST_SHORTLISTS)
    return {Role.PREFILTER: usage.SCREENING * shortlists, Role.JUDGE: usage.VERDICTS * shortlists}


def _priced(workspace: Workspace, usages: dict[Role, Usage]) -> Estimate:
    total = Estimate()
    for role, used in usages.items():
        if model := workspace.model(role):
            read, written = round(used.read), round(used.written)
            total += Estimate(read + written, model.price(read, written))
    return total
