from dataclasses import replace
from datetime import date

import pytest

from benchmarks.insights import cocitation
from ckm_desktop.app.demo import sample_topic
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Vote
from ckm_desktop.hypotheses.insights import possible_parents
from ckm_desktop.hypotheses.pairs import partners, pool_version, suggest_pairs
from tests.support.builders import add_topic, paper
from tests.support.parents import BYSTANDERS, FERN, MOSS
from tests.support.shared import needs_shared

BOTH = FERN.id, MOSS.id


@pytest.fixture
def suggested(workspace):
    def suggested(*papers):
        topic = add_topic(workspace.notebook, "caches", papers)
        return [pair.ids for pair in suggest_pairs(workspace, topic, workspace.today(), Job(), 5)]

    return suggested


def test_related_papers_come_first(suggested):
    assert suggested(FERN, MOSS, *BYSTANDERS)[0] == BOTH


@pytest.mark.parametrize("papers", [(), (FERN,), (FERN, replace(MOSS, abstract=""))])
def test_too_few_papers_give_no_pairs(suggested, papers):
    assert suggested(*papers) == []


@pytest.mark.parametrize(
    "papers",
    [
        [replace(MOSS, withdrawn=True)],
        [replace(MOSS, title="A survey of the attention cache")],
        [replace(MOSS, abstract=FERN.abstract.replace("FernCache", "the policy"))],
        [replace(MOSS, abstract=f"{MOSS.abstract} It beats FernCache.")],
        [replace(MOSS, authors=("Ada Ash", "Ben Birch", "Cy Cedar"))],
        [MOSS, paper(5, "Timing", "We time FernCache and MossBank on phones. " * 3)],
    ],
    ids=["withdrawn", "survey", "copy", "names it", "same team", "named together"],
)
def test_pairs_that_promise_nothing_new_are_left_out(suggested, papers):
    fern = replace(FERN, authors=("Ada Ash", "Ben Birch"))
    assert BOTH not in suggested(fern, *papers, *BYSTANDERS)


def test_a_dismissed_paper_is_not_suggested(workspace, topic):
    before = pool_version(workspace, topic)
    workspace.notebook.reading.set_votes(topic.id, {MOSS.id: Vote.DISMISSED})
    assert pool_version(workspace, topic) != before
    assert MOSS not in partners(workspace, topic, FERN, 5, Job())


def test_later_papers_change_nothing(workspace, notebook):
    whole, cutoff = sample_topic(workspace), date(2024, 6, 30)
    earlier = [one for one in notebook.papers.of_topic(whole.id) if one.published <= cutoff]
    cut = add_topic(notebook, "cut", earlier)
    pairs, same = (suggest_pairs(workspace, topic, cutoff, Job(), 8) for topic in (whole, cut))
    assert pairs == same
    assert len({key for pair in pairs for key in pair.ids}) == 16


def test_partners_are_for_one_paper(workspace, notebook):
    topic = sample_topic(workspace)
    first = notebook.papers.of_topic(topic.id)[0]
    found = partners(workspace, topic, first, 5, Job())
    assert len(set(found) - {first}) == 5


def test_the_sample_and_the_library_offer_their_own_papers(workspace, topic):
    sample = sample_topic(workspace)
    assert possible_parents(workspace, topic, "", 2, Job()) == [MOSS, FERN]
    assert possible_parents(workspace, topic, "reward", 5, Job()) == []
    assert {one.sample for one in possible_parents(workspace, sample, "reward", 5, Job())} == {True}


@needs_shared
def test_suggestions_are_cited_together_twice_as_often_as_neighbours(workspace):
    shares = dict(
        zip(cocitation.COLUMNS, cocitation.measure(workspace, "", 2014, 100), strict=True)
    )
    assert shares["suggested"] >= 2 * shares["by words"]
