"""The real app, started as `ckm` starts it, in the hands of a scripted user."""

import os
import time
import traceback
from collections import defaultdict
from multiprocessing import get_context

from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

BEAT_MS = 2


class Heartbeat(QTimer):
    """A timer that is late by as long as the loop stalls."""

    def __init__(self):
        super().__init__(interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        self.activity, self.gaps, self._last = "", defaultdict(list), time.perf_counter()
        self.timeout.connect(self._beat)
        self.start()

    def _beat(self):
        before, self._last = self._last, time.perf_counter()
        self.gaps[self.activity].append((self._last - before) * 1000 - BEAT_MS)


def drive(folder, user):
    """`user(window)` is a generator, which yields how many milliseconds to pause.

    What it returns is passed on, and must be small enough to wait in a pipe.
    """
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as `ckm` does
    spawning = get_context("spawn")
    results = spawning.SimpleQueue()
    process = spawning.Process(target=_run, args=(folder, user, results))
    process.start()
    process.join()
    if process.exitcode or results.empty():
        raise SystemExit("The scripted user did not finish.")
    return results.get()


def press(key):
    QTest.keyClick(QApplication.focusWidget(), key)


def until(condition):
    while not condition():
        yield 5


def settled(window):
    yield 5
    yield from until(lambda: window.context.idle)


def _run(folder, user, results):
    os.environ["CKM_NOTEBOOK"] = str(folder)
    from ckm_desktop.ui.shell.main_window import MainWindow
    from ckm_desktop.ui.shell.start import run_app

    def act(steps):
        try:
            QTimer.singleShot(next(steps), lambda: act(steps))
        except StopIteration as finished:
            results.put(finished.value)
            QApplication.exit()
        except Exception:
            traceback.print_exc()
            os._exit(1)

    def show(window):
        window.resize(1280, 800)  # the offscreen platform's own screen is smaller
        window.setVisible(True)
        window.activateWindow()
        QTimer.singleShot(0, lambda: act(user(window)))

    MainWindow.show = show
    run_app()
