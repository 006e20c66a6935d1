"""The one bridge between worker threads and the event loop.

A widget whose last reference goes on a worker thread is destroyed at an arbitrary later moment,
which can crash Qt. So only the UI thread lets go of callbacks, and only it collects garbage.
"""

import gc
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

T = TypeVar("T")

_COLLECT_MS = 500
_NICENESS = 5  # less than the worker processes', since a thread may be holding the GIL


@dataclass(slots=True)
class _Task:
    function: Callable[[], Any]
    then: Callable[[Any], object]
    failed: Callable[[Exception], object]
    result: Any = None
    error: Exception | None = None

    def run(self) -> None:
        try:
            self.result = self.function()
        except Exception as error:
            self.error = error


class Pool(QObject):
    """Threads whose results and exceptions arrive on the UI thread."""

    _finished = Signal(int)

    def __init__(self, name: str, threads: int, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: dict[int, _Task] = {}
        self._tickets = count()
        self._closed = False
        self._executor = ThreadPoolExecutor(threads, name, _give_way)
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._tasks

    def submit(
        self,
        function: Callable[[], T],
        then: Callable[[T], object],
        failed: Callable[[Exception], object],
    ) -> None:
        if not self._closed:
            ticket = next(self._tickets)
            self._tasks[ticket] = _Task(function, then, failed)
            self._executor.submit(self._work, ticket)

    def close(self) -> None:
        """Finish the work already submitted, and deliver nothing more."""
        self._closed = True
        self._executor.shutdown()

    def _work(self, ticket: int) -> None:
        self._tasks[ticket].run()
        self._finished.emit(ticket)

    def _deliver(self, ticket: int) -> None:
        task = self._tasks.pop(ticket)
        if self._closed:
            return
        if task.error:
            task.failed(task.error)
        else:
            task.then(task.result)


def _give_way() -> None:
    """Let the UI thread have a core first. Windows and macOS favour it by themselves."""
    if sys.platform == "linux":  # where each thread has a niceness of its own
        os.nice(_NICENESS)


class GarbageCollector(QTimer):
    """Does the automatic collector's work on the UI thread, until closed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_COLLECT_MS)
        self.timeout.connect(self._collect)
        gc.disable()
        self.start()

    def close(self) -> None:
        self.stop()
        gc.enable()

    def _collect(self) -> None:
        due = [now > most for now, most in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[2] else int(due[1]))
