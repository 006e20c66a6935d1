"""A clock on which waiting takes no real time, and a busy machine adds none.

Each thread's time is its own CPU time plus its simulated waits. A thread or a pool's task starts
at the time of whoever started it, and whoever takes a future's result moves on to when it was set.
A time is an array, so that one run can be timed under several limits at once.
"""

import queue
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np

TIMELINES = 2


def now():
    return getattr(threading.current_thread(), "waited", np.zeros(TIMELINES)) + time.thread_time()


def _move_to(moment):
    threading.current_thread().waited = moment - time.thread_time()


class Lanes:
    """Something that only so many may use at once: one count, or one for each timeline."""

    def __init__(self, count, rest=0):
        self._rest = rest  # seconds between one use of a lane and the next
        counts = np.broadcast_to(count, TIMELINES)
        self._free_at = [queue.PriorityQueue() for _ in counts]
        for lanes, number in zip(self._free_at, counts, strict=True):
            for _ in range(number):
                lanes.put(-np.inf)

    @contextmanager
    def turn(self, seconds=0):
        _move_to(np.maximum(now(), [lanes.get() for lanes in self._free_at]) + seconds)
        try:
            yield
        finally:
            for lanes, moment in zip(self._free_at, now() + self._rest, strict=True):
                lanes.put(moment)


@contextmanager
def across_threads():
    """While this lasts, time passes from thread to thread."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit
    set_result, result = Future.set_result, Future.result

    def timed_start(thread):
        thread.waited = now()
        start(thread)

    def timed_submit(pool, function, /, *arguments, **named):
        workers, submitted = vars(pool).setdefault("lanes", Lanes(pool._max_workers)), now()

        def task():
            _move_to(submitted)
            with workers.turn():
                return function(*arguments, **named)

        return submit(pool, task)

    def timed_set_result(future, value):
        future.set_at = now()
        set_result(future, value)

    def timed_result(future, timeout=None):
        value = result(future, timeout)
        _move_to(np.maximum(now(), getattr(future, "set_at", 0)))
        return value

    with ExitStack() as patches:
        for owner, name, timed in (
            (threading.Thread, "start", timed_start),
            (ThreadPoolExecutor, "submit", timed_submit),
            (Future, "set_result", timed_set_result),
            (Future, "result", timed_result),
        ):
            patches.enter_context(mock.patch.object(owner, name, timed))
        yield
