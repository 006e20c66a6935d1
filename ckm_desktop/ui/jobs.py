"""A job as the window sees it."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal
from shiboken6 import isValid

from ckm_desktop.domain.job import Job, Progress
from ckm_desktop.domain.text import counted


class RunningJob(QObject):
    progressed = Signal()
    finished = Signal()  # however it ended

    def __init__(
        self, title: str, topic_id: int | None, post: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__()
        self.title = title
        self.topic_id = topic_id
        self.job = Job(self._note_progress)
        self._post = post
        self._announced = True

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
        if self._announced:
            self._announced = False
            self._post(self._announce)

    def _announce(self) -> None:
        self._announced = True
        if isValid(self):  # it is deleted once the job has ended
            self.progressed.emit()


def spending(tokens: int, cost: float) -> str:
    if not tokens:
        return ""
    dollars = f" · ${cost:.{2 if cost >= 0.1 else 4}f}" if cost else ""
    return counted(tokens, "token") + dollars
