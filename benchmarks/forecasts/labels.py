"""The readability of forecasts and the precision of facts, against model-labelled judgements.

Whatever has no label yet is printed, to be judged and added to labels.json.
"""

import json
from datetime import date
from pathlib import Path
from zlib import crc32

import click

from benchmarks.forecasts import papers
from benchmarks.thresholds import at_least
from ckm_desktop.core.forecast import TYPED_RELATIONS, ConceptEdits
from ckm_desktop.forecast.graph import read_papers
from ckm_desktop.forecast.model import fit
from ckm_desktop.forecast.questions import likeliest
from ckm_desktop.forecast.scan import paper_sentences

# The word lists and thresholds for concepts were chosen on other topics.
TOPICS = ("text-to-image", "named entity", "robot", "preference", "anomaly")
CUTOFF = date(2025, 6, 30)
LEAST_RIGHT = 0.8  # whatever has no label counts as wrong


def top_pairs(library):
    texts = [paper.text.lower() for paper in library]
    for phrase in TOPICS:
        topic = [paper for paper, text in zip(library, texts, strict=True) if phrase in text]
        for forecast in likeliest(fit(*read_papers(topic, ConceptEdits())), 20):
            yield f"{phrase}: {forecast.pair_text}", ""


def random_facts(library):
    graph, _ = read_papers(library, ConceptEdits())
    by_id, concepts = {paper.id: paper for paper in library}, graph.vocabulary.concepts
    # Drawn by a hash of the paper, so that most labels outlast a change to the patterns.
    drawn = sorted(graph.facts.tolist(), key=lambda fact: crc32(graph.paper_ids[fact[0]].encode()))
    for row, sentence, subject, relation, target in drawn[:100]:
        paper = by_id[graph.paper_ids[row]]
        triple = f"{concepts[subject].name} | {TYPED_RELATIONS[relation]} | {concepts[target].name}"
        yield f"{paper.id}: {triple}", paper_sentences(paper)[sentence]


@click.command()
def labels():
    known = json.loads(Path(__file__).with_name("labels.json").read_text("utf-8"))
    library = [paper for paper in papers.arxiv() if paper.published <= CUTOFF]
    recent = [paper for paper in library if paper.published >= CUTOFF.replace(month=5, day=1)]
    figures = []
    for name, found in (("pairs", top_pairs(library)), ("facts", random_facts(recent))):
        verdicts = []
        for key, sentence in found:
            verdicts.append(known[name]["labels"].get(key))
            if verdicts[-1] is None:
                print("unlabelled", key, sentence, sep="\t")
        print(
            f"{name}: {verdicts.count(True)} right, {verdicts.count(False)} wrong,"
            f" {verdicts.count(None)} unlabelled. {known[name]['rubric']}"
        )
        right = verdicts.count(True) / len(verdicts)
        figures.append(at_least(f"Share of {name} that are right", right, LEAST_RIGHT))
    return figures
