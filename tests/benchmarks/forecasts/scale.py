"""Time and peak memory of the command line on a large library."""

import os
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

import click

from ckm_desktop.notebook import Notebook
from tests.benchmarks.forecasts import papers


def fill(folder, size):
    Notebook(Path(folder)).papers.add(papers.arxiv()[:size])


def measure(folder, *arguments):
    command = [sys.executable, "-m", "ckm_desktop", *arguments]
    environment = {**os.environ, "CKM_NOTEBOOK": folder}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:,.0f} MB"


@click.command()
@click.option("--papers", "size", default=100_000)
def scale(size):
    with tempfile.TemporaryDirectory() as folder:
        # Filled elsewhere, because a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(1) as pool:
            pool.apply(fill, (folder, size))
        print(f"{size:,} papers, first forecast:", measure(folder, "forecast"))
        print("again, from the cache:", measure(folder, "forecast"))
        pair = "low-rank adaptation", "knowledge distillation"
        print("an explanation:", measure(folder, "concept", "explain", *pair))
