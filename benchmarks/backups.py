"""Backing up, exporting and restoring the large notebook, and what that does to the window."""

import time
from functools import partial

import numpy as np

from benchmarks.driving import Heartbeat, drive, settled, until
from benchmarks.large_notebook import large_notebook
from benchmarks.stalls import LONGEST_STALL_MS
from benchmarks.thresholds import at_most, require
from ckm_desktop.app.export import export_notebook
from ckm_desktop.core.job import Job
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.notebook.restoring import restore
from ckm_desktop.ui.shell.scheduler import AutomaticBackups
from ckm_desktop.workspace import Workspace


def timed(title, work):
    start, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(f"{title}: {time.perf_counter() - start:.3f} s, {time.process_time() - cpu:.3f} s of CPU")
    return result


def waiting_user(window):
    yield 1500
    yield from settled(window)
    heart = Heartbeat()
    heart.activity = "Idle"
    yield 5000
    heart.activity = "During an automatic backup"
    window.context.findChild(AutomaticBackups).make_if_due()
    yield from until(lambda: window.context.idle)
    heart.stop()
    for activity, gaps in heart.gaps.items():
        within = np.percentile(gaps, 99)
        print(f"{activity}: longest stall {max(gaps):.0f} ms, 99% of turns within {within:.0f} ms")
    return max(map(max, heart.gaps.values()))


def main():
    with large_notebook() as folder:
        timed("Opening with no backup", partial(Notebook, folder)).close()
        stall = drive(folder, waiting_user)
        timed("Opening with one", partial(Notebook, folder)).close()
        backup = timed("Backup", partial(Backups(folder).make, Occasion.MANUAL, Job()))
        print(f"{(folder / 'notebook.db').stat().st_size / 1e6:.0f} MB to {backup.details}")
        export = timed("Export", partial(export_notebook, Workspace(folder), folder.parent, Job()))
        for title, source in (
            ("Restoring the backup", backup.path),
            ("Importing the export", export),
        ):
            timed(title, partial(restore, folder.with_name(source.stem[:4]), source, Job()))
    require([at_most("Longest stall, ms", stall, LONGEST_STALL_MS)])


if __name__ == "__main__":
    main()
