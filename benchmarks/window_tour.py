"""Each feature through the window: how long until its result, and the longest stall meanwhile."""

import time
from datetime import date
from functools import partial

from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

from benchmarks.driving import Heartbeat, press, settled
from benchmarks.large_notebook import corpus_file, library_topic
from benchmarks.memory import Peak
from ckm_desktop.library.topics import pause_topic
from ckm_desktop.ui.base.actions import PageName, Place, Tab
from ckm_desktop.ui.library.adding import import_dropped

TOPIC = "mixture of experts"
IMPORTED = 10_001  # so that they are spread over the corpus differently from the notebook's


def tour(window):
    workspace = window.context.workspace
    for other in workspace.notebook.topics.all():
        pause_topic(workspace, other)  # or the schedule would run them all as the date moves
    workspace.today = lambda: date(2024, 12, 31)
    topic = library_topic(workspace, TOPIC)
    QFileDialog.getSaveFileName = lambda *_: (str(workspace.notebook.folder.parent / "saved"), "")
    QFileDialog.getExistingDirectory = lambda *_: str(workspace.notebook.folder.parent)
    features = steps(window, topic, corpus_file(IMPORTED))
    yield 2000
    heart, peak = Heartbeat(), Peak()
    peak.start()
    window.context.toasted.connect(lambda toast: print(f"{'':39}({toast.text})"))
    for heart.activity, step in features:
        start, peak.most = time.perf_counter(), 0
        step()
        yield from settled(window)
        took, stall = time.perf_counter() - start, max(heart.gaps[heart.activity], default=0)
        memory = f"{peak.most:5.0f} MB" if peak.most else " " * 8
        print(f"{took:6.2f} s {memory} {stall:4.0f} ms stall  window: {heart.activity}", flush=True)
        heart.activity = ""
        yield 100
    return max(max(gaps, default=0) for activity, gaps in heart.gaps.items() if activity)


def steps(window, topic, papers):
    def visit(page, tab=None):
        return tab or page, partial(window.go, Place(page, tab))

    def command(name):
        return window.commands[name].label, window.commands[name].trigger

    def search(text):
        window.page.box.enter(text)

    def dialog():
        shown = (each for each in QApplication.topLevelWidgets() if each.isVisible())
        return next(each for each in shown if isinstance(each, QDialog))

    return (
        ("Six windows, vectors cached", partial(window.context.run_topic, topic)),
        visit(topic.id, Tab.PAPERS),
        ("Save a paper, and rank again", partial(press, "s")),
        visit(topic.id, Tab.KNOWLEDGE),
        visit(topic.id, Tab.HYPOTHESES),
        ("Prior art", partial(press, "3")),
        ("Pilot step", partial(press, "4")),
        ("Promote", partial(press, "p")),
        visit(topic.id, Tab.FORECASTS),
        visit(topic.id, Tab.INSIGHTS),
        visit(topic.id, Tab.TRACK_RECORD),
        ("Drift plot", partial(press, "j")),
        ("Check Now", partial(press, "c")),
        visit(PageName.PILOTS),
        ("Export a plan", partial(press, "x")),
        visit(PageName.COMPARE),
        visit(PageName.ACTIVITY),
        visit(PageName.ASK),
        ("Search", partial(search, "agents that deceive their makers")),
        ("Ask", lambda: window.page.ask()),
        visit(PageName.LIBRARY),
        ("Export the library as BibTeX", partial(press, "e")),
        ("Import 10,000 papers", partial(import_dropped, window.context, [papers])),
        command("export"),
        command("backups"),
        ("Back up", lambda: dialog().back_up.click()),
        command("settings"),
        command("doctor"),
    )
