import re
from dataclasses import replace

import pytest

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.hypothesis import USER_AUTHOR, Card, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Provider
from ckm_desktop.core.topic import CyclePlan
from ckm_desktop.cycle.estimate import estimate_cycle
from ckm_desktop.cycle.files import retract_claim, reword_claim
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.llm.language_model import estimate_tokens
from tests.cycle.conftest import APRIL, FEBRUARY, prompts, rlhf_topic
from tests.support import scripted_engine as script
from tests.support.builders import add_hypothesis
from tests.support.model_server import Fault


@pytest.mark.parametrize("provider", [Provider.OPENAI, Provider.GEMINI, Provider.COMPATIBLE])
def test_each_provider_takes_a_cycle(
    workspace, notebook, topic, run, server, monkeypatch, provider
):
    server.use(workspace, monkeypatch, provider, context_tokens=32_000)

    run(FEBRUARY)

    knowledge = notebook.knowledge.state(topic.id)
    assert set(knowledge.themes()) == {"Reward models", "Policy training"}
    quotes = [item for claim in knowledge.claims for item in claim.evidence]
    assert all(item.quote in notebook.papers.get(item.paper_id).abstract for item in quotes)
    assert knowledge.claims[0].text.startswith("Noted: ")
    assert len(notebook.hypotheses.of_topic(topic.id)) == 3


def test_prompts_are_split_to_fit_a_small_context(
    workspace, notebook, topic, run, server, monkeypatch
):
    server.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=4096)

    [first, second] = run(FEBRUARY)

    for call in server.calls:
        sent = " ".join(message["content"] for message in call.body["messages"])
        assert estimate_tokens(sent) + call.body["max_tokens"] <= 4096
    read = prompts(server, "Notes") + prompts(server, "Update")
    shown = [paper for material in read for paper in script.shown_papers(material)]
    assert notebook.knowledge.state(topic.id).tensions
    assert len(shown) == first.papers + second.papers
    assert len(notebook.hypotheses.of_topic(topic.id)) == 3


def test_a_context_that_fits_nothing_is_named(workspace, run, server, monkeypatch):
    server.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=1200)

    with pytest.raises(ModelError, match=r"context of local-model .* is too small"):
        run()
    assert server.calls == []


def test_a_paper_that_the_model_refuses_still_reaches_the_state(notebook, topic, run, answering):
    answering("Update", lambda text: Fault.refusal() if "WARM" in text else script.update(text))
    job = Job()

    run(FEBRUARY, job)

    claims = notebook.knowledge.state(topic.id).claims
    assert any(claim.paper_ids == ("2401.12187",) for claim in claims)
    assert any("built-in engine read" in notice for notice in job.progress.notices)


@pytest.mark.parametrize("schema_name", ["Notes", "Update", "Ideas", "WrittenCard"])
@pytest.mark.parametrize("fault", ["cut_off", "invalid_json", "wrong_key", "spent_quota"])
def test_a_failing_model_publishes_nothing_and_the_run_resumes(
    notebook, topic, run, server, answering, schema_name, fault
):
    answering(schema_name, lambda _: getattr(Fault, fault)())
    with pytest.raises(ModelError):
        run(FEBRUARY)
    assert len(notebook.windows.done(topic.id)) == (schema_name != "Notes")
    paid = {call.material for call in server.calls if call.schema_name != schema_name}
    server.calls.clear()
    server.answer = script.scripted_engine

    run(FEBRUARY)

    assert len(notebook.hypotheses.of_topic(topic.id)) == 3
    assert not paid & {call.material for call in server.calls}


@pytest.mark.parametrize("agreed", [False, True])
def test_the_users_words_reach_a_hosted_model_only_once_agreed(
    workspace, notebook, topic, run, server, agreed
):
    settings = replace(workspace.settings, share_own_words=agreed, compute="Two small GPUs")
    notebook.preferences.save_settings(settings)
    run(FEBRUARY)
    claims = notebook.knowledge.state(topic.id).claims
    retract_claim(workspace, topic, claims[0].number)
    for claim in claims[1:]:
        notebook.knowledge.update_claim(topic.id, claim.number, rewording="private-wording")
    reword_claim(workspace, topic, claims[1].number, "private-wording")
    first = notebook.hypotheses.of_topic(topic.id)[0]
    notebook.hypotheses.set_triage(
        first.id, Status.DISCARDED, Triage(discard_reason="private-reason")
    )
    add_hypothesis(notebook, topic, Card(statement="private-idea"), author=USER_AUTHOR)
    server.calls.clear()

    run(APRIL)

    sent = " ".join(call.material for call in server.calls)
    expected = {"private-wording", "private-reason", "private-idea"} if agreed else set()
    assert set(re.findall(r"private-\w+", sent)) == expected
    assert claims[0].original not in sent
    assert "Two small GPUs" in prompts(server, "Ideas")[0]
    assert "The field moved on." in prompts(server, "Ideas")[0]


def test_relations_come_from_the_call_that_reads_the_paper(workspace, notebook, server, answering):
    relation = {"subject": "ensembles", "relation": "improves", "object": "DPO"}
    relation |= {"paper": 1, "sentence": 1}
    answering("UpdateWithRelations", lambda text: {**script.update(text), "relations": [relation]})
    topic = rlhf_topic(notebook, plan=CyclePlan(use_forecasts=True))

    run_cycle(workspace, topic, FEBRUARY, Job())

    [fact] = notebook.concepts.stated(notebook.windows.selection(topic.id, 1))
    assert fact.sentence in notebook.papers.get(fact.paper_id).abstract


def test_the_estimate_falls_to_nothing_once_the_work_is_done(workspace, topic, run, server):
    before = estimate_cycle(workspace, topic, APRIL)
    run()
    server.calls.clear()

    assert before.tokens > estimate_cycle(workspace, topic, APRIL).tokens
    assert 0 < before.cost < 1
    assert (run(), server.calls) == ([], [])
