import pytest

from ckm_desktop.text.abstract import parse
from tests.support.builders import paper

BACKGROUND = "Automatic summaries of annual reports are widely used by auditors and investors."
PROBLEM = "However, existing summarisers often fail to copy dates and sums from long tables."
PROPOSAL = "We propose SpanCheck, which reranks candidate sentences by their overlap with ledgers."
RESULT = "Experiments show that SpanCheck reduces wrong sums by 41% compared with beam search."
LIMIT = "We leave scanned filings and handwritten margin notes to future work."


def parsed(*sentences):
    return parse(paper(1, "SpanCheck: Faithful Summaries", " ".join(sentences)))


def test_the_parts_are_whole_sentences():
    abstract = parsed(BACKGROUND, PROBLEM, PROPOSAL, RESULT, LIMIT)

    assert (abstract.name, abstract.contribution) == ("SpanCheck", PROPOSAL)
    assert abstract.problems == (PROBLEM,)
    assert abstract.results == (RESULT,)
    assert abstract.limitations == (LIMIT,)


@pytest.mark.parametrize(
    "empty",
    [
        "Extensive experiments show the effectiveness of our approach.",
        "Results on ledgers, invoices, memos and filings demonstrate the superiority of SpanCheck.",
        "Our code and trained checkpoints for ledger summaries are available at https://x.org/a.",
        "Finally, we discuss open questions about ledgers, invoices, memos and filings.",
    ],
)
def test_boilerplate_and_praise_are_neither_results_nor_limitations(empty):
    abstract = parsed(BACKGROUND, PROPOSAL, empty)

    assert (abstract.contribution, abstract.results, abstract.limitations) == (PROPOSAL, (), ())


def test_headings_are_left_out_of_the_sentences():
    abstract = parsed(f"Methods: {PROPOSAL}", f"Results: {RESULT}")

    assert abstract.own_work == (PROPOSAL, RESULT)


def test_a_missing_abstract_has_no_parts():
    abstract = parsed()

    assert (abstract.contribution, abstract.own_work) == ("", ())
