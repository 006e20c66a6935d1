"""Each feature's time in the command line and the window, at 10,000 and 100,000 papers.

python -m benchmarks.features [PAPERS]...

A number larger than the corpus stands for all of it.
"""

import os
import subprocess
import sys
import time

from benchmarks.driving import drive
from benchmarks.large_notebook import PAPERS, large_notebook
from benchmarks.stalls import LONGEST_STALL_MS
from benchmarks.thresholds import at_most, require
from benchmarks.window_tour import TOPIC, tour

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
    ("topic", "remove", TOPIC),  # for the window to run it
)


def time_command(folder, arguments):
    """Print its time and memory, and return whether it failed."""
    environment = {**os.environ, "CKM_NOTEBOOK": str(folder)}
    command = [sys.executable, "-m", "ckm_desktop", *arguments]
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(command, env=environment, **quiet).pid, 0)
    took, memory = time.perf_counter() - start, usage.ru_maxrss / 1000
    shown = " ".join("TOPIC" if each == TOPIC else each for each in arguments)
    print(f"{took:6.1f} s {memory:5.0f} MB  ckm {shown}{'  (failed)' * bool(status)}", flush=True)
    return bool(status)


def main(*sizes):
    figures = []
    for papers in sizes or (PAPERS // 10, PAPERS):
        print(f"{papers:,} papers", flush=True)
        with large_notebook(papers) as folder:
            failed = sum(time_command(folder, arguments) for arguments in COMMANDS)
            stall = drive(folder, tour)
        figures += [
            at_most(f"{papers:,} papers: failed commands", failed, 0),
            at_most(f"{papers:,} papers: longest stall, ms", stall, LONGEST_STALL_MS),
        ]
    require(figures)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
