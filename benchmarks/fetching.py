"""What a topic's fetch finds of public reading lists, through the arXiv stand-in."""

import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from benchmarks.gathering import stand_in
from benchmarks.ranking import HALF_YEAR, reading_lists
from benchmarks.thresholds import at_least, require
from ckm_desktop.core.job import Job
from ckm_desktop.library.fetching import fetch_matches
from ckm_desktop.library.topics import add_topic
from ckm_desktop.workspace import Workspace

LEAST_GATHERED = 0.8


def fetch(item, seeds):
    """The share of the list that was gathered, and the papers of the fullest month."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder), today=lambda: HALF_YEAR.end)
        topic = add_topic(workspace, item["topic"], Job(), since=HALF_YEAR.start, seeds=seeds)
        fetch_matches(workspace, topic, HALF_YEAR.end, Job(), today=HALF_YEAR.end)
        papers = workspace.notebook.papers.of_topic(topic.id, HALF_YEAR)
        workspace.notebook.database.close()
    found = {paper.id for paper in papers}.intersection(item["relevant"])
    months = Counter(paper.published.month for paper in papers)
    return len(found) / len(item["relevant"]), max(months.values(), default=0)


def main():
    rows = []
    print(f"{'':22} {'Name only':>18} {'Five seeds':>18}")
    with stand_in():
        for item in reading_lists():
            rows.append([fetch(item, []), fetch(item, item["seeds"][:5])])
            cells = (f"{share:6.1%} {most:4} a month" for share, most in rows[-1])
            print(f"{item['slug']:22}", *cells, flush=True)
    columns = (list(zip(*column, strict=True)) for column in zip(*rows, strict=True))
    print(
        f"{'Mean; fullest month':22}", *(f"{mean(s):6.1%} {max(m):4} a month" for s, m in columns)
    )
    gathered = mean(share for _, (share, _) in rows)
    require([at_least("Share gathered with five seeds", gathered, LEAST_GATHERED)])


if __name__ == "__main__":
    main()
