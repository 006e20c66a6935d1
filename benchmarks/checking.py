"""`ckm check` from the statement alone, on the model-labelled pairs, cross-validated by topic.

python -m benchmarks.checking

Each hypothesis is checked by the real function, with matcher weights fitted to the other topics.
The library is first its own labelled papers, as in `benchmarks.matching`, and then every labelled
paper, where one that was not labelled for this hypothesis counts as a miss.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from benchmarks.matching import LABELLED, corpus, fit, pairs_by_model, rewritten
from benchmarks.thresholds import at_least, require
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.search import HitKind, Scope
from ckm_desktop.core.settings import EmbedderChoice
from ckm_desktop.core.verdict import HIT_SCORE, Closeness
from ckm_desktop.evaluation.idea_check import check_idea
from ckm_desktop.evaluation.judge_check import read_labelled_pairs
from ckm_desktop.hypotheses import matcher
from ckm_desktop.library.search import search
from ckm_desktop.text.alignment import read
from ckm_desktop.text.embedders import embedder_for
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_topic

FIRST = 5
LEAST_FOUND = 0.85
SHARED_PART = 4  # the label from which a paper has the problem or the method


def weights_without_each_topic(labelled, papers, embedder):
    readings = {key: read(embedder, paper.text) for key, paper in papers.items()}
    tools = papers, embedder, readings
    rewrites = pairs_by_model(rewritten(labelled), *tools)
    fitted = defaultdict(dict)
    for name, (features, pairs) in pairs_by_model(labelled, *tools).items():
        for topic in set(pairs.topics):
            weights, bias = fit(features, pairs.without(topic), rewrites[name][1].without(topic))
            fitted[topic][name] = dict(zip(features, weights, strict=True), bias=bias)
    return fitted


def as_paragraph(item):
    card = item.card
    return replace(
        item, card=Card(statement=f"{card.problem} {card.statement} {card.method_delta}")
    )


def measure(workspace, labelled, weights, pools):
    """The share of hypotheses with a hit among the first five. Prints the baseline's too."""
    found, labels = defaultdict(list), defaultdict(list)
    for item, pool in zip(labelled, pools, strict=True):
        statement = item.card.statement
        with patch.object(matcher, "_weights", return_value=weights[item.topic]):
            checked = check_idea(workspace, statement, Job(), pool).papers
        for one in checked:
            if one.paper.id in item.scores:
                labels[one.closeness].append(item.scores[one.paper.id])
        if hits := {key for key, score in item.scores.items() if score >= HIT_SCORE}:
            scope = Scope(topic_id=pool.id if pool else None)
            searched = search(workspace, statement, Job(), scope=scope, kinds=[HitKind.PAPER]).hits
            for name, listed in (("ckm search", searched), ("ckm check", checked)):
                found[name].append(any(one.paper.id in hits for one in listed[:FIRST]))
    for name, each in found.items():
        print(
            f"  {name}: a hit in the first five for {sum(each)}/{len(each)} = {np.mean(each):.0%}"
        )
    for grade in Closeness:
        given = np.array(labels[grade])
        print(
            f"  {grade}: of {len(given)} labelled papers shown, {np.mean(given >= HIT_SCORE):.0%} "
            f"are hits and {np.mean(given >= SHARED_PART):.0%} have the problem or the method"
        )
    return np.mean(found["ckm check"])


def main():
    embedder = embedder_for(EmbedderChoice())
    if not embedder.ready:
        embedder.download()
    labelled = read_labelled_pairs(LABELLED)
    wanted = {key for item in labelled for key in item.scores}
    papers = {p.id: replace(p, arxiv_id=p.id) for p in corpus() if p.id in wanted}
    weights = weights_without_each_topic(labelled, papers, embedder)
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        pools = [
            add_topic(workspace.notebook, f"pool {number}", [papers[key] for key in item.scores])
            for number, item in enumerate(labelled)
        ]
        print("Among a hypothesis's own labelled papers")
        share = measure(workspace, labelled, weights, pools)
        print(f"Among all {len(papers)} labelled papers")
        measure(workspace, labelled, weights, [None] * len(labelled))
        print("Among its own, from a paragraph: its problem, statement and method")
        measure(workspace, list(map(as_paragraph, labelled)), weights, pools)
        workspace.notebook.close()
    require([at_least("Hypotheses with a hit in the first five", share, LEAST_FOUND)])


if __name__ == "__main__":
    main()
