"""Mean average precision of `ckm rank` on public reading lists, beside its peers' methods.

The peers need a vector for every paper, which takes minutes. Give `--notebook FOLDER` to keep the
library and its vectors for the next run, whose timings are then those of a warm cache.
"""

import argparse
import json
import lzma
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path

from benchmarks.ranking_peers import Peers
from benchmarks.thresholds import at_least, require
from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EmbedderChoice, Settings
from ckm_desktop.core.source import Source
from ckm_desktop.library import reading_list
from ckm_desktop.library.importing import import_files
from ckm_desktop.library.ranking import rank_library
from ckm_desktop.library.topics import add_topic
from ckm_desktop.workspace import Workspace
from tests.support.shared import SHARED

HALF_YEAR = Span(date(2025, 1, 1), date(2025, 6, 30))
SEED_COUNTS = (0, 5, 50)
LEAST_PRECISION = {0: 0.32, 5: 0.365, 50: 0.375}  # by the number of seeds


def reading_lists():
    lines = (SHARED / "benchmarks" / "ranking" / "topics.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def average_precision(ranked_ids, relevant):
    wanted = set(relevant)
    places = [place for place, key in enumerate(ranked_ids, 1) if key in wanted]
    return sum(found / place for found, place in enumerate(places, 1)) / len(wanted)


def corpus_records(years="*"):
    for file in sorted((SHARED / "corpus").glob(f"arxiv-{years}.jsonl.xz")):
        with lzma.open(file, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def stock_library(workspace, lists):
    seeds = {seed for item in lists for seed in item["seeds"]}
    path = workspace.notebook.folder / "library.jsonl"
    if not path.exists():
        kept = (
            json.dumps(record)
            for record in corpus_records()
            if record["id"] in seeds or date.fromisoformat(record["published"]) in HALF_YEAR
        )
        path.write_text("\n".join(kept), encoding="utf-8")
        import_files(workspace, [path], Job())


class Ours:
    def __init__(self, workspace):
        self.workspace, self.seconds = workspace, defaultdict(list)

    def ranking(self, item, count):
        topic = add_topic(
            self.workspace, item["topic"], Job(), since=HALF_YEAR.start, source=Source.LIBRARY,
            seeds=item["seeds"][:count],
        )  # fmt: skip
        try:
            with self._timed("Rank the half-year"):
                ranked = rank_library(self.workspace, topic, HALF_YEAR, Job())
            ids = [entry.paper.id for entry in ranked]
            if count == 5:
                self._vote(topic, ids[: reading_list.RANKED_PAPERS])
        finally:
            self.workspace.notebook.topics.delete(topic.id)
        return ids

    def _vote(self, topic, ids):
        self.workspace.notebook.topics.attach(topic.id, ids, HALF_YEAR.end)
        reading_list.refresh(self.workspace, topic, Job())
        with self._timed(f"Rank {len(ids):,} papers again after a vote"):
            reading_list.save(self.workspace, topic, ids[10])
            reading_list.refresh(self.workspace, topic, Job())

    @contextmanager
    def _timed(self, step):
        started = time.process_time()
        yield
        self.seconds[step].append(time.process_time() - started)


def report(name, ranking, lists, counts=SEED_COUNTS):
    def mean_precision(count):
        precisions = [average_precision(ranking(item, count), item["relevant"]) for item in lists]
        return statistics.mean(precisions)

    means = {count: mean_precision(count) for count in counts}
    cells = (f"{means[count]:9.3f}" if count in means else " " * 9 for count in SEED_COUNTS)
    print(f"{name:36}", *cells, flush=True)
    return means


def report_peers(workspace, lists):
    """A method that takes seeds alone is also run with the name, which the app gets too."""
    peers = Peers(workspace, workspace.notebook.papers.published_in(HALF_YEAR))
    for name, method in (
        ("BM25", peers.bm25),
        ("Embedding cosine", peers.cosine),
        ("BM25 and cosine, fused by rank", peers.by_name),
    ):
        report(name, partial(peers.ranking, method), lists, [0])
    for name, method in (
        ("TF-IDF and a linear SVM", peers.svm),
        ("Recency-weighted similarity", peers.similarity),
        ("Logistic regression on embeddings", peers.logistic),
    ):
        for label, variant in (
            (name, method),
            ("  with the name's BM25", peers.fused(method, peers.bm25)),
            ("  with its BM25 and cosine", peers.fused(method, peers.by_name)),
        ):
            report(label, partial(peers.ranking, variant), lists, [5, 50])
    report("Two classifiers with feedback", partial(peers.ranking, peers.feedback), lists)


def measure(workspace, lists, words_alone):
    print(f"{'Mean average precision':36}", *(f"{f'{n} seeds':>9}" for n in SEED_COUNTS))
    ours = Ours(workspace)
    means = report("CKM Desktop", ours.ranking, lists)
    if words_alone:
        workspace.notebook.preferences.save_settings(Settings(embedder=EmbedderChoice("none")))
        report("CKM Desktop, words alone", Ours(workspace).ranking, lists)
        workspace.notebook.preferences.save_settings(Settings())
    report_peers(workspace, lists)
    for step, times in ours.seconds.items():
        print(f"{step}: {statistics.median(times):.2f} s of processor time")
    require(
        at_least(f"Mean average precision with {count} seeds", means[count], least)
        for count, least in LEAST_PRECISION.items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebook", type=Path)
    parser.add_argument("--words-alone", action="store_true", help="also rank without a model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace, lists = Workspace(options.notebook or Path(folder)), reading_lists()
        workspace.notebook.preferences.save_settings(Settings())
        if not workspace.vectors.ready:
            workspace.vectors.download(Job())
        stock_library(workspace, lists)
        measure(workspace, lists, options.words_alone)


if __name__ == "__main__":
    main()
