"""One request at a time to a server, with a pause between, across threads and processes."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import file_stem
from ckm_desktop.domain.waiting import POLL_SECONDS


class UnreachableError(SourceError):
    """The request never arrived, so the next one need not wait."""


class Pace:
    """Kept in the user's state folder, so that all notebooks share the server's allowance."""

    def __init__(self, server: str, seconds: float) -> None:
        self.seconds = seconds
        folder = platformdirs.user_state_path("ckm-desktop", appauthor=False)
        self._stamp: Path = folder / f"pace-{file_stem(server)}"

    @contextmanager
    def turn(self, job: Job) -> Iterator[None]:
        """Wait until the server is free and rested; the next pause starts when the block ends."""
        lock = self._acquire(job)
        sent = True
        try:
            yield
        except UnreachableError:
            sent = False
            raise
        finally:
            with suppress(OSError):
                if sent:
                    self._stamp.touch()
                else:
                    self._stamp.unlink()
            lock.release()

    def _acquire(self, job: Job) -> FileLock:
        lock = FileLock(self._stamp.with_suffix(".lock"), blocking=False)
        try:
            self._stamp.parent.mkdir(parents=True, exist_ok=True)
            while True:
                job.check()
                with suppress(Timeout):
                    lock.acquire()
                    if self._rested():
                        self._stamp.touch()  # in case this process dies during its request
                        return lock
                    lock.release()
                # Waiting unlocked, for a random while, lets a preview in between a job's pages.
                job.sleep(random.uniform(0, 2 * POLL_SECONDS))
        except OSError as error:
            raise SourceError(
                f"Requests cannot be paced because {self._stamp.parent} is not writable; "
                "make it writable."
            ) from error

    def _rested(self) -> bool:
        # A stamp from the future means that the clock was put back.
        stamp = self._stamp
        return not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) >= self.seconds
