"""Writers queue, across threads and processes, so that a run of commits cannot starve an edit.

A turn includes the checkpoint after a commit, which SQLite's own lock does not. Before SQLite
3.51.3, another connection's commit at the start of a checkpoint could damage the file.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ckm_desktop.domain.errors import CkmError

_POLL_SECONDS = 0.003


class Turns:
    """Whoever is next holds a second lock, which the last writer must pass to write again."""

    def __init__(self, database: Path, *, shared: bool) -> None:
        self._database, self._shared = database, shared
        self._next_writer, self._writer = threading.Lock(), threading.Lock()

    @contextmanager
    def take(self, seconds: float) -> Iterator[None]:
        with ExitStack() as held:
            with self._next_writer:
                if not self._writer.acquire(timeout=seconds):
                    raise self._busy()
            held.callback(self._writer.release)
            if self._shared:
                self._wait_for_processes(held, seconds)
            yield

    def _wait_for_processes(self, held: ExitStack, seconds: float) -> None:
        def lock(name: str) -> FileLock:
            path = self._database.parent / "locks" / name
            return FileLock(path, timeout=seconds, poll_interval=_POLL_SECONDS)

        try:
            with lock("next-writer"):
                held.enter_context(lock("writer"))
        except Timeout:
            raise self._busy() from None
        except OSError as error:
            raise CkmError(
                f"The notebook {self._database} cannot be written ({error.strerror}); "
                "make its folder writable and check its free space."
            ) from error

    def _busy(self) -> CkmError:
        return CkmError(f"The notebook {self._database} is busy with other work; try again.")
