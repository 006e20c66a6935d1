"""What the built-in engine makes of a few invented abstracts, and of the bundled sample."""

from datetime import date

import pytest

from ckm_desktop.domain.compute import InProcess
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Knowledge
from ckm_desktop.domain.topic import Source, Topic
from ckm_desktop.metabolism.builtin.reader import BuiltInReader
from ckm_desktop.metabolism.builtin.wording import plain_claim
from ckm_desktop.metabolism.edits import apply_edits
from ckm_desktop.metabolism.engine import Excerpt
from tests.metabolism.conftest import DECEMBER
from tests.support.builders import paper

DAY = date(2024, 1, 1)
TOPIC = Topic(1, "writing aids", 'all:"writing aids"', DAY, DAY, Source.LIBRARY)
SPANS = paper(
    1,
    "SpanCheck: Faithful Summaries of Long Reports",
    "Summarisers of long reports suffer from hallucination of dates and sums. We propose "
    "SpanCheck, which reranks candidate sentences by their overlap with source spans.",
)
EDITS = paper(
    2,
    "NegEdit: Faithful Summaries from Corrupted References",
    "Hallucination of dates and sums makes summarisers of long reports unusable. We propose "
    "NegEdit, which adds a penalty on references with swapped entities. On GovEval, NegEdit "
    "outperforms BeamX.",
)
STUDY = paper(
    3,
    "Hallucination Grows with Report Length",
    "We study summaries of long reports. We find that summarisers fail on late sections, where "
    "hallucination of dates doubles.",
)
BENCHMARK = paper(
    4,
    "LedgerBench: Faithful Summaries of Long Reports with Tables",
    "We introduce LedgerBench, a benchmark for summaries of long reports with tables. We find that "
    "current summarisers struggle with sums across tables.",
)
TABLES = paper(
    6,
    "TabSumBench: Summaries of Reports with Tables",
    "We introduce TabSumBench, a benchmark for summarisers of filings with tables. Auditors "
    "checked each total, footnote and currency in its ledgers.",
)


def read(*windows):
    knowledge, reader = Knowledge(), BuiltInReader(InProcess())
    for number, papers in enumerate(windows):
        reading = reader.update(TOPIC, knowledge, [Excerpt(p) for p in papers], Job())
        knowledge = apply_edits(knowledge, reading.edits, number, 1)
    return knowledge


def test_the_same_problem_confirms_and_the_same_opening_does_not():
    opening = "Writing aids built on large language models show remarkable abilities, but {}."
    slow = paper(5, abstract=opening.format("struggle with rare dialects") + " We study this.")
    dear = paper(6, abstract=opening.format("lack support for tables") + " We study that.")

    knowledge = read([SPANS, slow], [EDITS, dear])

    assert [c.paper_ids for c in knowledge.claims if len(c.paper_ids) > 1] == [(SPANS.id, EDITS.id)]
    assert knowledge.conflicts() == []


def test_a_second_dissent_confirms_the_first_and_is_no_new_conflict():
    story = "We compare two tuners. We find that {} outperforms {} on {}."
    said = [
        ("DPO", "PPO", "short stories"),
        ("PPO", "DPO", "program repair"),
        ("PPO", "DPO", "maths word problems"),
    ]

    knowledge = read(*([paper(n, abstract=story.format(*words))] for n, words in enumerate(said)))

    [(_, dissent)] = knowledge.conflicts()
    assert len(dissent.paper_ids) == 2


@pytest.mark.parametrize(
    ("sentence", "claim"),
    [
        (
            "However, we find that longer drafts hide many more errors.",
            "Longer drafts hide many more errors.",
        ),
        ("However, these methods fail on long documents with tables.", ""),
        ("Our method halves the error on long documents.", ""),
    ],
)
def test_a_claim_stands_alone_or_is_left_out(sentence, claim):
    assert plain_claim(sentence) == claim


def test_a_year_of_the_sample_is_well_filed(notebook, topic, run):
    run(DECEMBER)

    knowledge = notebook.knowledge.state(topic.id)
    assert len(knowledge.conflicts()) == 1
    assert len(knowledge.themes()["Other methods"]) < len(knowledge.claims) / 6
