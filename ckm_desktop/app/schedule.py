"""Which topics are due, the record kept of each job, and the backup beside a run."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ckm_desktop.core.errors import CancelledError, CkmError, DamagedError
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Activity, JobOutcome, Schedule, Topic, TopicKind
from ckm_desktop.workspace import Workspace

_PERIOD_DAYS = {Schedule.DAILY: 1, Schedule.WEEKLY: 7}
# A run at midnight would come just before arXiv's announcement in Europe and Africa.
_FIRST_HOUR = 5
_FIRST_WAIT = timedelta(minutes=15)
_LONGEST_WAIT = timedelta(hours=8)


def is_scheduled(topic: Topic) -> bool:
    return topic.kind is TopicKind.TRACKED and not topic.paused


def due_topics(workspace: Workspace, now: datetime | None = None) -> list[Topic]:
    now = now or datetime.now().astimezone()
    notebook = workspace.notebook
    return [
        topic
        for topic in filter(is_scheduled, notebook.topics.visible())
        if _is_due(workspace, topic, notebook.activity.cycles(topic.id), now)
    ]


def _is_due(workspace: Workspace, topic: Topic, cycles: list[Activity], now: datetime) -> bool:
    today = workspace.today()
    if not cycles:
        return topic.created != today  # the first run is left to whoever has just added it
    last = cycles[0]
    if last.outcome is JobOutcome.DONE:
        days, period = (today - last.day).days, _PERIOD_DAYS[topic.schedule]
        # A run dated after tomorrow means that the clock was wrong; a time zone cannot do that.
        return days > period or (days == period and now.hour >= _FIRST_HOUR) or days < -1
    if last.outcome is JobOutcome.CANCELLED:
        return True
    failures = sum(cycle.outcome in (JobOutcome.FAILED, JobOutcome.UNFINISHED) for cycle in cycles)
    wait = min(_LONGEST_WAIT, _FIRST_WAIT * 2 ** min(failures - 1, 10))
    return abs(now - last.started - timedelta(seconds=last.seconds)) >= wait


@contextmanager
def recorded(
    workspace: Workspace, title: str, topic_id: int | None, job: Job, *, is_cycle: bool = False
) -> Iterator[None]:
    """Record the block and how it ended. The schedule and Today go by the cycles recorded."""
    store, before, start = workspace.notebook.activity, job.progress, time.monotonic()
    activity = store.add(
        Activity(
            title=title,
            topic_id=topic_id,
            is_cycle=is_cycle,
            day=workspace.today(),
            started=datetime.now(UTC),
        )
    )

    def finish(outcome: JobOutcome, reason: str = "") -> None:
        ended = replace(
            activity,
            seconds=time.monotonic() - start,
            outcome=outcome,
            reason=reason,
            stage=job.progress.stage,
            tokens=job.progress.tokens - before.tokens,
            cost=job.progress.cost - before.cost,
            notices=job.progress.notices[len(before.notices) :],
        )
        # A full disk must not hide the job's own result or failure.
        with suppress(CkmError):
            store.update(ended)

    try:
        yield
    except (CancelledError, KeyboardInterrupt):
        finish(JobOutcome.CANCELLED)
        raise
    except CkmError as error:
        finish(JobOutcome.FAILED, str(error))
        raise
    except Exception as error:
        # Only its kind is kept: the message of an unknown exception might quote a key.
        finish(JobOutcome.FAILED, f"An unexpected {type(error).__name__} stopped it; try again.")
        raise
    finish(JobOutcome.DONE)


@contextmanager
def backing_up(workspace: Workspace, job: Job) -> Iterator[None]:
    """Make the backup that is due beside the block's work, so that it adds little to the wait."""
    quiet = Job()
    with ThreadPoolExecutor(1) as thread:
        backup = thread.submit(workspace.notebook.backups.make_if_due, quiet)
        try:
            yield
            backup.exception()
        except KeyboardInterrupt:
            quiet.cancel()
            raise
    try:
        backup.result()
    except DamagedError:
        raise
    except CkmError as error:
        job.notice(str(error))
