"""Ask: the papers and sentences that it finds, what it refuses, and how soon they are on screen.

python -m benchmarks.asking [evidence [CLAIMS] | refusals | screen [PAPERS]]

`benchmarks.answering` compares a written answer with paper-qa's.
"""

import json
import lzma
import math
import random
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.driving import Heartbeat, drive, settled, until
from benchmarks.large_notebook import PAPERS, corpus_file, large_notebook
from benchmarks.thresholds import at_least, at_most, require
from ckm_desktop.asking.questions import ask
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import one_line
from ckm_desktop.library.importing import import_files
from ckm_desktop.text.alignment import default_embedder
from ckm_desktop.text.sentences import sentences
from ckm_desktop.text.words import STOP_WORDS, terms, words
from ckm_desktop.workspace import Workspace
from tests.support.shared import SHARED

CLAIMS, LIBRARY = 300, 30_000
FUSED, FUSION_CONSTANT = 100, 60

# Model-written after the thresholds were set, for a library of arXiv papers on machine learning.
UNANSWERABLE = (
    "How long should a cast stay on a broken wrist?",
    "Why did the Hanseatic League decline?",
    "What do emperor penguins eat in winter?",
    "Which glazes are safe for stoneware mugs?",
    "Does drip irrigation raise the yield of olives?",
    "How are lithium brines refined into carbonate?",
    "What is the half-life of warfarin in elderly patients?",
    "Do language models lower the blood pressure of dairy cows?",
    "How does speculative decoding affect the migration of eels?",
    "Can retrieval-augmented generation date Etruscan pottery?",
)
ANSWERABLE = (
    "How is chain-of-thought faithfulness measured, and where do people disagree?",
    "Which benchmarks are used for code generation?",
    "Does low-rank adaptation forget less than full fine-tuning?",
    "How can jailbreak attacks be detected?",
    "What makes experts collapse in a mixture of experts?",
    "Are language models well calibrated?",
    "Can a model learn from its own feedback?",
    "How do tokenizers disadvantage some languages?",
    "What is known about merging fine-tuned models?",
    "Do vision-language models invent objects that are not in the picture?",
)


@contextmanager
def imported(file):
    """A library that has just been imported, and so has no stored vectors."""
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        with closing(workspace.notebook):
            if not workspace.vectors.ensure(Job()):
                sys.exit("This benchmark needs the embedding model.")
            import_files(workspace, [file], Job())
            yield workspace


def ndcg(ranking, relevant):
    gains = [1 / math.log2(place + 2) for place in range(10)]
    found = sum(gain for gain, doc in zip(gains, ranking, strict=False) if doc in relevant)
    return found / sum(gains[: len(relevant)])


class Baselines:
    """BM25, its fusion by rank with the cosine of every abstract, and weighted word overlap."""

    def __init__(self, workspace):
        self.database = workspace.notebook.database
        self.embedder = default_embedder(workspace.settings.embedder)
        self.papers = list(workspace.notebook.papers.all())
        self.vectors = self.embedder.embed([paper.text for paper in self.papers])
        self.vectors /= np.linalg.norm(self.vectors, axis=1, keepdims=True)
        self.holders = Counter(term for paper in self.papers for term in set(terms(paper.text)))

    def bm25(self, claim):
        match = " OR ".join(f'"{word}"' for word in words(claim) if word not in STOP_WORDS)
        sql = "select id from papers_fts(?) join papers on row = papers_fts.rowid order by rank"
        return self.database.column(f"{sql} limit {FUSED}", match)

    def fused(self, claim):
        nearest = np.argsort(-self.vectors @ self.embedder.embed([claim])[0])[:FUSED]
        scores = Counter()
        for ranking in (self.bm25(claim), [self.papers[place].id for place in nearest]):
            scores.update({key: 1 / (FUSION_CONSTANT + n) for n, key in enumerate(ranking, 1)})
        return [key for key, _ in scores.most_common()]

    def quotes(self, claim, paper):
        def overlap(sentence):
            shared = set(terms(claim)) & set(terms(sentence))
            return sum(math.log(len(self.papers) / self.holders[term]) for term in shared)

        return sorted(sentences(paper.abstract), key=overlap, reverse=True)[:2]


def has_evidence(quotes, labelled):
    """SciFact and the app split a few sentences differently, so one may hold the other."""
    pairs = ((one_line(quote), one_line(sentence)) for quote in quotes for sentence in labelled)
    return any(quote in sentence or sentence in quote for quote, sentence in pairs)


def evidence(count=CLAIMS):
    folder = SHARED / "benchmarks" / "evidence"
    with lzma.open(folder / "abstracts.jsonl.xz") as lines:
        docs = {str(doc["doc_id"]): doc for doc in map(json.loads, lines)}
    claims = list(map(json.loads, (folder / "claims.jsonl").read_text().splitlines()))
    claims = random.Random(0).sample(claims, min(count, len(claims)))
    key = "doi:10.9999/scifact.{}".format
    with TemporaryDirectory() as scratch:
        records = (
            {"doi": key(n)[4:], "title": doc["title"], "abstract": " ".join(doc["abstract"])}
            for n, doc in docs.items()
        )
        (file := Path(scratch, "scifact.jsonl")).write_text("\n".join(map(json.dumps, records)))
        with imported(file) as workspace:
            baselines, ranked, quoted = Baselines(workspace), [], []
            for claim in claims:
                text, relevant = claim["claim"], set(map(key, claim["cited_doc_ids"]))
                found = {f.paper_id: f.quotes for f in ask(workspace, text, Job()).findings}
                rankings = (found, baselines.bm25(text), baselines.fused(text))
                ranked.append([ndcg(ranking, relevant) for ranking in rankings])
                for doc, sets in claim["evidence"].items():
                    if key(doc) in found:
                        labelled = [docs[doc]["abstract"][n] for s in sets for n in s["sentences"]]
                        ours = [quote.text for quote in found[key(doc)]]
                        theirs = baselines.quotes(text, workspace.notebook.papers.get(key(doc)))
                        quoted.append([has_evidence(each, labelled) for each in (ours, theirs)])
    (ours, bm25, fused), (hit, overlap) = np.mean(ranked, axis=0), np.mean(quoted, axis=0)
    error = np.std([row[0] - row[2] for row in ranked]) / math.sqrt(len(ranked))
    print(f"{len(claims)} claims. nDCG@10: ask {ours:.3f}, BM25 {bm25:.3f}, fused {fused:.3f}")
    print(f"The margin over fusion has a standard error of {error:.3f}")
    print(f"{len(quoted)} papers found with evidence. Ask {hit:.1%}, word overlap {overlap:.1%}")
    yield at_least("SciFact nDCG@10", ours, 0.74)
    yield at_least("Evidence among two quotations", hit, 0.85)


def refusals():
    with imported(corpus_file(LIBRARY)) as workspace:
        refused = [q for q in UNANSWERABLE + ANSWERABLE if ask(workspace, q, Job()).is_not_found]
    for question in set(UNANSWERABLE).symmetric_difference(refused):
        print("Wrongly", "refused:" if question in refused else "found:", question)
    yield at_least("Unanswerable, not found", len(set(refused) & set(UNANSWERABLE)), 10)
    yield at_least("Answerable, found", len(set(ANSWERABLE) - set(refused)), 9)


def type_questions(window):
    from ckm_desktop.ui.base.actions import PageName, Place

    window.go(Place(PageName.ASK))
    yield 3000  # the time that it takes to type a question
    page, heart, times = window.page, Heartbeat(), []
    for question in ANSWERABLE:
        page.box.enter("")
        yield from settled(window)
        heart.activity, start = "asking", time.perf_counter()
        page.box.enter(question)
        yield from until(lambda: any(row.body for row in page.list.rows))
        shown = time.perf_counter() - start
        yield from settled(window)
        times.append((shown, time.perf_counter() - start))
        heart.activity = ""
    return times, max(heart.gaps["asking"])


def screen(papers=PAPERS):
    with large_notebook(papers) as folder:
        times, stall = drive(folder, type_questions)
    (shown, final), slowest = np.median(times, axis=0), np.max(times, axis=0)[0]
    print(f"{papers:,} papers. Median: on screen in {shown:.2f} s, final order in {final:.2f} s")
    yield at_most("Papers and quotations on screen, slowest of ten, s", slowest, 0.5)
    yield at_most("Longest stall, ms", stall, 50)


def main(part=None, *numbers):
    parts = {"evidence": evidence, "refusals": refusals, "screen": screen}
    chosen = [parts[part]] if part else parts.values()
    require(figure for measure in chosen for figure in measure(*map(int, numbers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
