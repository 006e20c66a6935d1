import multiprocessing
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ckm_desktop.app.workers import MOST_PROCESSES, WorkerPool
from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.text.query import parse_query


@pytest.fixture
def compute():
    compute = WorkerPool()
    yield compute
    compute.close()


def is_running(pid):
    return pid in [child.pid for child in multiprocessing.active_children()]


def test_one_process_serves_calls_in_turn_and_outlives_their_errors(compute):
    pid = compute.run(Job(), os.getpid)
    with pytest.raises(CkmError, match="unclosed"):
        compute.run(Job(), parse_query, text='"open')
    assert compute.run(Job(), os.getpid) == pid != os.getpid()


@pytest.mark.skipif(not hasattr(os, "nice"), reason="needs POSIX priorities")
def test_work_runs_at_low_priority(compute):
    assert compute.run(Job(), os.nice, 0) == max(os.nice(0), 15)


def test_a_long_call_blocks_no_other_and_can_be_cancelled(compute):
    job = Job()
    with ThreadPoolExecutor() as threads:
        long = threads.submit(compute.run, job, time.sleep, 600)
        assert compute.run(Job(), abs, -2) == 2
        job.cancel()
        with pytest.raises(CancelledError):
            long.result()


def test_a_killed_process_gives_a_sentence_and_is_replaced(compute):
    with pytest.raises(CkmError, match="background process stopped"):
        compute.run(Job(), os._exit, 1)
    assert compute.run(Job(), abs, -2) == 2


def test_an_idle_process_exits():
    compute = WorkerPool(idle_seconds=0.01)
    pid = compute.run(Job(), os.getpid)
    for timer in [thread for thread in threading.enumerate() if type(thread) is threading.Timer]:
        if timer.interval == 0.01:
            timer.join()
    assert not is_running(pid)


def test_closing_stops_processes_and_refuses_more_work(compute):
    pid = compute.run(Job(), os.getpid)
    compute.close()
    assert not is_running(pid)
    with pytest.raises(CancelledError):
        compute.run(Job(), os.getpid)


def test_many_calls_at_once_share_a_few_processes(compute):
    def call(_):
        compute.run(Job(), time.sleep, 0.05)
        return compute.run(Job(), os.getpid)

    with ThreadPoolExecutor(3 * MOST_PROCESSES) as threads:
        assert len(set(threads.map(call, range(3 * MOST_PROCESSES)))) <= MOST_PROCESSES


def test_what_the_user_looks_at_does_not_wait_for_background_work(compute):
    background = Job()
    with ThreadPoolExecutor(MOST_PROCESSES + 1) as threads:
        try:
            for _ in range(MOST_PROCESSES):
                threads.submit(compute.run, background, time.sleep, 600)
            assert threads.submit(compute.run, Job(urgent=True), abs, -2).result(60) == 2
        finally:
            background.cancel()
