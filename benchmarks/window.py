"""From the start of the app to a filled Today, beside a bare window and an empty notebook."""

import os
import statistics
import subprocess
import sys

from benchmarks.large_notebook import large_notebook, seconds
from benchmarks.thresholds import at_most, require

RUNS = 9
MOST_TIMES_BARE, MOST_TIMES_EMPTY = 8, 1.3

BARE = """
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([]); window = QMainWindow(); window.show(); application.processEvents()
print(flush=True)
"""
# The app as `ckm` starts it, reporting as soon as Today, or else the welcome, is painted.
APP = """
import os
from PySide6.QtWidgets import QApplication
from ckm_desktop.cli.main import ckm
from ckm_desktop.ui.shell.pages import WelcomePage
from ckm_desktop.ui.widgets.card_painter import CardPainter
def filled(*_): print(flush=True); {leave}
CardPainter.paint = WelcomePage.paintEvent = filled
ckm([])
"""
QUITTING, CRASHING = APP.format(leave="QApplication.exit()"), APP.format(leave="os._exit(0)")


def start_time(script, folder):
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "CKM_NOTEBOOK": str(folder)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed app is compiled
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as process:
        took = seconds(process.stdout.readline)
        process.communicate()
    return took


def main():
    with large_notebook() as large:
        starts = ((BARE, large), (QUITTING, large.with_name("empty")), (QUITTING, large))
        rounds = [[start_time(*start) for start in starts] for _ in range(RUNS)]
        checked = statistics.median([start_time(CRASHING, large) for _ in range(4)][1:])
    bare, empty, full = map(statistics.median, zip(*rounds, strict=True))
    print(f"Start of a bare PySide6 window: {bare:.2f} s")
    print(f"Start on an empty notebook: {empty:.2f} s")
    print(
        f"Start to a full Today: {full:.2f} s ({full / bare:.1f}x bare, {full / empty:.2f}x empty)"
    )
    print(f"The same after a crash, which has the notebook checked first: {checked:.2f} s")
    require(
        [
            at_most("Times a bare window", full / bare, MOST_TIMES_BARE),
            at_most("Times an empty notebook", full / empty, MOST_TIMES_EMPTY),
        ]
    )


if __name__ == "__main__":
    main()
