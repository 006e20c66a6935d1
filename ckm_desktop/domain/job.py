"""How long work reports progress and learns that it should stop."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from ckm_desktop.domain.errors import CancelledError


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
        self.progress = Progress()
        self._listener = listener
        self._cancelled = threading.Event()
        self._lock = threading.Lock()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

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
