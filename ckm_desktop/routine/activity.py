"""Keep the history of jobs, whether the window or the command line ran them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from ckm_desktop.domain.activity import Activity, Outcome
from ckm_desktop.domain.errors import CancelledError, CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.workspace import Workspace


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

    def finish(outcome: Outcome, reason: str = "") -> None:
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
        finish(Outcome.CANCELLED)
        raise
    except CkmError as error:
        finish(Outcome.FAILED, str(error))
        raise
    except Exception as error:
        # Only its kind is kept: the message of an unknown exception might quote a key.
        finish(Outcome.FAILED, f"An unexpected {type(error).__name__} stopped it; try again.")
        raise
    finish(Outcome.DONE)
