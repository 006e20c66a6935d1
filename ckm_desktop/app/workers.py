"""Low-priority processes for work that would otherwise hold the window's GIL.

A process pool from a library would not do: `concurrent.futures` cannot cancel a running call, and
Pebble starts every process at once, never stops an idle one, and keeps none for urgent work.
"""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, ParamSpec, TypeVar

from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.job import POLL_SECONDS, Job

P = ParamSpec("P")
T = TypeVar("T")

# Each grows to about 300 MB. One is kept for urgent jobs.
MOST_PROCESSES = 3
# A restart costs a second of imports, so a cancelled call may finish if it is nearly done.
_GRACE_SECONDS = 0.3
_BELOW_NORMAL_PRIORITY_CLASS = 0x4000
_NICENESS = 15


class WorkerPool:
    """Each call takes an idle process or starts one, and waits only when all allowed are busy."""

    def __init__(self, idle_seconds: float = 120) -> None:
        self._idle_seconds = idle_seconds
        self._lock = threading.Lock()
        self._slots = threading.Semaphore(MOST_PROCESSES)
        self._background_slots = threading.Semaphore(MOST_PROCESSES - 1)
        self._busy: set[_Worker] = set()
        self._idle: dict[_Worker, threading.Timer] = {}
        self._closed = False

    def run(self, job: Job, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        job.check()
        turn = nullcontext() if job.urgent else _acquired(self._background_slots, job)
        with turn, _acquired(self._slots, job):
            succeeded, outcome = self._call(job, (function, args, kwargs))
        job.check()
        if not succeeded:
            raise outcome
        result: T = outcome
        return result

    def _call(self, job: Job, request: object) -> tuple[bool, Any]:
        worker = self._take()
        try:
            answer = worker.call(job, request)
        except BaseException as error:
            with self._lock:
                self._busy.remove(worker)
            worker.stop()
            if not isinstance(error, EOFError | OSError):
                raise
            if self._closed:
                raise CancelledError from None
            raise CkmError(
                "A background process stopped, perhaps for lack of memory; try again."
            ) from error
        self._set_idle(worker)
        return answer

    def close(self) -> None:
        """Stop every process. Calls in progress, and later ones, are cancelled."""
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()
            idle = list(self._idle)
        for worker in idle:
            self._expire(worker)

    def _take(self) -> "_Worker":
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._idle:
                # The one used last has the most modules loaded, and the others can then expire.
                worker, timer = self._idle.popitem()
                timer.cancel()
            else:
                worker = _Worker()
            self._busy.add(worker)
            return worker

    def _set_idle(self, worker: "_Worker") -> None:
        timer = threading.Timer(self._idle_seconds, self._expire, [worker])
        timer.daemon = True
        with self._lock:
            self._busy.remove(worker)
            self._idle[worker] = timer
            timer.start()

    def _expire(self, worker: "_Worker") -> None:
        with self._lock:
            timer = self._idle.pop(worker, None)
        if timer:
            timer.cancel()
            worker.stop()


@contextmanager
def _acquired(slots: threading.Semaphore, job: Job) -> Iterator[None]:
    while not slots.acquire(timeout=POLL_SECONDS):
        job.check()
    try:
        yield
    finally:
        slots.release()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end,), daemon=True)
        self.process.start()
        far_end.close()
        _lower_priority(self.process)  # by the parent, so that the child's imports are covered

    def call(self, job: Job, request: object) -> tuple[bool, Any]:
        self._pipe.send(request)
        while not self._pipe.poll(POLL_SECONDS):
            if job.cancelled and not self._pipe.poll(_GRACE_SECONDS):
                raise CancelledError
        answer: tuple[bool, Any] = self._pipe.recv()
        return answer

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C stops
    try:
        while True:
            function, args, kwargs = pipe.recv()
            try:
                pipe.send((True, function(*args, **kwargs)))
            except Exception as error:
                error.add_note(traceback.format_exc())
                pipe.send((False, error))
            del function, args, kwargs
    except (EOFError, ConnectionError):
        return  # the parent has gone


def _lower_priority(process: BaseProcess) -> None:
    if sys.platform == "win32":
        from ctypes import c_void_p, windll

        windll.kernel32.SetPriorityClass(c_void_p(process.sentinel), _BELOW_NORMAL_PRIORITY_CLASS)
    elif process.pid:
        with suppress(ProcessLookupError):  # the first call reports that it has stopped
            os.setpriority(os.PRIO_PROCESS, process.pid, max(os.nice(0), _NICENESS))
