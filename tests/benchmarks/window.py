"""From the start of the app to a filled Today, beside a bare window and an empty notebook."""

import os
import statistics
import subprocess
import sys

from tests.benchmarks.large_notebook import large_notebook, seconds

RUNS = 9

BARE = """
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([]); window = QMainWindow(); window.show(); application.processEvents()
print(flush=True)
"""
# The app as `ckm` starts it, reporting as soon as Today, or else the welcome, is painted.
APP = """
import os
from ckm_desktop.cli.main import ckm
from ckm_desktop.ui.pages.welcome import WelcomePage
from ckm_desktop.ui.widgets.card_painter import CardPainter
def filled(*_): print(flush=True); os._exit(0)
CardPainter.paint = WelcomePage.paintEvent = filled
ckm([])
"""


def start_time(script, folder):
    environment = {**os.environ, "CKM_NOTEBOOK": str(folder), "QT_QPA_PLATFORM": "offscreen"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as process:
        return seconds(process.stdout.readline)


def main():
    with large_notebook() as large:
        starts = ((BARE, large), (APP, large.with_name("empty")), (APP, large))
        rounds = [[start_time(*start) for start in starts] for _ in range(RUNS)]
    bare, empty, full = map(statistics.median, zip(*rounds, strict=True))
    print(f"Start of a bare PySide6 window: {bare:.2f} s")
    print(f"Start on an empty notebook: {empty:.2f} s")
    print(
        f"Start to a full Today: {full:.2f} s ({full / bare:.1f}x bare, {full / empty:.2f}x empty)"
    )


if __name__ == "__main__":
    main()
