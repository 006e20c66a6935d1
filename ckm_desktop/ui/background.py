"""The one bridge between worker threads and the event loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

T = TypeVar("T")


class Pool(QObject):
    """Threads whose results and exceptions arrive on the UI thread."""

    _posted = Signal(object)

    def __init__(self, name: str, threads: int, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self._closed = False
        self._executor = ThreadPoolExecutor(threads, name)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        function: Callable[[], T],
        then: Callable[[T], object],
        failed: Callable[[Exception], object],
    ) -> None:
        def work() -> None:
            try:
                outcome = partial(then, function())
            except Exception as error:
                outcome = partial(failed, error)
            self.post(partial(self._finish, outcome))

        if not self._closed:
            self.pending += 1
            self._executor.submit(work)

    def post(self, function: Callable[[], object]) -> None:
        """From any thread, have the UI thread call a function."""
        self._posted.emit(function)

    def close(self) -> None:
        """Finish the work already submitted, and deliver nothing more."""
        self._closed = True
        self._executor.shutdown()

    def _finish(self, outcome: Callable[[], object]) -> None:
        self.pending -= 1
        outcome()

    def _call(self, function: Callable[[], object]) -> None:
        if not self._closed:
            function()
