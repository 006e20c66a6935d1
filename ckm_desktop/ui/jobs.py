"""A job as the window sees it."""

from PySide6.QtCore import QObject, Qt, Signal
from shiboken6 import isValid

from ckm_desktop.domain.job import Job, Progress
from ckm_desktop.domain.text import counted, dollars


class RunningJob(QObject):
    progressed = Signal()
    finished = Signal()  # however it ended
    _reported = Signal()

    def __init__(self, title: str, topic_id: int | None) -> None:
        super().__init__()
        self.title = title
        self.topic_id = topic_id
        self.job = Job(self._note_progress)
        self._announced = True
        self._reported.connect(self._announce, Qt.ConnectionType.QueuedConnection)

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
        if self._announced and isValid(self):
            self._announced = False
            self._reported.emit()

    def _announce(self) -> None:
        self._announced = True
        if isValid(self):  # it is deleted once the job has ended
            self.progressed.emit()


def spending(tokens: int, cost: float) -> str:
    if not tokens:
        return ""

    return counted(tokens, "token") + (f" · {dollars(cost)}" if cost else "")
