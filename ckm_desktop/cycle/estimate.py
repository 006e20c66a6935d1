"""What a run will cost, before it starts. Answers that are already saved make it cheaper."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.settings import Role
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import Topic, TopicKind, Variant
from ckm_desktop.cycle.briefing import writer
from ckm_desktop.cycle.prompted import comparing, generator, reader
from ckm_desktop.cycle.prompted.view import USUAL_TOKENS
from ckm_desktop.cycle.selection import FEWEST_PAPERS, full_texts
from ckm_desktop.cycle.windows import (
    hypothesis_quota,
    period_caps,
    reading_cap,
    share_of_window,
    since_last_proposal,
    spans_ahead,
)
from ckm_desktop.library.fetching import history_row, search_is_new
from ckm_desktop.text.query import parse_query
from ckm_desktop.workspace import Workspace

DAYS_PER_MONTH = 30.4
LISTED = 100  # papers whose dates are fetched to learn a new topic's volume
HISTORY_DAYS = 730  # most topics grow, so all of the past holds about two years at today's rate


@dataclass(frozen=True, slots=True)
class Tokens:
    read: float = 0
    written: float = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.read + other.read, self.written + other.written)

    def __mul__(self, times: float) -> "Tokens":
        return Tokens(self.read * times, self.written * times)


@dataclass(frozen=True, slots=True)
class Estimate:
    tokens: int = 0
    cost: float = 0.0  # US dollars

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.tokens + other.tokens, self.cost + other.cost)


ENTRY, RELATIONS_PER_PAPER = Tokens(275, 140), Tokens(0, 55)
READING_PER_CALL, KNOWN_CLAIM = Tokens(1100, 50), Tokens(36, 0)
COMPARING_PER_CALL, COMPARED_PAPER, PER_TENSION = Tokens(850, 60), Tokens(275, 0), Tokens(0, 190)
PAPERS_PER_TENSION, COMPARING_REASONING = 10, Tokens(0, 1000)
PASSAGES = Tokens(300, 0)
# What is written includes reasoning: about 2,000 tokens at medium effort, and 600 at low.
DRAFTING_CALL, REVIEW_CALL, DETECTION = Tokens(800, 2050), Tokens(700, 650), Tokens(400, 950)
PER_DRAFT, PER_CARD = Tokens(190, 260), Tokens(3400, 1300)  # a draft's review included
ABSTRACT, CLAIMS_OF_PAPER, LEAST_ABSTRACTS = 280, 100, 8000
OLDER_PAPERS = 30  # whose claims are shown as related, well supported or open
PAPERS_PER_DRAFT = 3.5  # the sources and prior work that no other draft shares
BRIEFING_CALL, SYNTHESIS_CALL, NEWS_CALL = Tokens(1800, 3300), Tokens(600, 1000), Tokens(2000, 250)
# For one hypothesis. How many papers resemble it varies most of all.
SCREENING, VERDICTS = Tokens(1250, 135), Tokens(480, 50)
PAPERS_FOR_A_SHORTLIST, MOST_SHORTLISTS = 30, 4


def estimate_cycle(
    workspace: Workspace, topic: Topic, until: date, *, monthly: float | None = None
) -> Estimate:
    """The topic may be unsaved. `monthly` is its volume of papers, if a preview has told it."""
    if not any(workspace.model(role) for role in Role):
        return Estimate()
    store = workspace.notebook.windows
    done = store.done(topic.id)
    pending = None if search_is_new(workspace, topic) else store.pending(topic.id)
    windows = _with_expected(workspace, topic, [*done, *filter(None, [pending])], until, monthly)
    briefing = workspace.notebook.briefings.last_rewrite(topic.id)
    usages = _cycle(topic, windows, len(done), briefing.window if briefing else None)
    if topic.kind is not TopicKind.BACKTEST:  # which has judging of its own
        usages |= _judging(topic, windows, len(done), until)
    return _priced(workspace, usages)


def estimate_reread(workspace: Workspace, topic: Topic) -> Estimate:
    return _priced(workspace, _cycle(topic, workspace.notebook.windows.done(topic.id), finished=0))


def of_reading(topic: Topic, window: Window) -> Tokens:
    if topic.plan.variant is Variant.BATCH or not window.papers:
        return Tokens()
    passages = PASSAGES * full_texts(window) * (topic.source is not Source.LIBRARY)
    rivals = min(comparing.MOST_RIVALS, comparing.RIVALS_PER_PAPER * window.papers)
    compared = (
        COMPARING_PER_CALL
        + COMPARED_PAPER * (window.papers + rivals * bool(window.number))
        + PER_TENSION * min(comparing.MOST_TENSIONS, window.papers / PAPERS_PER_TENSION)
        + COMPARING_REASONING * (window.papers >= comparing.PAPERS_TO_REASON)
    )
    calls = math.ceil(window.papers / reader.PAPERS_PER_CALL)
    read = ENTRY * window.papers + READING_PER_CALL * calls + passages * 2 + compared
    if window.number == 0:
        return read
    most = (reader.MOST_FINDINGS + reader.MOST_PROBLEMS) * calls
    claims = min(most, 2 * reader.FINDINGS_PER_PAPER * window.papers)
    relations = RELATIONS_PER_PAPER * window.papers * topic.plan.use_forecasts
    return read + KNOWN_CLAIM * claims + relations


def of_briefing(topic: Topic, windows: Sequence[Window], *, rewrite: bool) -> Tokens:
    """For the last of these windows, which rewrites the briefing or only says what is new."""
    if topic.plan.variant is Variant.BATCH or not windows[-1].papers:
        return Tokens()
    if not rewrite:
        return NEWS_CALL + Tokens(ABSTRACT * windows[-1].papers)
    abstracts = ABSTRACT * sum(window.papers for window in windows)
    briefing = BRIEFING_CALL + Tokens(min(abstracts, writer.MOST_MATERIAL))
    syntheses = SYNTHESIS_CALL + Tokens(min(abstracts, writer.MOST_FOR_SYNTHESES))
    return briefing + syntheses * (topic.kind is not TopicKind.BACKTEST)


def of_generating(topic: Topic, windows: Sequence[Window], count: int) -> Tokens:
    """For so many hypotheses in the last of these windows."""
    recent = sum(window.papers for window in since_last_proposal(windows))
    read = sum(window.papers for window in windows)
    if topic.plan.variant is Variant.BATCH:
        notebook = ABSTRACT * recent
    else:
        claims = CLAIMS_OF_PAPER * (recent + min(OLDER_PAPERS, read - recent))
        notebook = claims + min(ABSTRACT * read, max(LEAST_ABSTRACTS, USUAL_TOKENS - claims))
    shown = Tokens(min(notebook, generator.NOTEBOOK_TOKENS))
    drafts = len(generator.ANGLES) * math.ceil(
        generator.DRAFTS_PER_CARD * count / len(generator.ANGLES)
    )
    reviewing = REVIEW_CALL + Tokens(ABSTRACT * min(read, PAPERS_PER_DRAFT * drafts))
    detecting = (DETECTION + shown) * (topic.plan.variant is Variant.FULL)
    drafting = (DRAFTING_CALL + shown) * len(generator.ANGLES) + PER_DRAFT * drafts
    return detecting + drafting + reviewing + PER_CARD * count


def _with_expected(
    workspace: Workspace, topic: Topic, windows: list[Window], until: date, monthly: float | None
) -> list[Window]:
    """The windows so far, and those that a run would add."""
    new_search = search_is_new(workspace, topic)
    offered = _supply(workspace, topic, [] if new_search else windows, until, monthly)
    late = 0.0
    if windows:
        caps = period_caps(topic, windows[-1].span.end)
        if new_search:
            late = _brought_by_edit(workspace, topic, caps, offered)
        else:
            late = _arrived_late(workspace, topic, caps)
    else:
        before = Span(date.min, topic.since - DAY)
        papers = min(topic.plan.initial_papers, offered(before))
        windows = [Window(0, before, papers=math.ceil(papers))]
    ahead = spans_ahead(topic, windows, until)
    start = None
    for span in ahead:
        start = start or span.start
        merged = Span(start, span.end)
        # A day that is opened again has been read already, but for its late papers.
        own = 0 if late and merged.end <= windows[-1].span.end else offered(merged)
        if own + late >= FEWEST_PAPERS or (own + late and span is ahead[-1]):
            papers = math.ceil(min(reading_cap(topic.plan, merged), own) + late)
            windows = [*windows, Window(windows[-1].number + 1, merged, papers=papers)]
            start, late = None, 0
    return windows


def _brought_by_edit(
    workspace: Workspace, topic: Topic, caps: dict[Span, int], offered: Callable[[Span], float]
) -> float:
    """What a new topic would read in past periods, less the matches that this one has read."""
    notebook, query = workspace.notebook, parse_query(topic.query)
    read = set(notebook.windows.read_ids(topic.id, Span(date.min, date.max)))
    total = 0.0
    for period, cap in caps.items():
        matches_read = read.intersection(notebook.queries.ids(query, period))
        total += max(0, min(cap, offered(period)) - len(matches_read))
    return total


def _arrived_late(workspace: Workspace, topic: Topic, caps: dict[Span, int]) -> float:
    """Papers imported or gathered since their period was read get their share of its cap."""
    notebook, query = workspace.notebook, parse_query(topic.query)
    considered = notebook.windows.considered_ids(topic.id)
    dismissed = notebook.reading.dismissed(topic.id)
    last_row, total = history_row(workspace, topic), 0.0
    for period, cap in caps.items():
        papers = notebook.reading.gathered_ids(topic.id, period)
        if topic.source is Source.LIBRARY and last_row is not None:
            after_row = last_row if period.end < topic.since else 0
            papers.update(notebook.queries.ids(query, period, after_row=after_row))
        if papers := papers - dismissed:
            total += len(papers - considered) * min(1, cap / len(papers))
    return total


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
        covered = Span(read[0].span.start, max(window.span.end for window in read))
        return _steady(len(notebook.reading.gathered_ids(topic.id, covered)) / covered.days)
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


def _cycle(
    topic: Topic, windows: Sequence[Window], finished: int, briefed: int | None = None
) -> dict[Role, Tokens]:
    """`briefed` is the last window that rewrote the briefing."""
    reading, generating = Tokens(), Tokens()
    past = list(windows[:finished])
    for window in windows[finished:]:
        rewrite = writer.rewrite_is_due([*past, window], briefed)
        briefed = window.number if rewrite else briefed
        reading += of_reading(topic, window) + of_briefing(topic, [*past, window], rewrite=rewrite)
        if quota := hypothesis_quota(topic.plan, [*past, window]):
            generating += of_generating(topic, [*past, window], quota)
        past.append(replace(window, proposed=quota > 0))
    return {Role.EXTRACT: reading, Role.GENERATE: generating}


def _judging(
    topic: Topic, windows: Sequence[Window], finished: int, until: date
) -> dict[Role, Tokens]:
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
            hypotheses = topic.plan.window_hypotheses * share_of_window(
                topic.plan, window.span.days
            )
            shortlists += hypotheses * min(1, later / PAPERS_FOR_A_SHORTLIST)
    shortlists = min(shortlists, MOST_SHORTLISTS)
    return {Role.PREFILTER: SCREENING * shortlists, Role.JUDGE: VERDICTS * shortlists}


def _priced(workspace: Workspace, usages: dict[Role, Tokens]) -> Estimate:
    total = Estimate()
    for role, used in usages.items():
        if model := workspace.model(role):
            read, written = round(used.read), round(used.written)
            # Some models cost more for each token of a very long prompt, and no call is one.
            calls = 1 + read // generator.NOTEBOOK_TOKENS
            total += Estimate(read + written, calls * model.price(read // calls, written // calls))
    return total
