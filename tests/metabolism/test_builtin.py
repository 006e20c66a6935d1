"""What the built-in engine makes of a few invented abstracts, and of the bundled sample."""

from collections import Counter
from datetime import date

import pytest

from ckm_desktop.domain.compute import InProcess
from ckm_desktop.domain.hypothesis import Trigger
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Knowledge, Window
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.topic import Source, Topic
from ckm_desktop.metabolism.builtin.generator import BuiltInGenerator
from ckm_desktop.metabolism.builtin.reader import BuiltInReader
from ckm_desktop.metabolism.builtin.wording import plain_claim
from ckm_desktop.metabolism.edits import apply_edits
from ckm_desktop.metabolism.engine import Brief, Excerpt, Lead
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


def draft(*papers, leads=()):
    brief = Brief(
        topic=TOPIC,
        window=Window(1, Span(DAY, DECEMBER)),
        knowledge=read(papers),
        changes=(),
        recent=papers,
        papers={p.id: p for p in papers},
        running_summary="",
        earlier=(),
        compute="",
        leads=leads,
    )
    return BuiltInGenerator(InProcess()).propose(brief, 3, Job()).cards


def test_two_cures_for_one_fault_are_joined_with_their_real_names():
    [card] = draft(SPANS, EDITS)

    assert "reduce hallucination more together than apart" in card.statement
    assert "SpanCheck, which reranks candidate sentences" in card.statement
    assert "GovEval" in card.evaluation_plan
    assert "BeamX" in card.baseline
    assert "allucination of dates and sums" in card.problem


def test_a_cure_is_tried_on_the_study_that_exposes_its_fault():
    [card] = draft(SPANS, STUDY)

    assert card.statement.endswith("reported in “Hallucination Grows with Report Length”.")
    assert card.trigger is Trigger.GAP


def test_a_method_is_tried_on_a_new_benchmark_unless_it_already_was():
    tested = paper(1, SPANS.title, f"{SPANS.abstract} It does well on LedgerBench.")

    [card] = draft(SPANS, BENCHMARK)

    assert "will shrink on LedgerBench, a benchmark for summaries" in card.statement
    assert draft(tested, BENCHMARK) == ()


def test_a_shared_technique_is_isolated_and_an_unstated_problem_stays_open():
    first = paper(
        1,
        "PairSum: Report Summaries",
        "We propose PairSum, which applies contrastive learning to shuffled drafts of a summary. "
        "Editors liked the order of its paragraphs.",
    )
    second = paper(
        2,
        "TwinSum: Report Summaries",
        "We propose TwinSum, which trains an entity encoder by contrastive learning on rare names. "
        "Auditors checked the totals in each filing.",
    )

    [card] = draft(first, second)

    assert "owe most of their gains to the contrastive learning" in card.statement
    assert (card.trigger, card.problem) == (Trigger.CONVERGENCE, "")


def test_a_general_finding_is_carried_to_a_benchmark_and_a_score_is_not():
    def study(finding):
        title = "Faithful Summaries of Long Reports"
        return paper(5, title, f"We study summaries of long reports. We find that {finding}.")

    general = "longer reports with tables hurt summarisers more than rare names do"

    [card] = draft(study(general), TABLES)

    assert "will also hold on TabSumBench, a benchmark for" in card.statement
    assert card.statement.endswith(f"“{general.capitalize()}”.")
    assert draft(study("longer reports with tables hurt summarisers by 12 points"), TABLES) == ()


def test_two_cures_that_change_one_part_are_not_expected_to_add_up():
    rival = paper(
        5,
        "DateLoss: Faithful Summaries from Noisy References",
        "Hallucination of dates and sums makes summarisers of long reports unusable. We propose "
        "DateLoss, which weights the loss of each numeral by its rarity. Clerks read the ledgers, "
        "memos and invoices that it condensed.",
    )

    [card] = draft(EDITS, rival)

    assert card.statement.endswith(
        "will not add up, since both reduce hallucination by changing the training objective."
    )
    assert "four arms" in card.evaluation_plan


def test_two_papers_that_go_by_one_name_are_not_paired():
    namesake = paper(2, *(t.replace("NegEdit", "SPANCHECK") for t in (EDITS.title, EDITS.abstract)))

    assert draft(SPANS, namesake) == ()


def test_a_released_model_is_no_method():
    product = paper(1, "SpanCheck: A Large Language Model for Faithful Summaries", SPANS.abstract)

    assert draft(product, EDITS) == ()


def test_a_method_for_one_language_is_not_tested_on_another():
    abstract = f"{SPANS.abstract} It is made for Basque reports."

    assert draft(paper(1, f"{SPANS.title} in Basque", abstract), BENCHMARK) == ()


def test_a_step_on_the_reward_is_not_lent_to_a_method_without_one():
    rewarded = paper(
        1,
        "TruthPay: Faithful Summaries",
        "Summarisers of long reports suffer from hallucination. We propose TruthPay, which splits "
        "the reward into a fluency part and a grounding part.",
    )

    assert not any("step from TruthPay" in card.method_delta for card in draft(rewarded, EDITS))


@pytest.mark.parametrize(
    ("concepts", "reason"),
    [
        (None, "The two are a suggested parent pair."),
        (("source spans", "swapped entities"), "“source spans” and “swapped entities” to meet."),
    ],
)
def test_forecasts_and_parent_pairs_are_drafted_from(concepts, reason):
    [card] = draft(SPANS, EDITS, leads=[Lead((SPANS, EDITS), "", concepts)])

    assert card.trigger_reason.endswith(reason)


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


def test_a_year_of_the_sample_is_varied_and_well_filed(notebook, topic, run):
    run(DECEMBER)

    knowledge = notebook.knowledge.state(topic.id)
    triggers = Counter(h.card.trigger for h in notebook.hypotheses.of_topic(topic.id))
    assert len(triggers) >= 4
    assert triggers[Trigger.CONTRADICTION] == len(knowledge.conflicts()) == 1
    assert len(knowledge.themes()["Other methods"]) < len(knowledge.claims) / 6
