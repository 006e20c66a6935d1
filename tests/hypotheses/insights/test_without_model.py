from dataclasses import replace
from datetime import date
from itertools import pairwise

import pytest

from ckm_desktop.app.demo import sample_papers
from ckm_desktop.app.saving import save_insight
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.hypotheses.insights import open_question, side_by_side
from ckm_desktop.hypotheses.pairs import shared_subjects
from tests.support.builders import paper
from tests.support.parents import BYSTANDERS, FERN, MOSS, PRECEDENT


def test_key_sentences_stand_side_by_side_untouched():
    rows = side_by_side((FERN, MOSS))
    assert rows["Approach"][1] == "We introduce MossBank, a memory for decoders."
    assert "Left open" not in rows
    assert all(fern in FERN.abstract and moss in MOSS.abstract for fern, moss in rows.values())


@pytest.mark.parametrize("abstract", ["Short.", "?", "缓存很慢。我们压缩它。", "word " * 3_000])
def test_any_abstract_gives_true_quotations(abstract, insight_of):
    found = insight_of((FERN, paper(7, "Odd", abstract.strip())))
    for parent, quotation in zip(found.parents, found.best.quotations, strict=True):
        assert quotation.text
        assert quotation.text in parent.abstract


def test_the_samples_quotations_are_true():
    for parents in pairwise(sample_papers()):
        quoted = zip(open_question(parents).quotations, parents, strict=True)
        assert all(quotation.text in parent.abstract for quotation, parent in quoted)


def test_subjects_are_phrases_that_a_title_names():
    assert shared_subjects(FERN, MOSS, 3) == ["attention cache"]
    assert shared_subjects(FERN, BYSTANDERS[0], 3) == []


def test_the_question_says_what_it_is_whatever_the_order(insight_of):
    found = insight_of()
    assert found == insight_of((MOSS, FERN))
    assert found.is_unwritten
    assert "no language model wrote it" in found.origin


def test_prior_work_leaves_out_the_parents_their_copies_and_the_future(insight_of, notebook):
    copy = replace(FERN, id="doi:10.1/fern", arxiv_id=None, title="Pruning caches (journal)")
    earlier = insight_of(as_of=date(2024, 5, 1))
    notebook.papers.add([PRECEDENT])
    assert insight_of(as_of=date(2024, 5, 1)) == earlier
    notebook.papers.add([copy])
    found = [one.paper for one in insight_of().prior_work]
    assert found[0] == PRECEDENT
    assert not {FERN.id, MOSS.id, copy.id} & {one.id for one in found}


def test_a_card_is_saved_once_with_its_date_and_quotations(insight_of, workspace, topic):
    found = insight_of(as_of=date(2024, 5, 1))
    saved = save_insight(workspace, topic, found, found.best, Job())
    assert save_insight(workspace, topic, found, found.best, Job()).id == saved.id
    assert (saved.generated, saved.retrospective) == (date(2024, 5, 1), True)
    assert (saved.author, saved.card.trigger) == (BUILT_IN_AUTHOR, Trigger.BRIDGE)
    assert saved.card.sources == (FERN.id, MOSS.id)
    assert all(quotation.text in saved.card.rationale for quotation in found.best.quotations)


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        (FERN, {}, "two different papers"),
        (replace(MOSS, abstract=" "), {}, "no abstract"),
        (replace(MOSS, sample=True), {}, "sample"),
        (MOSS, {"as_of": date(2024, 3, 15)}, "after 2024-03-15"),
        (MOSS, {"samples": 17}, "between 1 and 16"),
    ],
)
def test_impossible_requests_are_refused(insight_of, second, options, cause):
    with pytest.raises(CkmError, match=cause):
        insight_of((FERN, second), **options)
