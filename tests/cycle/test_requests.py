import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import USER_AUTHOR, Card, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Vote
from ckm_desktop.core.settings import Provider
from ckm_desktop.cycle.requests import Focus, develop, propose_more, refine
from tests.cycle.conftest import FEBRUARY, prompts
from tests.support import scripted_engine as script
from tests.support.builders import add_hypothesis


@pytest.fixture
def first(notebook, topic, run, server):
    """The first card of a topic that has read one window."""
    run(FEBRUARY)
    server.calls.clear()
    return notebook.hypotheses.of_topic(topic.id)[0]


def test_more_cards_are_new_live_and_on_the_sub_theme(workspace, notebook, topic, server, first):
    before = notebook.hypotheses.of_topic(topic.id)

    added = propose_more(workspace, topic, Focus(theme="policy TRAINING"), Job(), 2)

    assert notebook.hypotheses.of_topic(topic.id) == [*before, *added]
    assert [(h.generated, h.retrospective) for h in added] == [(workspace.today(), False)] * 2
    for material in (*prompts(server, "Ideas"), *prompts(server, "Reviews")):
        assert "only ideas on the sub-theme “Policy training”" in material
        assert first.card.statement in material


def test_a_problem_is_named_by_its_claim_or_in_words(workspace, notebook, topic, server, first):
    claim = notebook.knowledge.state(topic.id).claims[0]
    for problem, shown in ((claim.label, claim.original), ("Why so\nlong?", "Why so long?")):
        propose_more(workspace, topic, Focus(problem=problem), Job(), 1)
        assert f"open problem: {shown}" in prompts(server, "Ideas")[-1]


def test_saved_papers_come_first_even_if_unread(workspace, notebook, topic, server, first):
    saved = notebook.papers.get("2304.05302")
    notebook.reading.set_votes(topic.id, {saved.id: Vote.SAVED})

    propose_more(workspace, topic, Focus(saved=True), Job())

    assert all(f"# Papers\n{saved.id}: " in material for material in prompts(server, "Ideas"))


@pytest.mark.parametrize(
    ("focus", "message"),
    [
        (Focus(theme="Gardening"), "choose from: .*Reward models"),
        (Focus(problem="C9999"), "no current claim"),
        (Focus(problem=" "), "is empty"),
        (Focus(problem="why " * 300), "longer than"),
        (Focus(saved=True), "save a few"),
        (Focus(theme="Reward models", saved=True), "one subject"),
    ],
)
def test_a_bad_request_costs_nothing(workspace, topic, server, first, focus, message):
    with pytest.raises(CkmError, match=message):
        propose_more(workspace, topic, focus, Job())
    assert server.calls == []


def test_a_request_needs_a_model(workspace, topic):
    with pytest.raises(CkmError, match="needs a language model"):
        propose_more(workspace, topic, Focus(), Job())


def test_a_request_needs_papers(workspace, topic, server):
    with pytest.raises(CkmError, match="run it first"):
        propose_more(workspace, topic, Focus(), Job())


def test_refining_adds_a_revision_once_and_leaves_the_original(workspace, notebook, first):
    refined = refine(workspace, first, "On a laptop.", Job())

    assert notebook.hypotheses.get(first.id) == first
    assert (refined.revises, refined.card.feasibility) == (first.id, 4)
    assert refined.card.statement.endswith("On a laptop.")
    assert refine(workspace, first, "On a laptop.", Job()) == refined


def test_a_revision_that_fails_the_checks_is_not_stored(
    workspace, notebook, topic, answering, first
):
    answering("WrittenCard", lambda text: script.card(text) | {"problem": "See [3]."})

    with pytest.raises(CkmError, match=r"failed the checks.*\[3\]"):
        refine(workspace, first, "Shorter.", Job())
    assert notebook.hypotheses.revisions(first) == []


def test_an_own_card_is_refined_only_on_this_machine_and_stays_the_users(
    workspace, notebook, topic, server, monkeypatch
):
    own = add_hypothesis(notebook, topic, Card(statement="Lanterns attract."), author=USER_AUTHOR)
    with pytest.raises(CkmError, match="until you agree"):
        refine(workspace, own, "Sharper.", Job())
    assert server.calls == []

    server.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=4096)
    assert refine(workspace, own, "Sharper.", Job()).author == USER_AUTHOR


def test_a_given_idea_gains_scores_and_steps_and_keeps_its_grounds(workspace, topic, server):
    given = Card(statement="Lanterns attract.", sources=("2304.05302",), trigger=Trigger.BRIDGE)

    card, author = develop(workspace, topic, given, Job())

    assert (card.sources, card.trigger, card.feasibility) == (given.sources, Trigger.BRIDGE, 4)
    assert card.pilot_steps
    assert author == server.calls[0].model


def test_both_requests_have_commands(ckm, topic, first):
    [more] = ckm.json("propose", topic.name, "--theme", "Reward models", "--count", "1")
    refined = ckm.json("refine", more["id"], "Use less data.")

    assert refined["revises"] == more["id"]
    assert "empty" in ckm.error("refine", more["id"], " ")
