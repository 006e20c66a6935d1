"""The one bridge between worker threads and the event loop, for jobs and for edits.

A widget whose last reference goes on a worker thread is destroyed at an arbitrary later moment,
which can crash Qt. So only the UI thread lets go of callbacks, and only it collects garbage.
"""

import gc
import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QUndoCommand
from shiboken6 import isValid

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.job import Job, Progress
from ckm_desktop.core.strings import counted, dollars

T = TypeVar("T")

_COLLECT_MS = 500
_BUSY_COLLECT_MS = 100  # a job makes many objects, and a collection takes as long as they are many
_BUSY_THRESHOLD_FACTOR = 10  # full collections are rarer beside a job, where each takes four frames
_NICENESS = 5  # less than the worker processes', since a thread may be holding the GIL


def delayed(owner: QObject, milliseconds: int, slot: Callable[[], object]) -> QTimer:
    """A timer that calls the slot once, so long after its latest `start()`."""
    timer = QTimer(owner, singleShot=True, interval=milliseconds)
    timer.timeout.connect(slot)
    return timer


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
    """Threads whose results and exceptions arrive on the UI thread.

    A task starts once the event loop has painted, so as not to contend with that for the GIL.
    Results arrive one to a turn, so that input is handled between them.
    """

    _finished = Signal(int)

    def __init__(self, name: str, threads: int, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: dict[int, _Task] = {}
        self._tickets = count()
        self._closed = False
        self._executor = ThreadPoolExecutor(threads, name, _lower_priority)
        self._waiting: deque[int] = deque()
        self._done: deque[int] = deque()
        self._next_turn = delayed(self, 0, self._take_turn)
        self._finished.connect(self._note_finished, Qt.ConnectionType.QueuedConnection)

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
            self._waiting.append(ticket)
            self._next_turn.start()

    def close(self) -> None:
        """Finish the work already submitted, and deliver nothing more."""
        self._closed = True
        self._start_waiting()
        self._executor.shutdown()

    def _take_turn(self) -> None:
        self._start_waiting()
        if len(self._done) > 1:
            self._next_turn.start()  # first, since the receiver may raise
        if self._done:
            self._deliver(self._done.popleft())

    def _start_waiting(self) -> None:
        while self._waiting:
            self._executor.submit(self._work, self._waiting.popleft())

    def _note_finished(self, ticket: int) -> None:
        self._done.append(ticket)
        self._next_turn.start()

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


def _lower_priority() -> None:
    """Let the UI thread have a core first. Windows and macOS favour it by themselves."""
    if sys.platform == "linux":  # where each thread has a niceness of its own
        os.nice(_NICENESS)


class GarbageCollector(QTimer):
    """Does the automatic collector's work on the UI thread, until closed."""

    def __init__(self, parent: QObject, busy: Callable[[], object]) -> None:
        super().__init__(parent, interval=_COLLECT_MS)
        self._busy = busy
        self.timeout.connect(self._collect)
        gc.disable()
        self.start()

    def close(self) -> None:
        self.stop()
        gc.enable()

    def _collect(self) -> None:
        young, middle, old = gc.get_count()
        most_young, most_middle, most_old = gc.get_threshold()
        if busy := self._busy():
            most_old *= _BUSY_THRESHOLD_FACTOR
        self.setInterval(_BUSY_COLLECT_MS if busy else _COLLECT_MS)
        if young > most_young:
            gc.collect(2 if old > most_old else int(middle > most_middle))


class RunningJob(QObject):
    """A job as the UI thread sees it."""

    progressed = Signal()
    finished = Signal()  # however it ended
    _reported = Signal()

    def __init__(self, title: str, topic_id: int | None) -> None:
        super().__init__()
        self.title = title
        self.topic_id = topic_id
        self.job = Job(self._note_progress)
        self._announced = True
        self._reported.connect(self._announce, Qt.ConnectionType.QueuedConnection)

    @property
    def progress(self) -> Progress:
        return self.job.progress

    @property
    def status(self) -> str:
        progress = self.progress
        if self.job.cancelled:
            return "Cancelling…"
        count = f"{progress.done:,} of {progress.total:,}" if progress.total else ""
        parts = [progress.stage or "Starting", count, spending(progress.tokens, progress.cost)]
        return " · ".join(filter(None, parts))

    def cancel(self) -> None:
        self.job.cancel()
        self._announce()

    def _note_progress(self, _: Progress) -> None:
        # At most one report waits in the event queue, however fast the worker makes them.
        if self._announced and isValid(self):
            self._announced = False
            self._reported.emit()

    def _announce(self) -> None:
        self._announced = True
        if isValid(self):  # it is deleted once the job has ended
            self.progressed.emit()


def spending(tokens: int, cost: float) -> str:
    if not tokens:
        return ""
    return counted(tokens, "token") + (f" · {dollars(cost)}" if cost else "")


class EditCommand(QUndoCommand):
    """Made after its edit has happened. Undo and redo are handed to `write`."""

    def __init__(
        self,
        function: Callable[[], Edit],
        edit: Edit,
        write: Callable[[Callable[[], object]], None],
    ) -> None:
        super().__init__(edit.label)
        self._function = function
        self._edit = edit  # from here on, touched only by the writer
        self._write = write
        self._applied = True

    def undo(self) -> None:
        self._applied = False
        self._write(lambda: self._edit.undo())

    def redo(self) -> None:
        if not self._applied:
            self._applied = True
            self._write(self._apply)

    def _apply(self) -> None:
        self._edit = self._function()
