"""The notebook that the speed benchmarks share: real papers and topics, with made-up knowledge."""

import lzma
import os
import random
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence
from ckm_desktop.core.paper import Ranked
from ckm_desktop.core.source import Source
from ckm_desktop.evaluation.backtest import benchmark_topics
from ckm_desktop.library.fetching import fetch_matches
from ckm_desktop.library.importing import import_files
from ckm_desktop.library.reading_list import MOST_UNREAD, RANKED_PAPERS
from ckm_desktop.library.topics import add_topic
from ckm_desktop.text.sentences import sentences
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_hypothesis
from tests.support.mornings import publish, record_cycle
from tests.support.shared import SHARED

KEPT = Path(os.environ.get("CKM_BENCHMARKS", Path(__file__).resolve().parents[1] / "build"))
PAPERS, TOPICS, WINDOWS, CLAIMS_A_WINDOW, CARDS_A_TOPIC = 100_000, 30, 12, 14, 100
SINCE = date(2024, 1, 1)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def corpus_file(papers=PAPERS):
    """So many of the corpus's records, from all of its years."""
    path = KEPT / f"corpus-{papers}.jsonl"
    if not path.exists():
        files = sorted((SHARED / "corpus").glob("*.xz"))
        lines = list(chain.from_iterable(map(lzma.open, files)))
        count = min(papers, len(lines))
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(lines[n * len(lines) // count] for n in range(count)))
    return path


def library_topic(workspace, name):
    return add_topic(workspace, name, Job(), since=SINCE, source=Source.LIBRARY)


@contextmanager
def large_notebook(papers=PAPERS) -> Iterator[Path]:
    """A copy to change freely. The original is made once, and kept for later runs."""
    original = KEPT / f"notebook-{papers}"
    if not original.exists():
        # In a process of its own, because a child's peak memory starts from its parent's.
        with TemporaryDirectory() as draft, get_context("spawn").Pool(1) as pool:
            pool.apply(_fill, (Path(draft), papers))
            shutil.copytree(draft, original)
    with TemporaryDirectory() as scratch:
        folder = shutil.copytree(original, Path(scratch, "notebook"))
        workspace = Workspace(folder)
        for topic in workspace.notebook.topics.all():
            record_cycle(workspace, topic)  # so that none falls due during a measurement
        workspace.notebook.close()
        yield folder


def _fill(folder, papers):
    """Nothing has been triaged or caught up with, which is the most work for Today."""
    workspace = Workspace(folder)
    notebook, today, chance = workspace.notebook, workspace.today(), random.Random(0)
    import_files(workspace, [corpus_file(papers)], Job())
    anything = [paper for paper in notebook.papers.all() if len(sentences(paper.abstract)) > 3]
    for name in list(benchmark_topics())[:TOPICS]:
        topic = library_topic(workspace, name)
        fetch_matches(workspace, topic, today, Job(), today=today)
        latest = notebook.papers.many(notebook.reading.arrivals(topic.id, RANKED_PAPERS))
        ranked = [Ranked(paper, chance.random(), "Matches the name", True) for paper in latest]
        notebook.reading.store_list(topic.id, ranked, {p.id for p in latest[:MOST_UNREAD]})
        with notebook.transaction():
            for window in range(WINDOWS):
                first = window * CLAIMS_A_WINDOW + 1
                read = enumerate(chance.sample(anything, CLAIMS_A_WINDOW), first)
                publish(notebook, topic, window, [_claim(n, paper, window) for n, paper in read])
            for age in range(CARDS_A_TOPIC):
                card = _card(chance.sample(anything, 3), chance)
                add_hypothesis(notebook, topic, card, generated=today - timedelta(weeks=age))
    notebook.close()


def _claim(number, paper, window):
    text = sentences(paper.abstract)[-2]
    evidence = (Evidence(paper.id, text, window),)
    return Claim(number, f"Theme {number % 6}", ClaimKind.FINDING, text, window, evidence)


def _card(sources, chance):
    said = [sentence for paper in sources for sentence in sentences(paper.abstract)]
    fields = {name: chance.choice(said) for name in ("statement", *CARD_FIELDS)}
    return Card(**fields, sources=tuple(paper.id for paper in sources))
