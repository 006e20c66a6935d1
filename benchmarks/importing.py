"""Import speed beside a bare sqlite-utils insert with FTS5.

python -m benchmarks.importing [PAPERS]
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import sqlite_utils

from benchmarks.large_notebook import PAPERS, corpus_file, seconds
from benchmarks.thresholds import at_most, require
from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.core.job import Job
from ckm_desktop.library.importing import import_files
from ckm_desktop.workspace import Workspace

MOST_TIMES_BARE = 2


def bare_insert(corpus, path):
    """The quickest way: one pass of inserts, then the index built in one statement."""
    database = sqlite_utils.Database(path)
    with corpus.open(encoding="utf-8") as lines:
        database["papers"].insert_all(map(json.loads, lines), pk="id", batch_size=1000)
    database["papers"].enable_fts(["title", "abstract", "authors"], tokenize="porter")
    database.close()


def now():
    return np.array([time.perf_counter(), time.process_time()])


def timed(work):
    start = now()
    work()
    return now() - start


def import_into(folder, corpus):
    import_files(Workspace(folder), [corpus], Job())


def edits_beside_import(corpus, folder, *, elsewhere):
    """How long each edit takes while the window imports, or a command `elsewhere` does."""
    with closing(WorkerPool()) as compute, ThreadPoolExecutor(1) as thread:
        workspace, waits = Workspace(folder, compute=compute), []
        notebook = workspace.notebook
        if elsewhere:
            importing = thread.submit(compute.run, Job(), import_into, folder, corpus)
        else:
            importing = thread.submit(import_files, workspace, [corpus], Job())
        while not wait([importing], 0.1).done:
            for newest in notebook.papers.page(1):
                waits.append(
                    seconds(partial(notebook.reading.set_note, newest.id, str(len(waits))))
                )
        importing.result()
    return np.array(waits) * 1000


def print_spread(label, milliseconds):
    median, high, most = np.percentile(milliseconds, [50, 99, 100])
    print(f"{label}: median {median:.0f} ms, 99% {high:.0f}, most {most:.0f}")


def main(papers=PAPERS):
    with TemporaryDirectory() as name:
        folder = Path(name)
        corpus = corpus_file(papers)
        workspace = Workspace(folder / "notebook")
        reports = []
        job = Job(lambda progress: reports.append((progress.stage, now())))
        bare = timed(lambda: bare_insert(corpus, folder / "bare.db"))
        first = timed(lambda: import_files(workspace, [corpus], job))
        again = timed(lambda: import_files(workspace, [corpus], Job()))
        print(f"{workspace.notebook.papers.count():,} papers")
        for label, (wall, processor) in (("bare", bare), ("import", first), ("again", again)):
            print(
                f"{label:7}{wall:6.1f} s ({wall / bare[0]:.2f} times bare),"
                f" processor {processor:.1f} s ({processor / bare[1]:.2f} times)"
            )
        moments = [moment for stage, moment in reports if stage == "Adding papers"]
        clock, processor = np.diff(moments, axis=0).T * 1000
        print_spread("one commit, clock", clock)
        print_spread("one commit, processor", processor)
        for who, elsewhere in (("the window", False), ("a command", True)):
            waits = edits_beside_import(corpus, folder / who, elsewhere=elsewhere)
            print_spread(f"an edit while {who} imports", waits)
    require([at_most("Import, times a bare insert", first[0] / bare[0], MOST_TIMES_BARE)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
