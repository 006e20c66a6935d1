"""What a model is shown, and in which order."""

from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.hypothesis import Card, PilotStage, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import CyclePlan, TopicKind, Variant
from ckm_desktop.cycle.engine import Excerpt
from ckm_desktop.cycle.prompted.batches import sentences_within
from ckm_desktop.cycle.running import run_cycle
from tests.cycle.conftest import APRIL, FEBRUARY, prompts, rlhf_topic
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.model_server import common_start
from tests.support.scripted_engine import shown_papers

BACKGROUND, PROBLEM, PROPOSAL, DETAIL, IDEA, RESULT, LINK = ABSTRACT = [
    "Language models are everywhere.",
    "However, their reward models prefer long answers.",
    "To address this issue, we propose Trim.",
    "It is written in Python.",
    "The key idea is a separate head for length.",
    "Trim outperforms PPO by 12% on dialogue.",
    "Code is available at https://example.org/trim.",
]


def test_an_abstract_is_cut_only_if_it_does_not_fit_and_keeps_its_point():
    excerpt = Excerpt(paper(abstract=" ".join(ABSTRACT)), ("Trim was not tried on code.",))

    assert sentences_within(excerpt, 200) == [*ABSTRACT, *excerpt.passages]
    cut = sentences_within(excerpt, 45)
    assert {IDEA, RESULT} < set(cut) < set(ABSTRACT) - {LINK}


def test_a_model_reads_whole_abstracts_with_their_titles(notebook, topic, run, server):
    run(FEBRUARY)

    for window, step in enumerate(("Notes", "Update")):
        read = notebook.papers.many(notebook.windows.selection(topic.id, window))
        for sent in (prompts(server, step), prompts(server, "Comparison")):
            shown = {title: " ".join(lines) for m in sent for _, title, lines in shown_papers(m)}
            assert all(shown[each.title] == each.abstract for each in read)


def test_calls_of_one_step_begin_alike_so_that_prefix_caches_apply(workspace, notebook, server):
    topic = rlhf_topic(notebook, plan=CyclePlan(variant=Variant.FULL))
    run_cycle(workspace, topic, date(2024, 6, 30), Job())

    for step, last_shared in {
        "Notes": "Paper 1: ",
        "Update": "Open problems:",
        "DetectedChanges": "Topic: ",
        "Ideas": "Topic: ",
    }.items():
        calls = [call for call in server.calls if call.schema_name == step]
        assert len(calls) > 1
        assert len({repr((call.schema, call.body["messages"][0])) for call in calls}) == 1
        assert last_shared in common_start([call.material for call in calls])


def test_generation_sees_the_earlier_cards(notebook, topic, run, server):
    run()

    first_cards = [h.card.statement for h in notebook.hypotheses.of_topic(topic.id)[:3]]
    assert all(text in prompts(server, "Ideas")[-1] for text in first_cards)


def test_generation_sees_the_earlier_claims_that_new_ones_resemble(notebook, topic, run, server):
    run(FEBRUARY)

    related = prompts(server, "Ideas")[0].partition("# Related earlier claims\n")[2]
    assert int(related.split()[0]) in {
        c.number for c in notebook.knowledge.state(topic.id, 0).claims
    }


@pytest.mark.parametrize("agreed", [False, True])
def test_discards_and_pilots_of_every_topic_inform_generation(
    workspace, notebook, topic, run, server, agreed
):
    notebook.preferences.save_settings(replace(workspace.settings, share_own_words=agreed))
    other, backtest = (
        add_topic(notebook, "other"),
        add_topic(notebook, "b", kind=TopicKind.BACKTEST),
    )

    def judged(where, status, generated=date(2024, 1, 5), **said):
        card = Card(statement=f"An idea about {where.name}.")
        hypothesis = add_hypothesis(notebook, where, card, generated=generated)
        notebook.hypotheses.set_triage(hypothesis.id, status, Triage(**said))

    judged(topic, Status.PROMOTED, pilot_stage=PilotStage.SUPPORTED, pilot_result="It held.")
    judged(other, Status.PROMOTED, pilot_stage=PilotStage.REFUTED, pilot_result="No gain.")
    judged(other, Status.DISCARDED, discard_reason="Needs 64 GPUs.")
    judged(other, Status.DISCARDED, APRIL, discard_reason="From the future.")
    judged(backtest, Status.DISCARDED, discard_reason="From a backtest.")

    run(FEBRUARY)

    sent = prompts(server, "Ideas")[0]
    lessons = ["pilot supported. It held.", "pilot refuted. No gain.", "discarded: Needs 64 GPUs."]
    assert [lesson in sent for lesson in lessons] == [agreed] * 3
    assert "An idea about other." in sent
    assert "From the future" not in sent
    assert "From a backtest" not in sent


@pytest.mark.parametrize("wanted", [False, True])
def test_forecasts_are_evidence_only_on_request(workspace, notebook, server, wanted):
    topic = rlhf_topic(notebook, plan=CyclePlan(use_forecasts=wanted))

    run_cycle(workspace, topic, FEBRUARY, Job())

    assert ("# Leads from a statistical forecast" in prompts(server, "Ideas")[0]) == wanted
