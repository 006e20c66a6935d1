"""Waiting on a provider in a way that Cancel can always interrupt."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential_jitter

from ckm_desktop.domain.job import Job
from ckm_desktop.models.failures import TransientError

T = TypeVar("T")

POLL_SECONDS = 0.05
_backoff = wait_exponential_jitter(initial=1, max=30)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start work on a thread of its own, which cannot keep the app from quitting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="model call", daemon=True).start()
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


def with_retries(attempt: Callable[[], T], job: Job) -> T:
    """The one retry layer; the SDKs' own are off."""

    def failure(state: RetryCallState) -> TransientError:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, TransientError)
        return error

    def pause(state: RetryCallState) -> float:
        advertised = failure(state).wait
        return _backoff(state) if advertised is None else advertised

    return Retrying(
        retry=retry_if_exception_type(TransientError),
        stop=lambda state: state.attempt_number >= failure(state).attempts,
        wait=pause,
        sleep=job.sleep,
        reraise=True,
    )(attempt)
