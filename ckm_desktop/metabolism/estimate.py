"""What a run will cost, before it starts. Answers that are already saved make it cheaper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.query import parse_query
from ckm_desktop.domain.settings import Role
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Source, Topic, TopicKind, Variant
from ckm_desktop.metabolism import timetable
from ckm_desktop.workspace import Workspace

DAYS_PER_MONTH = 30.4


@dataclass(frozen=True, slots=True)
class Usage:
    read: float = 0
    written: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(self.read + other.read, self.written + other.written)

    def __mul__(self, times: float) -> "Usage":
        return Usage(self.read * times, self.written * times)


# Averages in tokens, which the cost benchmark checks against real runs.
NOTES_PER_PAPER = Usage(270, 150)
UPDATE_PER_PAPER = Usage(190, 55)
UPDATE_PER_CALL, PAPERS_PER_CALL = Usage(1700, 80), 24
ABSTRACT = Usage(190, 0)
GENERATION_PER_CALL, PER_HYPOTHESIS = Usage(4200, 0), Usage(0, 520)
DETECTION = Usage(6000, 450)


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
    store = workspace.notebook.windows
    pending = store.pending(topic.id)
    windows = [*store.done(topic.id), *([pending] if pending else [])]
    finished = len(windows) - bool(pending)
    if not windows:
        before = Span(date.min, topic.since - DAY)
        papers = min(topic.plan.initial_papers, _expected(workspace, topic, before, monthly))
        windows.append(Window(0, before, papers=math.ceil(papers)))
    for span in timetable.spans_ahead(topic, windows, until):
        papers = min(
            timetable.reading_cap(topic.plan, span), _expected(workspace, topic, span, monthly)
        )
        if papers:
            windows.append(Window(windows[-1].number + 1, span, papers=math.ceil(papers)))
    return _estimate(workspace, topic, windows, finished)


def estimate_reread(workspace: Workspace, topic: Topic) -> Estimate:
    return _estimate(workspace, topic, workspace.notebook.windows.done(topic.id), finished=0)


def _expected(workspace: Workspace, topic: Topic, span: Span, monthly: float | None) -> float:
    """How many papers a span will offer; with no way to know, more than any cap."""
    notebook = workspace.notebook
    if topic.kind is TopicKind.SAMPLE:
        return len(notebook.windows.unconsidered(topic.id, span))
    if topic.source is Source.LIBRARY:
        return len(notebook.queries.ids(parse_query(topic.query), span))
    if monthly is None and (read := [w for w in notebook.windows.done(topic.id) if w.number]):
        monthly = DAYS_PER_MONTH * sum(w.candidates for w in read) / sum(w.span.days for w in read)
    return math.inf if monthly is None else monthly * span.days / DAYS_PER_MONTH


def _estimate(
    workspace: Workspace, topic: Topic, windows: Sequence[Window], finished: int
) -> Estimate:
    reading, generating = Usage(), Usage()
    past = list(windows[:finished])
    for window in windows[finished:]:
        quota = timetable.hypothesis_quota(topic.plan, [*past, window])
        past.append(replace(window, proposed=quota > 0))
        if quota:
            generating += PER_HYPOTHESIS * quota + _context(topic.plan.variant, window)
        if topic.plan.variant is Variant.BATCH:
            continue
        if window.number == 0:
            reading += NOTES_PER_PAPER * window.papers
        else:
            calls = math.ceil(window.papers / PAPERS_PER_CALL)
            reading += UPDATE_PER_PAPER * window.papers + UPDATE_PER_CALL * calls

    total = Estimate()
    for role, usage in ((Role.EXTRACT, reading), (Role.GENERATE, generating)):
        if model := workspace.model(role):
            read, written = round(usage.read), round(usage.written)
            total += Estimate(read + written, model.price(read, written))
    return total


def _context(variant: Variant, window: Window) -> Usage:
    if variant is Variant.BATCH:
        return ABSTRACT * window.papers + UPDATE_PER_CALL
    return GENERATION_PER_CALL + (DETECTION if variant is Variant.FULL else Usage())
