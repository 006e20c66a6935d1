"""Whether papers fit their sub-themes, as a judge sees it who knows nothing of the engine.

python -m benchmarks.themes sample FOLDER TOPIC...
python -m benchmarks.themes score FOLDER

`sample` tracks each topic through a year of monthly windows, and writes FOLDER/sample.md for the
judge, who answers in FOLDER/labels.json. A topic that names one of the drug reviews of Cohen et
al. (2006; github.com/asreview/systematic-review-datasets) reads the last three years of that
review's PubMed abstracts; any other reads the arXiv corpus, and is refused if that has too few.
"""

import argparse
import json
import lzma
import random
import sys
from collections import Counter
from datetime import date
from pathlib import Path

from benchmarks.thresholds import at_least, require
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import GENERAL_THEME
from ckm_desktop.core.settings import EmbedderChoice, Settings
from ckm_desktop.core.source import Source
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.library.importing import import_files
from ckm_desktop.library.topics import add_topic
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace
from tests.support.shared import SHARED

SAMPLED, LEAST_FIT = 100, 0.8
FEWEST_RECORDS = 40
ARXIV_YEAR, PUBMED_YEARS = 2024, (2001, 2003)
INSTRUCTIONS = """# Do these papers fit their sub-themes?

For each paper, say whether a survey of the topic could discuss it in a section with this heading:
the heading must name something that the paper is about, not something that it mentions in passing.
Answer with one JSON object from each number to true or false, such as {"1": true, "2": false}.
"""


def lines_of(path):
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        yield from lines


def library_of(name):
    """The records that a source would offer for the topic, and the years to track."""
    medicine = SHARED / "benchmarks" / "medicine"
    reviews = [*map(json.loads, (medicine / "reviews.jsonl").read_text("utf-8").splitlines())]
    for review in reviews:
        if review["topic"].casefold() == name.casefold():
            pool = set(review["pool"])
            records = map(json.loads, lines_of(medicine / "pubmed.jsonl.xz"))
            dated = (r | {"published": str(r["year"]), "date_precision": "year"} for r in records)
            return [json.dumps(r) + "\n" for r in dated if r["pmid"] in pool], PUBMED_YEARS
    stems = [term.removesuffix("i") for term in terms(name)]  # "privacy" stems to "privaci"
    files = (SHARED / "corpus" / f"arxiv-{year}.jsonl.xz" for year in (ARXIV_YEAR - 1, ARXIV_YEAR))
    lines = ((line, line.lower()) for file in files for line in lines_of(file))
    found = [line for line, low in lines if all(s in low for s in stems)]
    # A stem also matches other words: "statin" is in "devastating".
    if sum(set(terms(name)) <= set(terms(line)) for line in found) < FEWEST_RECORDS:
        known = ", ".join(review["topic"] for review in reviews)
        sys.exit(f"arXiv has too few papers on “{name}”, and it names no review: {known}.")
    return found, (ARXIV_YEAR, ARXIV_YEAR)


def filed_papers(workspace, name):
    """Each paper that the topic read, with its sub-theme."""
    notebook = workspace.notebook
    records, (first, last) = library_of(name)
    path = notebook.folder / "library.jsonl"
    path.write_text("".join(records), encoding="utf-8")
    import_files(workspace, [path], Job())
    topic = add_topic(workspace, name, Job(), since=date(first, 1, 1), source=Source.LIBRARY)
    run_cycle(workspace, topic, date(last, 12, 31), Job())
    themes = {c.paper_ids[0]: c.theme for c in notebook.knowledge.state(topic.id).standing}
    return [(paper, themes[paper.id]) for paper in notebook.papers.many(themes)]


def sample(folder, names, words_alone):
    chance, drawn = random.Random(0), []
    for number, name in enumerate(names):
        workspace = Workspace(folder / f"notebook-{number}")
        settings = Settings(embedder=EmbedderChoice("none")) if words_alone else Settings()
        workspace.notebook.preferences.save_settings(settings)
        filed = filed_papers(workspace, name)
        workspace.notebook.close()
        sizes = Counter(theme for _, theme in filed).most_common()
        print(f"{name}: {'; '.join(f'{theme} ({size})' for theme, size in sizes)}", flush=True)
        share = min(len(filed), SAMPLED // len(names))
        drawn += [(name, theme, paper) for paper, theme in chance.sample(filed, share)]
    chance.shuffle(drawn)
    items = (
        f"## {n}\n\nTopic: {name}\nSub-theme: {theme}\nTitle: {paper.title}\n\n{paper.abstract}\n"
        for n, (name, theme, paper) in enumerate(drawn, 1)
    )
    (folder / "sample.md").write_text("\n".join([INSTRUCTIONS, *items]), encoding="utf-8")
    key = {n: (name, theme) for n, (name, theme, _) in enumerate(drawn, 1)}
    (folder / "key.json").write_text(json.dumps(key), encoding="utf-8")


def score(folder):
    key, labels = (json.loads((folder / f"{n}.json").read_text("utf-8")) for n in ("key", "labels"))
    if key.keys() != labels.keys():
        sys.exit("labels.json must have one answer for each number of the sample.")
    for name in sorted({name for name, _ in key.values()}):
        fits = [labels[n] for n in key if key[n][0] == name]
        print(f"{name}: {sum(fits)} of {len(fits)}")
    fitting = [key[n] for n in key if labels[n]]
    print(f"In all: {len(fitting)} of {len(key)} fit")
    named = sum(theme != GENERAL_THEME for _, theme in fitting)
    general = sum(theme == GENERAL_THEME for _, theme in key.values())
    print(f"{named} if the {general} under “{GENERAL_THEME}” all count as misses")
    require([at_least("Share that fit", len(fitting) / len(key), LEAST_FIT)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("sample", "score"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("topics", nargs="*")
    parser.add_argument("--words-alone", action="store_true", help="turn the embedder off")
    options = parser.parse_args()
    if options.step == "sample":
        sample(options.folder, options.topics, options.words_alone)
    else:
        score(options.folder)


if __name__ == "__main__":
    main()
