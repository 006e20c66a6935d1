"""Automatic backups where there is no window to make them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from ckm_desktop.domain.errors import CkmError, DamagedError
from ckm_desktop.domain.job import Job
from ckm_desktop.workspace import Workspace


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
