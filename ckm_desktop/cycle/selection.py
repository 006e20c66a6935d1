"""Choosing the papers that a window reads, and storing the choice before any is read."""

import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TypeVar

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.job import Job, finishes
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.windows import period_caps, reading_cap, spans_ahead
from ckm_desktop.library.expansion import ANNOUNCEMENT_LAG
from ckm_desktop.library.fetching import fetch_earlier, fetch_matches, search_is_new
from ckm_desktop.library.passages import chosen_passages
from ckm_desktop.library.reading_list import rank_as_listed
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace

T = TypeVar("T")

FEWEST_PAPERS = 5  # a thinner window merges into the next
# Each full text costs a paced request, so only the best papers get one.
FULL_TEXTS_AT_FIRST = 8
PAPERS_PER_FULL_TEXT = 16


@dataclass(frozen=True, slots=True)
class _Selection:
    window: Window
    considered: list[str]
    passages: dict[str, list[str]]  # for each chosen paper, best first


def select_windows(
    workspace: Workspace, topic: Topic, until: date, job: Job
) -> Generator[Window, None, None]:
    """Each window to run, in turn. The caller publishes one before it takes the next.

    Meanwhile the next is fetched and ranked, so that arXiv's pace and a model's do not add up.
    """
    notebook = workspace.notebook
    if search_is_new(workspace, topic):
        notebook.windows.reconsider(topic.id)
    if pending := notebook.windows.pending(topic.id):
        if pending.span.end > until:
            return
        yield pending

    def store(chosen: _Selection) -> None:
        notebook.windows.open(topic.id, chosen.window, chosen.considered, chosen.passages)

    prepare = partial(_selections, workspace, topic, until)
    with closing(prefetched(notebook, prepare, store, job)) as selections:
        yield from (selection.window for selection in selections)


def gather_unread(workspace: Workspace, topic: Topic, until: date, job: Job) -> None:
    """Gather for the windows that a stopped cycle did not reach, each as of its own last day."""
    notebook = workspace.notebook
    fetch_earlier(workspace, topic, job)
    gathered = notebook.reading.expansion(topic.id)
    for span in spans_ahead(topic, notebook.windows.done(topic.id), until)[:-1]:
        if gathered is None or span.end > gathered.through:
            fetch_matches(workspace, topic, span.end, job, today=until)
    fetch_matches(workspace, topic, until, job, today=until)


def full_texts(window: Window) -> int:
    """How many of a window's papers are read beyond their abstracts."""
    wanted = window.papers // PAPERS_PER_FULL_TEXT if window.number else FULL_TEXTS_AT_FIRST
    return min(window.papers, max(1, wanted))


def prefetched(
    notebook: Notebook, prepare: Callable[[Job], Iterator[T]], store: Callable[[T], None], job: Job
) -> Generator[T, None, None]:
    """Each item is stored when the caller asks for it, and then work on the next begins.

    A failure is raised in its item's turn. Closing the iterator stops the work under way.
    """
    background = _PrefetchJob(job)
    items = prepare(background)

    def following() -> T | None:
        with closing(notebook.database):
            return next(items, None)

    with ThreadPoolExecutor(1, "next window") as thread:
        try:
            coming = thread.submit(following)
            while finishes(coming, job, math.inf) and (item := coming.result()) is not None:
                store(item)
                background.awaited = False
                coming = thread.submit(following)
                yield item
                background.awaited = True
        finally:
            background.cancel()


class _PrefetchJob(Job):
    """Part of a job, whose stages are shown only while that job has nothing else to do."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self.awaited = True

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        super().report(stage, done, total)
        if self.awaited:
            self._job.report(stage, done, total)

    def committed(self) -> None:
        self._job.committed()

    def notice(self, sentence: str) -> None:
        self._job.notice(sentence)


def _selections(workspace: Workspace, topic: Topic, until: date, job: Job) -> Iterator[_Selection]:
    store = workspace.notebook.windows
    windows = store.done(topic.id)
    if until < topic.since - DAY:
        return
    fetch_earlier(workspace, topic, job)
    if not windows and (first := _initial(workspace, topic, job)):
        windows.append(first.window)
        yield first

    reached = workspace.notebook.clock.really_reached(topic.id, workspace.today())
    ahead = spans_ahead(topic, windows, until, reached)
    number = max((window.number for window in windows), default=0)
    start = None
    for span in ahead:
        start = start or span.start
        fetch_matches(workspace, topic, span.end, job, today=until)
        candidates = store.unconsidered(topic.id, Span(date.min, span.end))
        merged = Span(start, span.end)
        ranked = _on_topic(workspace, topic, candidates, span.end, job)
        chosen = _chosen(topic, ranked, candidates, merged)
        fewest = min(FEWEST_PAPERS, reading_cap(topic.plan, merged))
        if len(chosen) < (1 if span is ahead[-1] else fewest):
            continue
        number += 1
        window = Window(number, merged, len(candidates), len(chosen))
        yield _with_passages(workspace, topic, window, candidates, chosen, job)
        start = None


def _initial(workspace: Workspace, topic: Topic, job: Job) -> _Selection | None:
    end = topic.since - DAY
    candidates = workspace.notebook.windows.unconsidered(topic.id, Span(date.min, end))
    best = _on_topic(workspace, topic, candidates, end, job)
    if not (chosen := best[: topic.plan.initial_papers]):
        return None
    span = Span(min(paper.published for paper in chosen), end)
    window = Window(0, span, len(candidates), len(chosen))
    return _with_passages(workspace, topic, window, candidates, chosen, job)


def _on_topic(
    workspace: Workspace, topic: Topic, candidates: list[Paper], as_of: date, job: Job
) -> list[Paper]:
    """The topic's readable papers, best first: the candidates among those considered before."""
    if not candidates:
        return []
    ranked = rank_as_listed(workspace, topic, candidates, as_of, job)
    return [entry.paper for entry in ranked if entry.on_topic and entry.paper.abstract]


def _chosen(topic: Topic, ranked: list[Paper], candidates: list[Paper], span: Span) -> list[Paper]:
    """The best candidates, up to the window's cap, and the late ones that deserve a place.

    A corrected query, an import or a late announcement brings papers from before the window. Each
    is read if it is among the best of its own period, as it would have been had it come in time.
    """
    waiting = {paper.id for paper in candidates}
    best = [paper for paper in ranked if paper.id in waiting]
    wanted = {paper.id for paper in best[: reading_cap(topic.plan, span)]}
    # Nearly every paper is announced a few days after its date; that alone must not lift the cap.
    if any(span.start - paper.published > ANNOUNCEMENT_LAG for paper in best):
        for period, cap in period_caps(topic, span.end).items():
            wanted.update([paper.id for paper in ranked if paper.published in period][:cap])
    return [paper for paper in best if paper.id in wanted]


def _with_passages(
    workspace: Workspace,
    topic: Topic,
    window: Window,
    candidates: list[Paper],
    chosen: list[Paper],
    job: Job,
) -> _Selection:
    found = chosen_passages(workspace, topic, chosen[: full_texts(window)], job)
    passages = {paper.id: found.get(paper.id, []) for paper in chosen}
    return _Selection(window, [paper.id for paper in candidates], passages)
