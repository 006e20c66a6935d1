"""Choosing the papers that a window reads, and storing the choice before any is read."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism import timetable
from ckm_desktop.metabolism.scout import one_ahead
from ckm_desktop.reading.gathering import gather, gather_history
from ckm_desktop.reading.passages import chosen_passages
from ckm_desktop.reading.ranking import rank_papers
from ckm_desktop.workspace import Workspace

FEWEST_PAPERS = 5  # a thinner window merges into the next
SMALLEST_POOL = 60
RECENT_HISTORY = timedelta(days=365)
# Each full text costs a paced request, so only the best papers get one.
FULL_TEXTS_AT_FIRST = 8
PAPERS_PER_FULL_TEXT = 48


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
    if pending := notebook.windows.pending(topic.id):
        if pending.span.end > until:
            return
        yield pending

    def store(chosen: _Selection) -> None:
        notebook.windows.open(topic.id, chosen.window, chosen.considered, chosen.passages)

    prepare = partial(_selections, workspace, topic, until)
    with closing(one_ahead(notebook, prepare, store, job)) as selections:
        yield from (selection.window for selection in selections)


def _selections(workspace: Workspace, topic: Topic, until: date, job: Job) -> Iterator[_Selection]:
    store = workspace.notebook.windows
    windows = store.done(topic.id)
    if not windows and until >= topic.since - DAY and (first := _initial(workspace, topic, job)):
        windows.append(first.window)
        yield first

    reached = workspace.notebook.clock.really_reached(topic.id, workspace.today())
    ahead = timetable.spans_ahead(topic, windows, until, reached)
    number = max((window.number for window in windows), default=0)
    start = None
    for span in ahead:
        start = start or span.start
        gather(workspace, topic, span.end, job, today=until)
        candidates = store.unconsidered(topic.id, Span(topic.since, span.end))
        merged = Span(start, span.end)
        best = _best(workspace, topic, candidates, merged, job)
        if len(best) < (1 if span is ahead[-1] else FEWEST_PAPERS):
            continue
        chosen = best[: timetable.reading_cap(topic.plan, merged)]
        number += 1
        window = Window(number, merged, len(candidates), len(chosen))
        yield _with_passages(workspace, topic, window, candidates, chosen, job)
        start = None


def full_texts(window: Window) -> int:
    """How many of a window's papers are read beyond their abstracts."""
    wanted = window.papers // PAPERS_PER_FULL_TEXT if window.number else FULL_TEXTS_AT_FIRST
    return min(window.papers, max(1, wanted))


def _initial(workspace: Workspace, topic: Topic, job: Job) -> _Selection | None:
    gather_history(workspace, topic, job)
    end = topic.since - DAY
    candidates = workspace.notebook.windows.unconsidered(topic.id, Span(date.min, end))
    best = _best(workspace, topic, candidates, Span(end, end), job)
    if not (chosen := best[: topic.plan.initial_papers]):
        return None
    span = Span(min(paper.published for paper in chosen), end)
    window = Window(0, span, len(candidates), len(chosen))
    return _with_passages(workspace, topic, window, candidates, chosen, job)


def _best(
    workspace: Workspace, topic: Topic, candidates: list[Paper], span: Span, job: Job
) -> list[Paper]:
    """A day's few papers are ranked among earlier ones, which show what the topic is about."""
    readable = {paper.id: paper for paper in candidates if paper.abstract}
    if not readable:
        return []
    pool = list(readable.values())
    if (lacking := SMALLEST_POOL - len(pool)) > 0:
        before = Span(span.start - RECENT_HISTORY, span.start - DAY)
        pool += workspace.notebook.papers.of_topic(topic.id, before)[-lacking:]
    ranked = rank_papers(workspace, topic, pool, span.end, job)
    return [entry.paper for entry in ranked if entry.on_topic and entry.paper.id in readable]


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
