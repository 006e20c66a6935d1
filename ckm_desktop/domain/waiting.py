"""Waiting on a service, and trying it again, in a way that Cancel can always interrupt."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job

T = TypeVar("T")

POLL_SECONDS = 0.05
LONGEST_BACKOFF_SECONDS = 30


class RetryableError(CkmError):
    """Worth `attempts` tries in all, after `wait` seconds if the service named a time."""

    def __init__(self, message: str, attempts: int, wait: float | None = None) -> None:
        super().__init__(message)
        self.attempts = attempts
        self.wait = wait


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start work on a thread of its own, which cannot keep the app from quitting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="request", daemon=True).start()
    return future


def finishes(future: Future[T], job: Job, seconds: float) -> bool:
    """Wait at most so long. A cancelled job stops waiting; the work itself goes on."""
    deadline = time.monotonic() + seconds
    while not wait([future], POLL_SECONDS).done:
        job.check()
        if time.monotonic() > deadline:
            return False
    return True


def interruptibly(work: Callable[[], T], job: Job) -> T:
    """For work that has its own timeout, or waits on the user, as a locked keyring does."""
    future = in_background(work)
    finishes(future, job, float("inf"))
    return future.result()


def with_retries(
    attempt: Callable[[], T], job: Job, *, first_pause: float = 1, stage: str = ""
) -> T:
    """Try again while `RetryableError` allows it, and report `stage` during each pause.

    Unless the service names a time, the pause doubles. Its random part keeps calls that failed
    together from returning together.
    """
    tried = 0
    while True:
        tried += 1
        try:
            return attempt()
        except RetryableError as error:
            if tried >= error.attempts:
                raise
            backoff = first_pause * (2 ** (tried - 1) + random.random())
            pause = min(backoff, LONGEST_BACKOFF_SECONDS) if error.wait is None else error.wait
        if stage:
            job.report(stage)
        job.sleep(pause)
