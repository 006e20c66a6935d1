"""Long work: its progress, where it runs, and waits and retries that Cancel can interrupt."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from typing import Any, ParamSpec, Protocol, TypeVar

from ckm_desktop.core.errors import CancelledError, CkmError

P = ParamSpec("P")
T = TypeVar("T")

POLL_SECONDS = 0.05
LONGEST_BACKOFF_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str = ""
    done: int = 0
    total: int = 0  # zero while the amount of work is unknown
    tokens: int = 0
    cost: float = 0.0  # US dollars
    commits: int = 0  # rises whenever results become visible in the notebook
    notices: tuple[str, ...] = ()
    announcement: str = ""  # the latest notice that must be shown even for quiet work


class Job:
    """Handed to every slow function. Safe to use from any thread."""

    def __init__(
        self, listener: Callable[[Progress], None] | None = None, *, urgent: bool = False
    ) -> None:
        self.urgent = urgent  # the user is looking at the place where the result will appear
        self.unattended = False  # a schedule or a script started it
        self.progress = Progress()
        self._listener = listener
        self._states: dict[type, Any] = {}
        self._cancelled = threading.Event()
        self._lock = threading.Lock()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def state(self, kind: type[T]) -> T:
        """The job's one instance of a class, for what its steps must remember between them."""
        state: T = self._states.setdefault(kind, kind())
        return state

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Announce a step, and stop here if the job was cancelled."""
        self.check()
        self._update(lambda now: replace(now, stage=stage, done=done, total=total))

    def spend(self, tokens: int, cost: float) -> None:
        self._update(lambda now: replace(now, tokens=now.tokens + tokens, cost=now.cost + cost))

    def committed(self) -> None:
        self._update(lambda now: replace(now, commits=now.commits + 1))

    def notice(self, sentence: str) -> None:
        """Tell the user, once, something that does not stop the work."""
        if sentence not in self.progress.notices:
            self._update(lambda now: replace(now, notices=(*now.notices, sentence)))

    def announce(self, sentence: str) -> None:
        """A notice that is shown at once, even for work whose progress is not."""
        self.notice(sentence)
        self._update(lambda now: replace(now, announcement=sentence))

    def _update(self, change: Callable[[Progress], Progress]) -> None:
        with self._lock:
            progress = self.progress = change(self.progress)
        if self._listener:
            self._listener(progress)


class Compute(Protocol):
    def run(self, job: Job, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a module-level function whose arguments and result can be pickled."""
        ...


class InProcess:
    """For the command line, which has no event loop to keep free."""

    def run(self, job: Job, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        job.check()
        return function(*args, **kwargs)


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
