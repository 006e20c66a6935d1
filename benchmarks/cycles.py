"""Six windows on the built-in engine with vectors cached, for a narrow topic and two broad ones.

python -m benchmarks.cycles [TOPIC]...
"""

import os
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import date
from functools import partial

from benchmarks.large_notebook import large_notebook, library_topic, seconds
from benchmarks.thresholds import at_most, require
from ckm_desktop.app.update import run_topic
from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.workspace import Workspace

TOPICS = ("knowledge editing", "retrieval-augmented generation", "large language model agents")
MOST_SECONDS = 15
UNTIL = date(2024, 12, 31)
UPDATES = {
    "then the reading list and the matcher": UNTIL,
    "three more days, with the month's check": date(2025, 1, 3),
    "three more days": date(2025, 1, 6),
}


@contextmanager
def fresh_topic(workspace, name):
    topic = library_topic(workspace, name)
    yield topic
    workspace.notebook.topics.delete(topic.id)


def command(folder, name):
    arguments = [sys.executable, "-m", "ckm_desktop", "run", name, "--until", str(UNTIL)]
    environment = {**os.environ, "CKM_NOTEBOOK": str(folder)}
    return seconds(
        lambda: subprocess.run(arguments, env=environment, capture_output=True, check=True)
    )


def report(folder, name):
    with closing(WorkerPool()) as workers:
        workspace = Workspace(folder, compute=workers)
        with fresh_topic(workspace, name):
            cold = command(folder, name)
        with fresh_topic(workspace, name) as topic:
            cached = command(folder, name)
            papers = [window.papers for window in workspace.notebook.windows.done(topic.id)]
        print(f"{name}, reading {papers}")
        print(f"{cached:6.1f} s  ckm run ({cold:.0f} s before its vectors were cached)", flush=True)
        with fresh_topic(workspace, name) as topic:
            took = seconds(partial(run_cycle, workspace, topic, UNTIL, Job()))
            print(f"{took:6.1f} s  the windows alone, in worker processes")
            for label, until in UPDATES.items():
                took = seconds(partial(run_topic, workspace, topic, Job(), until))
                print(f"{took:6.1f} s  {label}", flush=True)
        workspace.notebook.close()
    return at_most(f"{name}: seconds with vectors cached", cached, MOST_SECONDS)


def main(*names):
    with large_notebook() as folder:
        require(report(folder, name) for name in names or TOPICS)


if __name__ == "__main__":
    main(*sys.argv[1:])
