import threading
from contextlib import closing

import pytest

from ckm_desktop.core.errors import CancelledError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.selection import prefetched


def test_the_next_item_is_prepared_quietly_and_stored_only_when_asked_for(notebook):
    stored, prepared, job = [], threading.Event(), Job()

    def prepare(scout):
        scout.report("First")
        yield 1
        scout.report("Second")
        scout.notice("Worth knowing.")
        prepared.set()
        yield 2

    items = prefetched(notebook, prepare, stored.append, job)

    assert next(items) == 1
    assert prepared.wait(30)
    assert (stored, job.progress.stage, job.progress.notices) == ([1], "First", ("Worth knowing.",))
    assert (list(items), stored) == ([2], [1, 2])


def test_a_failure_waits_for_its_turn(notebook):
    def prepare(_scout):
        yield 1
        raise SourceError("arXiv is failing; try again later.")

    items = prefetched(notebook, prepare, lambda _: None, Job())

    assert next(items) == 1
    with pytest.raises(SourceError):
        next(items)


@pytest.mark.parametrize("cancelled", [False, True])
def test_closing_or_cancelling_stops_the_work_under_way(notebook, cancelled):
    job, begun, stopped = Job(), threading.Event(), threading.Event()

    def prepare(scout):
        yield 1
        begun.set()
        with pytest.raises(CancelledError):
            scout.sleep(30)
        stopped.set()

    with closing(prefetched(notebook, prepare, lambda _: None, job)) as items:
        next(items)
        assert begun.wait(30)
        if cancelled:
            job.cancel()
            with pytest.raises(CancelledError):
                next(items)

    assert stopped.is_set()
