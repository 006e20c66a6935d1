"""`python -m tests.ui.visitor STEP...` starts the application and acts in it as a user would."""

import subprocess
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from ckm_desktop.cli.main import ckm
from ckm_desktop.ui.maintenance.dialogs import BackupsDialog
from ckm_desktop.ui.maintenance.recovery import Recovery
from ckm_desktop.ui.shell import start
from ckm_desktop.ui.shell.main_window import MainWindow


def use_app(*steps):
    command, root = [sys.executable, "-m", __name__, *steps], Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=240)


def look(window):
    print(", ".join(topic.name for topic in window.topics.values()))


def quit_mid_cycle(window):
    [topic] = window.topics.values()
    running = window.context.run_topic(topic)
    running.progressed.connect(lambda: running.progress.commits and QApplication.exit())


# Each step waits for a kind of window, and then acts in it.
STEPS = {
    "look": (MainWindow, look),
    "backups": (MainWindow, lambda window: window.commands["backups"].trigger()),
    "quit": (MainWindow, lambda window: window.commands["quit"].trigger()),
    "quit-mid-cycle": (MainWindow, quit_mid_cycle),
    "restore": (BackupsDialog, lambda dialog: dialog.restore.click()),
    "recover": (Recovery, lambda dialog: dialog.restore.click()),
    "decline": (Recovery, Recovery.reject),
}


def main(steps):
    def take_step():
        for widget in QApplication.topLevelWidgets():
            ready = widget.isVisible() and (not hasattr(widget, "context") or widget.context.idle)
            if steps and isinstance(widget, STEPS[steps[0]][0]) and ready:
                STEPS[steps.pop(0)][1](widget)
                return

    def start_qt(start_qt=start._start_qt, **options):
        application = start_qt(**options)
        timer = QTimer(application, interval=20)
        timer.timeout.connect(take_step)
        timer.start()
        return application

    start._start_qt = start_qt
    ckm([])


if __name__ == "__main__":
    main(sys.argv[1:])
