"""Preparing the next thing on another thread while a job is busy with the present one."""

import math
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.waiting import finishes
from ckm_desktop.notebook import Notebook

T = TypeVar("T")


class _Scout(Job):
    """Part of a job, whose stages are shown only while that job has nothing else to do."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self.awaited = True

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        super().report(stage, done, total)
        if self.awaited:
            self._job.report(stage, done, total)

    def committed(self) -> None:
        self._job.committed()

    def notice(self, sentence: str) -> None:
        self._job.notice(sentence)


def one_ahead(
    notebook: Notebook, prepare: Callable[[Job], Iterator[T]], store: Callable[[T], None], job: Job
) -> Generator[T, None, None]:
    """Each item is stored when the caller asks for it, and then work on the next begins.

    A failure is raised in its item's turn. Closing the iterator stops the work under way.
    """
    scout = _Scout(job)
    items = prepare(scout)

    def following() -> T | None:
        with closing(notebook.database):
            return next(items, None)

    with ThreadPoolExecutor(1, "next window") as thread:
        try:
            coming = thread.submit(following)
            while finishes(coming, job, math.inf) and (item := coming.result()) is not None:
                store(item)
                scout.awaited = False
                coming = thread.submit(following)
                yield item
                scout.awaited = True
        finally:
            scout.cancel()
