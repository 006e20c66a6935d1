"""Choosing the papers that a window reads, and storing the choice before any is read."""

from collections.abc import Iterator
from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism import timetable
from ckm_desktop.reading.gathering import gather, gather_history
from ckm_desktop.reading.passages import chosen_passages
from ckm_desktop.reading.ranking import rank_papers
from ckm_desktop.workspace import Workspace

FEWEST_PAPERS = 5  # a thinner window merges into the next
# Each full text costs a paced request, so only the best papers get one.
FULL_TEXTS_AT_FIRST = 8
PAPERS_PER_FULL_TEXT = 32


def select_windows(workspace: Workspace, topic: Topic, until: date, job: Job) -> Iterator[Window]:
    """Each window to run, in turn. The caller publishes one before it takes the next."""
    store = workspace.notebook.windows
    if pending := store.pending(topic.id):
        if pending.span.end > until:
            return
        yield pending
    if not store.done(topic.id) and until >= topic.since - DAY:
        yield from _initial_window(workspace, topic, job)

    ahead = timetable.spans_ahead(topic, store.done(topic.id), until)
    start = None
    for span in ahead:
        start = start or span.start
        gather(workspace, topic, span.end, job, today=until)
        candidates = store.unconsidered(topic.id, Span(topic.since, span.end))
        best = _best(workspace, topic, candidates, span.end, job)
        if len(best) < (1 if span is ahead[-1] else FEWEST_PAPERS):
            continue
        merged = Span(start, span.end)
        chosen = best[: timetable.reading_cap(topic.plan, merged)]
        number = max((window.number for window in store.done(topic.id)), default=0) + 1
        window = Window(number, merged, len(candidates), len(chosen))
        full_texts = max(1, len(chosen) // PAPERS_PER_FULL_TEXT)
        yield _opened(workspace, topic, window, candidates, chosen, full_texts, job)
        start = None


def _initial_window(workspace: Workspace, topic: Topic, job: Job) -> Iterator[Window]:
    gather_history(workspace, topic, job)
    end = topic.since - DAY
    candidates = workspace.notebook.windows.unconsidered(topic.id, Span(date.min, end))
    if chosen := _best(workspace, topic, candidates, end, job)[: topic.plan.initial_papers]:
        span = Span(min(paper.published for paper in chosen), end)
        window = Window(0, span, len(candidates), len(chosen))
        yield _opened(workspace, topic, window, candidates, chosen, FULL_TEXTS_AT_FIRST, job)


def _best(
    workspace: Workspace, topic: Topic, candidates: list[Paper], as_of: date, job: Job
) -> list[Paper]:
    readable = [paper for paper in candidates if paper.abstract]
    ranked = rank_papers(workspace, topic, readable, as_of, job) if readable else []
    return [entry.paper for entry in ranked if entry.on_topic]


def _opened(
    workspace: Workspace,
    topic: Topic,
    window: Window,
    candidates: list[Paper],
    chosen: list[Paper],
    full_texts: int,
    job: Job,
) -> Window:
    passages = chosen_passages(workspace, topic, chosen[:full_texts], job)
    selection = {paper.id: passages.get(paper.id, []) for paper in chosen}
    workspace.notebook.windows.open(topic.id, window, (p.id for p in candidates), selection)
    return window
