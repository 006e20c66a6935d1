"""The library of a blind test: a topic's papers and their neighbours, up to its last day."""

import json
import lzma
import math
from collections import Counter
from heapq import nlargest

from benchmarks.ranking import corpus_records
from ckm_desktop.core.job import Job
from ckm_desktop.library.importing import import_files
from ckm_desktop.text.words import terms
from tests.support.shared import SHARED

MOST_PAPERS = 15_000


def stock_library(workspace, name, source, until):
    """Done once, so that a resumed run sees the same papers."""
    path = workspace.notebook.folder / "library.jsonl"
    if path.exists():
        return
    records = [r for r in _records(source, until) if r["published"] <= str(until)]
    draft = path.with_name("importing.jsonl")
    draft.write_text("\n".join(map(json.dumps, _nearest(records, name))), encoding="utf-8")
    import_files(workspace, [draft], Job())
    draft.rename(path)


def _records(source, until):
    if source == "trials":
        with lzma.open(SHARED / "benchmarks/medicine/trials.jsonl.xz") as lines:
            yield from map(json.loads, lines)
        return
    for years in ("2019-2022", *range(2023, until.year + 1)):
        yield from corpus_records(years)


def _nearest(records, name):
    """Those with the name's rarest words, and then the newest."""
    stems = {term.removesuffix("i") for term in terms(name)}  # "privacy" stems to "privaci"
    texts = (f"{record['title']} {record['abstract']}".lower() for record in records)
    held = [[stem for stem in stems if stem in text] for text in texts]
    holders = Counter(stem for found in held for stem in found)

    def nearness(place):
        rarity = sum(math.log(len(records) / holders[stem]) for stem in sorted(held[place]))
        return rarity, records[place]["published"]

    return [records[place] for place in sorted(nlargest(MOST_PAPERS, range(len(held)), nearness))]
