"""The speed of search's shortlists beside the bare FTS5 query, on the large notebook.

python -m benchmarks.searching [PAPERS]

Queries are runs of one to four words from titles. The embedding model embeds each query, but the
cached vectors are random: they cost the same to search, and real ones take twenty minutes to make.
"""

import random
import re
import sys
import time

import numpy as np

from benchmarks.large_notebook import PAPERS, large_notebook
from benchmarks.thresholds import at_most, require
from ckm_desktop.core.job import Job
from ckm_desktop.core.search import HitKind
from ckm_desktop.library.search import papers_with_words, search
from ckm_desktop.library.semantic_search import nearest
from ckm_desktop.notebook.embeddings import digest
from ckm_desktop.notebook.search import Wanted
from ckm_desktop.workspace import Workspace

QUERIES, LIMIT = 200, 50
MOST_TIMES_BARE, MOST_MEANING_MS = 3, 100
BARE = f"select rowid, title from papers_fts where papers_fts match ? order by rank limit {LIMIT}"


def ideas_of(notebook):
    for topic in notebook.topics.all():
        yield from (claim.text for claim in notebook.knowledge.state(topic.id).claims)
        yield from (found.card.statement for found in notebook.hypotheses.of_topic(topic.id))


def cache_random_vectors(workspace, items, width):
    rows = np.random.default_rng(len(items)).standard_normal((len(items), width), np.float32)
    keys = ((digest(text), paper_id) for text, paper_id in items)
    vectors = dict(zip(keys, map(bytes, rows.astype("<f2")), strict=True))
    workspace.notebook.vectors.add(workspace.vectors.model, vectors)


def queries_from(papers, chance):
    for paper in chance.sample(papers, QUERIES):
        words = re.findall(r"[a-z]{3,}", paper.title.lower()) or ["model"]
        start = chance.randrange(len(words))
        yield " ".join(words[start : start + chance.randint(1, 4)])


def milliseconds(queries, *searches):
    """The median and 95th percentile of each search. They take turns, to share any load."""
    times = np.zeros((len(searches), len(queries)))
    for column, query in enumerate(queries):
        for row, run in enumerate(searches):
            start = time.perf_counter()
            run(query)
            times[row, column] = time.perf_counter() - start
    return np.percentile(times, [50, 95], axis=1).T * 1000


def measure(workspace):
    notebook, job, chance = workspace.notebook, Job(), random.Random(0)
    papers = list(notebook.papers.all())
    chance.shuffle(papers)
    line = "{:38} median {:5.1f} ms, 95th percentile {:5.1f} ms".format
    print(f"{len(papers):,} papers")
    bare, words, quoted = milliseconds(
        list(queries_from(papers, chance)),
        lambda query: notebook.database.rows(BARE, query),
        lambda query: list(papers_with_words(notebook.papers, notebook.search, query, LIMIT)),
        lambda query: search(workspace, query, job, limit=LIMIT, quick=True),
    )
    print(line("bare FTS5", *bare))
    print(line("filter", *words), f"({words[1] / bare[1]:.2f} times bare)")
    print(line("any word, with quotations", *quoted))
    yield at_most("Filter: 95th percentile, times bare", words[1] / bare[1], MOST_TIMES_BARE)
    if not workspace.vectors.ensure(job):
        sys.exit("Search by meaning needs the embedding model.")
    width = workspace.vectors.of_texts(["warm"], job).shape[1]
    cache_random_vectors(workspace, [(text, "") for text in ideas_of(notebook)], width)

    def by_meaning(query):
        [vector] = workspace.vectors.of_texts([query], job)
        nearest(workspace, vector, HitKind.PAPER, Wanted(()), LIMIT)

    tenth = len(papers) // 10
    for label, more in (("a tenth", papers[:tenth]), ("all", papers[tenth:])):
        cache_random_vectors(workspace, [(paper.text, paper.id) for paper in more], width)
        first = milliseconds(["first search"], by_meaning)[0, 0]
        [times] = milliseconds(list(queries_from(papers, chance)), by_meaning)
        print(line(f"nearest, {label} embedded", *times), f"(the first {first:.0f} ms)")
        yield at_most(f"Nearest, {label} embedded: median, ms", times[0], MOST_MEANING_MS)


def main(papers=PAPERS):
    with large_notebook(papers) as folder:
        require(measure(Workspace(folder)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
