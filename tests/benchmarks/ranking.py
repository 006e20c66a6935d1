"""Mean average precision of `ckm rank` on public reading lists, beside its peers' methods.

The peers need a vector for every paper, which takes minutes. Give `--notebook FOLDER` to keep the
library and its vectors for the next run.
"""

import argparse
import json
import lzma
import statistics
import tempfile
import time
from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np
from scipy.sparse import vstack
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.settings import EmbedderChoice, Settings
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.topic import Source
from ckm_desktop.reading import feedback, reading_list
from ckm_desktop.reading.importing import import_files
from ckm_desktop.reading.ranking import rank_library
from ckm_desktop.reading.topics import add_topic
from ckm_desktop.workspace import Workspace
from tests.support.shared import SHARED

HALF_YEAR = Span(date(2025, 1, 1), date(2025, 6, 30))
SEED_COUNTS = (0, 5, 50)


def reading_lists():
    lines = (SHARED / "benchmarks" / "ranking" / "topics.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def average_precision(ranked_ids, relevant):
    wanted = set(relevant)
    places = [place for place, key in enumerate(ranked_ids, 1) if key in wanted]
    return sum(found / place for found, place in enumerate(places, 1)) / len(wanted)


def stock_library(workspace, lists):
    seeds = {seed for item in lists for seed in item["seeds"]}
    path = workspace.notebook.folder / "library.jsonl"
    if path.exists():
        return
    kept = []
    for file in sorted((SHARED / "corpus").glob("arxiv-*.jsonl.xz")):
        with lzma.open(file, "rt", encoding="utf-8") as lines:
            for line in lines:
                record = json.loads(line)
                if record["id"] in seeds or date.fromisoformat(record["published"]) in HALF_YEAR:
                    kept.append(line)
    path.write_text("".join(kept), encoding="utf-8")
    import_files(workspace, [path], Job())


class Peers:
    """Each method reimplemented, with the app's embedding model."""

    def __init__(self, workspace, papers):
        self.workspace, self.ids = workspace, np.array([paper.id for paper in papers])
        texts = [paper.text for paper in papers]
        self.vectors = workspace.vectors.of_papers(papers, Job())
        self.counter = CountVectorizer(stop_words="english")
        self.counts = self.counter.fit_transform(texts).tocsc()
        self.weigher = TfidfVectorizer(
            ngram_range=(1, 2), stop_words="english", sublinear_tf=True, min_df=5, max_df=0.1,
            max_features=20_000,
        )  # fmt: skip
        self.tfidf = self.weigher.fit_transform(texts)

    def rankings(self, name, seeds):
        scores = self._from_seeds(seeds) if seeds else self._from_name(name)
        return {method: self.ids[np.argsort(-s, kind="stable")] for method, s in scores.items()}

    def _from_name(self, name):
        counts = self.counts[:, self.counter.transform([name]).indices].toarray()
        lengths = np.asarray(self.counts.sum(axis=1))
        holders = (counts > 0).sum(axis=0)
        rarity = np.log(1 + (len(counts) - holders + 0.5) / (holders + 0.5))
        bm25 = (counts / (counts + 1.5 * (0.25 + 0.75 * lengths / lengths.mean()))) @ rarity
        cosine = self.vectors @ self.workspace.vectors.of_texts([name], Job())[0]
        fused = sum(1 / (61 + np.argsort(np.argsort(-scores))) for scores in (bm25, cosine))
        return {"BM25": bm25, "Embedding cosine": cosine, "Both, fused by rank": fused}

    def _from_seeds(self, seeds):
        labels = np.r_[np.ones(len(seeds)), np.zeros(len(self.ids))]
        rows = vstack([self.weigher.transform([seed.text for seed in seeds]), self.tfidf])
        svm = LinearSVC(C=0.01, class_weight="balanced").fit(rows, labels)
        liked = self.workspace.vectors.of_papers(seeds, Job())
        recency = 1 / (1 + np.log10(np.arange(len(seeds)) + 1))
        others = np.random.default_rng(0).choice(len(self.ids), 5000, replace=False)
        rows = np.vstack([liked, self.vectors[others]])
        logistic = LogisticRegression(C=0.1, class_weight="balanced").fit(rows, labels[: len(rows)])
        return {
            "TF-IDF and a linear SVM": svm.decision_function(self.tfidf),
            "Recency-weighted similarity": self.vectors @ liked.T @ recency,
            "Logistic regression on embeddings": logistic.decision_function(self.vectors),
        }


def measure(workspace, lists, words_alone):
    notebook = workspace.notebook
    peers = Peers(workspace, notebook.papers.published_in(HALF_YEAR))
    results = defaultdict(lambda: defaultdict(list))
    seconds = defaultdict(list)
    for item in lists:
        for count in SEED_COUNTS:
            seeds = item["seeds"][:count]
            topic = add_topic(
                workspace, item["topic"], Job(), since=HALF_YEAR.start, source=Source.LIBRARY,
                seeds=seeds,
            )  # fmt: skip
            rankings = peers.rankings(topic.name, notebook.papers.many(seeds))
            started = time.process_time()
            ranked = rank_library(workspace, topic, HALF_YEAR, Job())
            seconds[f"Rank {len(ranked):,} papers"].append(time.process_time() - started)
            rankings["CKM Desktop"] = [entry.paper.id for entry in ranked]
            if words_alone:
                notebook.preferences.save_settings(Settings(embedder=EmbedderChoice("none")))
                plain = rank_library(workspace, topic, HALF_YEAR, Job())
                rankings["CKM Desktop, words alone"] = [entry.paper.id for entry in plain]
                notebook.preferences.save_settings(Settings())
            for method, ids in rankings.items():
                results[method][count].append(average_precision(ids, item["relevant"]))
            if count == 5:
                seconds["Rank 1,000 again after a vote"].append(_vote(workspace, topic, ranked))
            notebook.topics.delete(topic.id)
    return results, seconds


def _vote(workspace, topic, ranked):
    ids = [entry.paper.id for entry in ranked[: reading_list.RANKED_PAPERS]]
    workspace.notebook.topics.attach(topic.id, ids, HALF_YEAR.end)
    started = time.process_time()
    feedback.save(workspace, topic, ids[10])
    reading_list.refresh(workspace, topic, Job())
    return time.process_time() - started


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
        results, seconds = measure(workspace, lists, options.words_alone)
    print(f"{'Mean average precision':36}", *(f"{f'{n} seeds':>9}" for n in SEED_COUNTS))
    for method, by_count in sorted(results.items(), key=lambda item: "CKM" in item[0]):
        cells = (f"{np.mean(by_count[n]):9.3f}" if by_count[n] else " " * 9 for n in SEED_COUNTS)
        print(f"{method:36}", *cells)
    for step, times in seconds.items():
        print(f"{step}: {statistics.median(times):.2f} s of processor time, vectors cached")


if __name__ == "__main__":
    main()
