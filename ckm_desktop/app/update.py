"""One topic's whole update, as the window, the schedule and `ckm run` all perform it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from ckm_desktop.app import demo
from ckm_desktop.app.schedule import recorded
from ckm_desktop.core.dates import refuse_future
from ckm_desktop.core.errors import ModelError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.cycle.files import sync_files
from ckm_desktop.cycle.running import run_cycle, topic_lock
from ckm_desktop.cycle.selection import gather_unread
from ckm_desktop.evaluation.watch import check_topic
from ckm_desktop.forecast.record import settle
from ckm_desktop.library.reading_list import refresh
from ckm_desktop.workspace import Workspace


def run_topic(
    workspace: Workspace, topic: Topic, job: Job, until: date | None = None
) -> list[Window]:
    today = workspace.today()
    refuse_future(until or today, today)
    until = min(until or today, demo.UNTIL if topic.kind is TopicKind.SAMPLE else today)
    notebook = workspace.notebook
    with (
        topic_lock(notebook, topic),
        recorded(workspace, f"Update “{topic.name}”", topic.id, job, is_cycle=True),
    ):
        if notebook.clock.forget_future(topic.id, today):
            job.notice(f"“{topic.name}” last ran on a day after today; check the computer's date.")
        windows = _update(workspace, topic, until, job)
        if until < topic.since:
            job.notice(f"“{topic.name}” starts on {topic.since}, so no window is due yet.")
        elif not notebook.windows.done(topic.id):
            job.notice(f"No papers match “{topic.name}” yet; try a broader name or query.")
    return windows


def _update(workspace: Workspace, topic: Topic, until: date, job: Job) -> list[Window]:
    """No failure of a model or a source stops the steps that can do without it.

    The first failure is raised at the end, so that the run counts as failed and is tried again.
    """
    failures: list[ModelError | SourceError] = []

    @contextmanager
    def deferring_failure() -> Iterator[None]:
        try:
            yield
        except (ModelError, SourceError) as failure:
            if failures and str(failure) != str(failures[0]):
                job.notice(str(failure))
            failures.append(failure)

    try:
        with deferring_failure():
            windows = run_cycle(workspace, topic, until, job)
    finally:
        sync_files(workspace.notebook, topic)
    if failures and isinstance(failures[0], ModelError):
        with deferring_failure():
            gather_unread(workspace, topic, until, job)
    refresh(workspace, topic, job)
    settle(workspace, topic, until, job)
    with deferring_failure():
        check_topic(workspace, topic, until, job)
    if failures:
        raise failures[0]
    return windows


def follow_votes(workspace: Workspace, topic: Topic, job: Job) -> None:
    """Rewrite the knowledge files, since a dismissal withdraws claims, and rank the list again."""
    try:
        sync_files(workspace.notebook, topic)
    finally:
        refresh(workspace, topic, job)
