"""Today and the window's start, on 100,000 papers, 30 topics, 5,000 claims and 3,000 hypotheses.

python -m tests.benchmarks.window [FOLDER]    A folder keeps the made-up notebook between runs.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

from ckm_desktop.domain.hypothesis import CARD_FIELDS, Card
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.reading import Ranked
from ckm_desktop.domain.settings import EmbedderChoice, Settings
from ckm_desktop.routine.today import briefing
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_hypothesis, add_topic
from tests.support.mornings import claim, publish, record_cycle

TOPICS, PAPERS, WINDOWS, CLAIMS, CARDS = 30, 3334, 12, 14, 100
RUNS = 7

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


def fill(workspace):
    """Nothing has been triaged or caught up with, which is the most work for Today."""
    notebook, today, chance = workspace.notebook, workspace.today(), random.Random(0)
    notebook.preferences.save_settings(Settings(embedder=EmbedderChoice("none")))
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(5000)]

    def text(length):
        return " ".join(chance.choices(words, k=length)).capitalize() + "."

    for number in range(TOPICS):
        papers = [
            Paper(f"local:{number}-{n}", text(10), text(150), today - timedelta(days=n % 700))
            for n in range(PAPERS)
        ]
        topic = add_topic(notebook, text(3), papers, created=date(2024, 1, 1))
        ranked = [Ranked(paper, chance.random(), text(8), True) for paper in papers]
        notebook.reading.store_list(topic.id, ranked, {paper.id for paper in papers[:20]})
        with notebook.transaction():
            for window in range(WINDOWS):
                numbers = range(window * CLAIMS + 1, (window + 1) * CLAIMS + 1)
                publish(notebook, topic, window, [claim(n, window, text=text(25)) for n in numbers])
            for age in range(CARDS):
                card = Card(statement=text(35), **{name: text(30) for name in CARD_FIELDS})
                add_hypothesis(notebook, topic, card, generated=today - timedelta(days=7 * age))
        record_cycle(workspace, topic)


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def start_time(script, folder):
    environment = {**os.environ, "CKM_NOTEBOOK": str(folder), "QT_QPA_PLATFORM": "offscreen"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as process:
        return seconds(process.stdout.readline)


def main(scratch):
    large = Path(sys.argv[1]) if sys.argv[1:] else scratch / "large"
    workspace = Workspace(large)
    if not workspace.notebook.topics.all():
        fill(workspace)
    read = statistics.median(seconds(lambda: briefing(workspace)) for _ in range(RUNS))
    print(f"Today's briefing: {read * 1000:.0f} ms ({briefing(workspace).summary})")
    starts = ((BARE, large), (APP, scratch / "empty"), (APP, large))
    rounds = [[start_time(*start) for start in starts] for _ in range(RUNS)]
    bare, empty, full = map(statistics.median, zip(*rounds, strict=True))
    print(f"Start of a bare PySide6 window: {bare:.2f} s")
    print(f"Start on an empty notebook: {empty:.2f} s")
    print(
        f"Start to a full Today: {full:.2f} s ({full / bare:.1f}x bare, {full / empty:.2f}x empty)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
