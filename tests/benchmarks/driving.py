"""The real app, started as `ckm` starts it, in the hands of a scripted user."""

import os
import traceback
from multiprocessing import get_context

from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication


def drive(folder, user):
    """`user(window)` is a generator, which yields how many milliseconds to pause."""
    process = get_context("spawn").Process(target=_run, args=(folder, user))
    process.start()
    process.join()


def press(key):
    QTest.keyClick(QApplication.focusWidget(), key)


def until(condition):
    while not condition():
        yield 5


def settled(window):
    yield 5
    yield from until(lambda: window.context.idle)


def _run(folder, user):
    os.environ["CKM_NOTEBOOK"] = str(folder)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from ckm_desktop.ui.app import run_app
    from ckm_desktop.ui.main_window import MainWindow

    def act(steps):
        try:
            QTimer.singleShot(next(steps), lambda: act(steps))
        except StopIteration:
            QApplication.exit()
        except Exception:
            traceback.print_exc()
            QApplication.exit(1)

    def show(window):
        window.resize(1280, 800)  # the offscreen platform's own screen is smaller
        window.setVisible(True)
        window.activateWindow()
        QTimer.singleShot(0, lambda: act(user(window)))

    MainWindow.show = show
    run_app()
