"""Bring a topic up to a date, one published window at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date

from filelock import FileLock, Timeout

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Window
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.engines import generator_for, reader_for
from ckm_desktop.metabolism.selection import select_windows
from ckm_desktop.metabolism.step import History, Metabolism, publish
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace


class AlreadyRunningError(CkmError):
    """Another thread or process is working on the topic."""


@contextmanager
def topic_lock(notebook: Notebook, topic: Topic) -> Iterator[None]:
    """Held by whoever changes a topic's knowledge. One thread may take it more than once."""
    lock = FileLock(notebook.folder / "locks" / f"topic-{topic.id}", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise AlreadyRunningError(
            f"“{topic.name}” is already being updated; wait for that run to finish."
        ) from None
    try:
        yield
    finally:
        lock.release()


def run_cycle(workspace: Workspace, topic: Topic, until: date, job: Job) -> list[Window]:
    """Run every window that is due, resuming one that was stopped. Returns those published."""
    notebook = workspace.notebook
    published = []
    with topic_lock(notebook, topic), closing(select_windows(workspace, topic, until, job)) as due:
        metabolism = Metabolism(
            workspace, topic, reader_for(workspace, topic), generator_for(workspace, topic)
        )
        for window in due:
            outcome = metabolism.step(_history(notebook, topic), window, job)
            publish(notebook, topic, outcome)
            job.committed()
            published.append(outcome.window)
    if dropped := sum(window.dropped for window in published):
        job.notice(f"Dropped {counted(dropped, 'item')} that failed the evidence checks.")
    return published


def _history(notebook: Notebook, topic: Topic) -> History:
    return History(
        notebook.knowledge.state(topic.id),
        tuple(notebook.windows.done(topic.id)),
        tuple(notebook.hypotheses.of_topic(topic.id)),
        notebook.knowledge.next_number(topic.id),
    )
