from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.evaluation.judges import judge_similarity
from ckm_desktop.hypotheses.insight_writing import Grounding
from tests.support.model_server import Fault
from tests.support.parents import FERN, INSIGHT, MOSS, PRECEDENT, PRUNES, STORES, draft

ONE_SIDED = (
    "A policy that drops old tokens by their attention weight would be quick to run on phones."
)
STRAY = "Foragers leave their hives later after rain, so a tracker should wait an hour to count."


@pytest.fixture
def answering(server, workspace, monkeypatch):
    """Call it with the answers that the model is to give, in turn."""

    def answering(*answers, provider="compatible", **choice):
        queue = list(answers)
        server.answer = lambda _: queue.pop(0)
        server.use(workspace, monkeypatch, provider, **choice)

    return answering


@pytest.mark.parametrize(("provider", "samples"), [("openai", 4), ("gemini", 4), ("compatible", 2)])
def test_every_provider_writes_from_the_parents_alone(
    server, workspace, monkeypatch, insight_of, provider, samples
):
    workspace.notebook.papers.add([PRECEDENT])
    server.use(workspace, monkeypatch, provider)
    found = insight_of((MOSS, replace(FERN, authors=("Ada Fernandez",))))
    assert (found.best.text, found.is_unwritten, len(server.calls)) == (INSIGHT, False, samples)
    assert [quotation.text for quotation in found.best.quotations] == [PRUNES, STORES]
    assert found.prior_work[0].paper == PRECEDENT
    for hidden in ("2024", "Fernandez", PRECEDENT.title):
        assert hidden not in server.calls[0].material


def test_more_samples_pay_only_for_the_new_ones(server, workspace, monkeypatch, insight_of):
    server.use(workspace, monkeypatch, "compatible")
    for samples in (2, 2, 3):
        insight_of(samples=samples)
    assert [call.body["temperature"] for call in server.calls] == [0.6] * 3


def test_the_best_sample_needs_both_parents_and_copies_neither(answering, insight_of):
    texts = (FERN.abstract, STRAY, INSIGHT, ONE_SIDED)
    answering(*(draft(insight=text) for text in texts))
    found = insight_of(samples=4)
    assert [rated.candidate.text for rated in found.ranked] == [INSIGHT, ONE_SIDED, STRAY]
    assert found.origin.endswith("copied or repeated: 1 sample.")


def test_copies_alone_are_a_failure(answering, insight_of):
    answering(draft(insight=f"{PRUNES} {STORES}"))
    with pytest.raises(ModelError, match="only copied"):
        insight_of(samples=1)


@pytest.mark.parametrize(
    ("claimed", "grounding"),
    [
        ("Mechanism: ferncache EVICTS the keys of old tokens", Grounding.QUOTED),
        ("FernCache keeps the keys of old tokens", Grounding.REPLACED),
        (STORES, Grounding.REPLACED),
        ("old tokens", Grounding.REPLACED),
        ("", Grounding.REPLACED),
    ],
)
def test_a_quotation_is_always_the_abstracts_own_words(answering, insight_of, claimed, grounding):
    answering(draft(first_quotation=claimed))
    quotation = insight_of(samples=1).best.quotations[0]
    assert quotation.grounding is grounding
    assert quotation.text.endswith(".")
    assert quotation.text in FERN.abstract


def test_a_sample_that_quotes_truly_beats_one_that_does_not(answering, insight_of):
    answering(draft(first_quotation="It never forgets a thing."), draft(insight=ONE_SIDED))
    assert insight_of().best.text == ONE_SIDED


def test_a_malformed_answer_is_retried_once_and_a_refusal_is_left_out(answering, insight_of):
    answering(draft(insight="Too short."), Fault.refusal(), draft())
    assert [rated.candidate.text for rated in insight_of().ranked] == [INSIGHT]


def test_an_earlier_date_warns_of_what_may_leak(answering, insight_of):
    answering(draft())
    job = Job()
    insight_of((FERN, replace(MOSS, text_version=3)), job, samples=1, as_of=date(2024, 5, 1))
    revised, remembered = job.progress.notices[:2]
    assert "is a revision" in revised
    assert "may remember" in remembered


@pytest.mark.parametrize(
    "answer",
    [
        f"<think>Put it in <insight>{STRAY}</insight> tags.</think><insight>{INSIGHT}</insight>",
        f"The template opened the thought.</think>\n<insight>\n**{INSIGHT}**\n",
    ],
)
def test_giants_answers_in_its_own_format(answering, server, insight_of, answer):
    answering(answer, model="GIANTS-4B-Q4_K_M")
    best = insight_of(samples=1).best
    [call] = server.calls
    assert (call.schema, [message["role"] for message in call.body["messages"]]) == ({}, ["user"])
    assert (best.text, best.card.statement) == (INSIGHT, INSIGHT.split(" If ")[0])
    assert {quotation.grounding for quotation in best.quotations} == {Grounding.CHOSEN}


def test_giants_is_reminded_of_its_tags_once(answering, insight_of):
    unfinished = f"<think>Perhaps <insight>{STRAY}</insight>"
    answering(unfinished, f"<insight>{INSIGHT}</insight>", model="giants")
    assert insight_of(samples=1).best.text == INSIGHT
    answering(INSIGHT, INSIGHT, model="giants-4b")
    with pytest.raises(ModelError, match="chat template"):
        insight_of(samples=1)


def test_a_failure_of_the_judge_is_missing_and_not_low(server, workspace, monkeypatch):
    server.answer = lambda call: {"reasoning": "So.", "score": 7 if "near" in call.material else 11}
    server.use(workspace, monkeypatch, "compatible")
    pairs = [("near", "target"), ("far", "target")]
    judged = judge_similarity(workspace.model(Role.JUDGE), pairs, Job())
    assert [judgement.score for judgement in judged] == [7, None]
    assert {call.body["temperature"] for call in server.calls} == {0}
