"""A year of runs against the arXiv stand-in, as its date moves, with absences and faults.

Prints what each topic missed and how late its papers came, beside a plain seven-day re-query.
"""

import json
import os
import random
import runpy
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from unittest import mock

import httpx2

from benchmarks.thresholds import at_most, require
from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.library.fetching import fetch_matches
from ckm_desktop.library.topics import add_topic
from ckm_desktop.sources import web
from ckm_desktop.text.query import parse_query
from ckm_desktop.workspace import Workspace
from tests.support.shared import SHARED

STAND_IN = SHARED / "tools" / "arxiv_standin.py"
YEAR = Span(date(2024, 1, 1), date(2024, 12, 31))
DAYS = [YEAR.start + DAY * number for number in range(YEAR.days)]
AWAY = {*DAYS[60:74], *DAYS[170:205], *DAYS[300:307]}
FAULTS = ["406", "429", "503", "empty", "html", "cut"]
TOPICS = {
    "narrow": '"knowledge editing"',
    "typical": '"reinforcement learning from human feedback" OR RLHF',
    "broad": '"question answering"',
}


@contextmanager
def stand_in():
    """Start one, and give its control address."""
    command = [sys.executable, "-u", STAND_IN]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        url = server.stdout.readline().strip()
        threading.Thread(target=server.stdout.read, daemon=True).start()
        os.environ.update(CKM_ARXIV_URL=url, CKM_ARXIV_PACE="0", XDG_STATE_HOME=folder)
        try:
            yield url.replace("api/query", "control")
        finally:
            server.terminate()


@contextmanager
def traffic():
    """Count the requests made and the records received."""
    counts, get = Counter(), web.Service.get

    def counting(*arguments):
        counts["requests"] += 1
        reply = get(*arguments)
        counts["records"] += reply.body.count(b"<entry>")
        return reply

    with mock.patch.object(web.Service, "get", counting):
        yield counts


def simulate(control, query, *, rough):
    """`rough` adds three absences, a fault on one run in five and an outage on one in thirty."""
    chance, arrivals, failures = random.Random(0), {}, 0
    days = [day for day in DAYS if not (rough and day in AWAY)]
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        topic = add_topic(workspace, "topic", Job(), query=query, since=YEAR.start)
        with traffic() as counts:
            for day in days:
                draw = chance.random() if rough and day != YEAR.end else 1
                faults = chance.choices(FAULTS, k=1 if draw < 0.2 else 0)
                if draw < 1 / 30:
                    faults = ["503"] * web.ATTEMPTS
                httpx2.get(control, params={"today": day, "faults": ",".join(faults)}, timeout=60)
                try:
                    fetch_matches(workspace, topic, day, Job(), today=day)
                except SourceError:
                    failures += 1
                for paper in workspace.notebook.papers.of_topic(topic.id):
                    arrivals.setdefault(paper.id, day)
        pages = workspace.sources.arxiv.scan(parse_query(query), YEAR, Job())
        final = [paper for page in pages for paper in page.papers]
        gathered = len(workspace.notebook.papers.of_topic(topic.id))
    announcement = runpy.run_path(str(STAND_IN))["announced"]
    announced = {p.id: date.fromisoformat(announcement(p.id, str(p.published))) for p in final}
    return {
        "one final fetch": len(final),
        "gathered": gathered,
        "missed": len(announced.keys() - arrivals.keys()),
        "missed by a seven-day re-query": sum(
            not any(announced[p.id] <= day <= p.published + 7 * DAY for day in days) for p in final
        ),
        "latest announcement, days": max((announced[p.id] - p.published).days for p in final),
        "longest wait after it, days": max(
            (arrivals[k] - announced[k]).days for k in announced.keys() & arrivals.keys()
        ),
        "failed runs": failures,
        "requests a run": round(counts["requests"] / len(days), 2),
        "records a run": round(counts["records"] / len(days)),
        "records a run if all were refetched": round(
            sum(when <= day for when in announced.values() for day in days) / len(days)
        ),
    }


def main():
    missed = 0
    with stand_in() as control:
        for name in sys.argv[1:] or TOPICS:
            for rough in (False, True):
                figures = simulate(control, TOPICS[name], rough=rough)
                missed += figures["missed"]
                print(
                    name,
                    "with faults and absences" if rough else "daily",
                    json.dumps(figures),
                    flush=True,
                )
    require([at_most("Papers missed", missed, 0)])


if __name__ == "__main__":
    main()
