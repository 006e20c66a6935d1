"""A card that outlives a rereading goes on resting on claims that stand."""

import pytest

from ckm_desktop.core.hypothesis import Card, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Knowledge
from ckm_desktop.cycle.engine import Add, Citation, apply_edits
from ckm_desktop.cycle.files import retract_claim
from ckm_desktop.cycle.running import reread
from ckm_desktop.hypotheses.details import FlagKind, flags
from ckm_desktop.notebook import migrations
from tests.support.builders import add_hypothesis


@pytest.fixture
def kept(notebook, topic, run):
    run()
    card = next(h for h in notebook.hypotheses.of_topic(topic.id) if h.card.claims)
    notebook.hypotheses.set_triage(card.id, Status.PROMOTED, Triage())
    return card


def kinds(workspace, card):
    return [flag.kind for flag in flags(workspace, [card])[card.id]]


def standing(notebook, topic):
    return notebook.knowledge.state(topic.id).by_number()


def contradict(notebook, topic, number):
    before = notebook.knowledge.state(topic.id)
    claim = before.by_number()[number]
    citation = Citation(claim.paper_ids[0], "The opposite holds.")
    edit = Add(claim.theme, claim.kind, citation.quote, (citation,), contradicts=number)
    window = notebook.windows.done(topic.id)[-1].number
    after = apply_edits(before, [edit], window, notebook.knowledge.next_number(topic.id))
    notebook.knowledge.advance(topic.id, window, before, after)


@pytest.mark.parametrize("with_model", [False, True])
def test_its_claims_stand_once_and_still_flag_it(
    request, workspace, notebook, topic, kept, with_model
):
    if with_model:
        request.getfixturevalue("server")
    reread(workspace, topic, Job())

    claims, number = standing(notebook, topic), kept.card.claims[0]
    assert set(kept.card.claims) <= claims.keys()
    assert not any(claim.touched for claim in claims.values())
    quote = claims[number].evidence[0].quote
    assert [n for n, claim in claims.items() if claim.evidence[0].quote == quote] == [number]

    contradict(notebook, topic, number)
    assert kinds(workspace, kept) == [FlagKind.CONTRADICTED]
    reread(workspace, topic, Job())
    assert kinds(workspace, kept) == [FlagKind.CONTRADICTED]
    retract_claim(workspace, topic, number)
    assert kinds(workspace, kept) == [FlagKind.RETRACTED]


@pytest.mark.parametrize("since", ["nothing", "retracted", "contradicted", "cited"])
def test_a_card_cut_off_by_the_first_release_is_joined_again(
    workspace, notebook, topic, kept, since
):
    number, store = kept.card.claims[0], notebook.knowledge
    old = standing(notebook, topic)[number]
    store.update_claim(topic.id, number, superseded=True)
    citations = tuple(Citation(item.paper_id, item.quote) for item in old.evidence)
    twin = store.next_number(topic.id)
    edit = Add("Another theme", old.kind, "In other words.", citations)
    store.advance(topic.id, old.window, Knowledge(), apply_edits(Knowledge(), [edit], 0, twin))
    if since == "retracted":
        store.update_claim(topic.id, twin, retracted=True)
    elif since == "contradicted":
        contradict(notebook, topic, twin)
    elif since == "cited":
        add_hypothesis(notebook, topic, Card(statement="Another.", claims=(twin,)))
    assert kinds(workspace, kept) == []

    script = migrations.scripts()["110_kept_claims.sql"].read_text("utf-8")
    notebook.database.connection.executescript(script)

    claims = standing(notebook, topic)
    assert (number in claims, twin in claims) == (since != "retracted", since == "cited")
    assert kinds(workspace, kept) == [kind for kind in FlagKind if kind == since]
