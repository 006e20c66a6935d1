from dataclasses import replace

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import CARD_FIELDS, USER_AUTHOR, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.evaluation.judges import judge_novelty
from ckm_desktop.evaluation.revision import revise
from tests.conftest import TODAY
from tests.support.builders import add_hypothesis
from tests.support.cards import CARD, QUOTE, add_claim
from tests.support.model_server import Fault, ModelServer

AGAINST = "Reward ensembles do not delay overoptimisation at scale."
REVISION = {
    **dict.fromkeys(CARD_FIELDS, "As before."),
    "novelty": 3,
    "feasibility": 4,
    "impact": 4,
    "statement": "Ensembles help only small policies.",
    "what_changed": "It is narrower.",
}


@pytest.fixture
def contradicted(notebook, topic):
    return add_claim(notebook, topic, AGAINST, "2401.00003", window=2, contradicts=1)


@pytest.fixture
def writer(workspace, monkeypatch):
    with ModelServer(lambda call: REVISION) as server:
        yield server.use(workspace, monkeypatch, "gemini", roles=[Role.GENERATE])


def test_an_uncontradicted_hypothesis_needs_no_revision(workspace, hypothesis):
    with pytest.raises(CkmError, match="needs no revision"):
        revise(workspace, hypothesis, Job())


@pytest.mark.usefixtures("contradicted")
def test_the_built_in_revision_rests_on_both_sides(workspace, notebook, hypothesis):
    revised = revise(workspace, hypothesis, Job())
    assert (revised.revises, revised.generated) == (hypothesis.id, TODAY)
    assert AGAINST.rstrip(".") in revised.card.statement
    assert (revised.card.claims, revised.card.trigger) == ((1, 2), Trigger.CONTRADICTION)
    assert revised.card.sources == (*CARD.sources, "2401.00003")
    assert notebook.hypotheses.get(hypothesis.id) == hypothesis
    assert revise(workspace, hypothesis, Job()) == revised
    with pytest.raises(CkmError, match="needs no revision"):
        revise(workspace, revised, Job())


@pytest.mark.usefixtures("contradicted")
def test_a_model_revises_from_the_papers_words(workspace, notebook, topic, hypothesis, writer):
    notebook.knowledge.update_claim(topic.id, 1, rewording="My secret.")
    revised = revise(workspace, hypothesis, Job())
    [call] = writer.calls
    assert (revised.card.statement, revised.author) == (REVISION["statement"], call.model)
    assert [text in call.material for text in (QUOTE, AGAINST, "secret")] == [True, True, False]


@pytest.mark.usefixtures("contradicted")
def test_the_users_card_is_revised_locally_and_stays_theirs(workspace, notebook, topic, writer):
    own = add_hypothesis(notebook, topic, CARD, author=USER_AUTHOR)
    assert revise(workspace, own, Job()).author == USER_AUTHOR
    assert writer.calls == []


def test_the_novelty_judge_sees_no_later_paper_and_is_asked_once(
    workspace, notebook, topic, judges
):
    card = replace(CARD, sources=("2401.00001", "2401.00003"))
    hypothesis = add_hypothesis(notebook, topic, card)
    for _ in range(2):
        assert judge_novelty(workspace, hypothesis, Job()).gap_precision == 6
    [call] = judges.calls
    assert (QUOTE in call.material, "part 3" in call.material) == (True, False)


def test_novelty_is_never_made_up(workspace, notebook, topic, hypothesis, request):
    with pytest.raises(CkmError, match="No final judge"):
        judge_novelty(workspace, hypothesis, Job())
    request.getfixturevalue("judges").answer = lambda call: Fault.refusal()
    with pytest.raises(CkmError, match="no usable scores"):
        judge_novelty(workspace, hypothesis, Job())
    with pytest.raises(CkmError, match="until you agree"):
        judge_novelty(workspace, add_hypothesis(notebook, topic, author=USER_AUTHOR), Job())
