"""Each feature's time in the command line and the window, at 10,000 and 100,000 papers.

python -m tests.benchmarks.features [PAPERS]...
"""

import os
import subprocess
import sys
import time
from functools import partial

from ckm_desktop.ui.places import PageName, Place, Tab
from tests.benchmarks.driving import drive, settled
from tests.benchmarks.large_notebook import PAPERS, large_notebook

TOPIC = "knowledge editing"
ADD = ("--source", "library", "--since", "2024-01-01")
HALF_YEAR = ("--from", "2025-01-01", "--to", "2025-06-30", "--limit", "100")
# A repeated command finds the first one's vectors and forecasts cached.
COMMANDS = (
    ("topic", "add", TOPIC, *ADD),
    ("run", TOPIC, "--until", "2024-12-31"),
    ("topic", "remove", TOPIC),
    ("topic", "add", TOPIC, *ADD),
    ("run", TOPIC, "--until", "2024-12-31"),
    ("run", TOPIC, "--until", "2025-01-01"),
    ("today",),
    ("papers", TOPIC),
    ("papers",),
    ("knowledge", TOPIC),
    ("hypotheses", TOPIC),
    ("promote", "H1"),
    ("export", "pilot", "H1"),
    ("match", "H1"),
    ("rank", TOPIC, *HALF_YEAR),
    ("rank", TOPIC, *HALF_YEAR),
    ("search", "reward", "hacking"),
    ("search", "--meaning", "models that flatter their users"),
    ("forecast", TOPIC, "--as-of", "2025-06-30"),
    ("forecast", "--as-of", "2025-06-30"),
    ("validate", TOPIC),
    ("record", TOPIC),
    ("compare",),
    ("export", "bibtex"),
    ("backup",),
    ("doctor",),
)


def time_command(folder, arguments):
    environment = {**os.environ, "CKM_NOTEBOOK": str(folder)}
    command = [sys.executable, "-m", "ckm_desktop", *arguments]
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, env=environment, **quiet).pid, 0)
    took, memory = time.perf_counter() - start, usage.ru_maxrss / 1000
    shown = " ".join("TOPIC" if each == TOPIC else each for each in arguments)
    print(f"{took:6.1f} s {memory:5.0f} MB  ckm {shown}{'  (failed)' * bool(status)}", flush=True)


def user(name, window):
    yield 2000
    topic_id = next(topic.id for topic in window.topics.values() if topic.name == name)
    pages = [Place(page) for page in PageName if page is not PageName.TODAY]
    for place in (*(Place(topic_id, tab) for tab in Tab), *pages):
        start = time.perf_counter()
        window.go(place)
        yield from settled(window)
        print(f"{time.perf_counter() - start:6.2f} s  first visit to {place.tab or place.page}")


def main(*sizes):
    for papers in sizes or (PAPERS // 10, PAPERS):
        print(f"{papers:,} papers", flush=True)
        with large_notebook(papers) as folder:
            for arguments in COMMANDS:
                time_command(folder, arguments)
            drive(folder, partial(user, TOPIC))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
