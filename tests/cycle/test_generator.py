import re
from dataclasses import replace

import pytest

from ckm_desktop.core.hypothesis import Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Provider
from ckm_desktop.core.topic import CyclePlan, Variant
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.text.sentences import sentences
from tests.cycle.conftest import FEBRUARY, library_papers, prompts, rlhf_topic
from tests.support import scripted_engine as script
from tests.support.model_server import Fault

ROUNDS = ("Ideas", "Reviews", "WrittenCard")


@pytest.fixture
def cards(notebook, topic):
    return lambda: [hypothesis.card for hypothesis in notebook.hypotheses.of_topic(topic.id)]


def reviewed(server):
    [material] = prompts(server, "Reviews")
    return re.findall(r"^Statement: (.*)", material, re.MULTILINE)


@pytest.mark.parametrize("variant", Variant)
def test_every_variant_drafts_reviews_and_writes_with_reasoning(
    workspace, notebook, server, variant
):
    run_cycle(workspace, rlhf_topic(notebook, plan=CyclePlan(variant=variant)), FEBRUARY, Job())

    calls = [call for call in server.calls if call.schema_name in ROUNDS]
    assert [call.schema_name for call in calls] == ["Ideas"] * 3 + ["Reviews"] + ["WrittenCard"] * 3
    assert [call.body["reasoning_effort"] for call in calls] == ["medium"] * 3 + ["low"] * 4
    assert not any("temperature" in call.body for call in calls)
    assert len({call.material.partition("# Your task")[2] for call in calls[:3]}) == 3


def test_a_small_context_is_not_asked_to_reason(workspace, run, server, monkeypatch):
    server.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=4096)
    run(FEBRUARY)
    assert {call.body["reasoning_effort"] for call in server.calls} == {"none"}


def test_the_drafter_sees_every_new_claim_and_whole_abstracts(notebook, topic, run, server):
    run(FEBRUARY)

    new = [change.claim.original for change in notebook.knowledge.state(topic.id).changes(1)]
    best = notebook.papers.many(notebook.windows.selection(topic.id, 1))[0]
    for material in prompts(server, "Ideas"):
        assert all(text in material for text in [*new, best.abstract])


def test_the_critic_chooses_and_scores_the_cards(run, server, answering, cards):
    def critic(material):
        answer = script.reviews(material)
        for review, verdict in zip(answer["reviews"], ["already_done", "flawed"], strict=False):
            review["verdict"] = verdict
        answer["reviews"][3] |= {"novelty": 2, "impact": 9, "objection": "Caches are small."}
        return {**answer, "ranking": [1, 4, 99, 2, 3]}

    answering("Reviews", critic)
    run(FEBRUARY)

    drafts, [first, second, *rest] = reviewed(server), cards()
    assert (first.statement, second.statement) == (drafts[3], drafts[2])
    assert not {card.statement for card in rest} & set(drafts[:2])
    assert (first.novelty, first.feasibility, first.impact) == (2, 4, 5)
    assert "Caches are small." in first.score_reason
    assert sum("Caches are small." in task for task in prompts(server, "WrittenCard")) == 1


def test_cards_have_no_scores_if_the_critic_gives_none(run, answering, cards):
    answering("Reviews", lambda _: Fault.invalid_json())
    job = Job()
    run(FEBRUARY, job)

    assert [card.novelty for card in cards()] == [None] * 3
    assert any("no scores" in notice for notice in job.progress.notices)


def test_the_critic_sees_earlier_work_from_outside_the_topic_but_nothing_later(
    notebook, run, server, answering
):
    statement = "Quantised lighthouse beacons will steer harbour pilots past sandbanks."
    paper = replace(library_papers()[0], title="Lighthouse beacons", abstract=statement, doi=None)
    for key, year in (("2301.00001", 2023), ("2501.00001", 2025)):
        day = paper.published.replace(year=year)
        notebook.papers.add([replace(paper, id=key, arxiv_id=key, published=day)])

    def drafter(material):
        return {
            "obvious": [],
            "ideas": [script.ideas(material)["ideas"][0] | {"statement": statement}],
        }

    answering("Ideas", drafter)
    run(FEBRUARY)

    [material] = prompts(server, "Reviews")
    assert "Closest earlier papers: 2301.00001" in material
    assert "2501.00001" not in material


@pytest.mark.parametrize("stage", ["Ideas", "WrittenCard"])
def test_a_restatement_is_dropped_whatever_the_model_says(
    notebook, run, server, answering, cards, stage
):
    def restating(written):
        own = sentences(notebook.papers.get(written["sources"][0]).abstract)[1]
        return {**written, "statement": f"Applying this will outperform the baseline: {own}"}

    def drafter(material):
        return {"obvious": [], "ideas": list(map(restating, script.ideas(material)["ideas"]))}

    answering(stage, drafter if stage == "Ideas" else lambda text: restating(script.card(text)))
    window = run(FEBRUARY)[-1]

    assert (cards(), window.dropped) == ([], 3)
    assert ["restate" in material for material in prompts(server, stage)] == [False] * 3 + [
        True
    ] * 3


@pytest.mark.parametrize(
    "invention",
    [
        {"sources": ["2411.07595"]},
        {"problem": "As 2411.07595 shows."},
        {"statement": "Gates help, as Fenwick et al. (2022) found."},
        {"pilot_steps": ["Repeat the protocol of [4]."]},
        {"rationale": "One source reports a 97.3% gain."},
    ],
)
@pytest.mark.parametrize("repaired", [True, False])
def test_an_invention_is_sent_back_once_and_then_dropped(
    run, server, answering, cards, invention, repaired
):
    def writer(material):
        is_first = reviewed(server)[0] in material
        invents = is_first and not (repaired and "rejected" in material)
        return script.card(material) | (invention if invents else {})

    answering("WrittenCard", writer)
    window = run(FEBRUARY)[-1]

    assert len(prompts(server, "WrittenCard")) == 4
    assert (len(cards()), window.dropped) == ((3, 0) if repaired else (2, 1))


def test_a_card_keeps_its_own_predictions_and_names_papers_by_name(run, answering, cards):
    def writer(material):
        card = script.card(material)
        return card | {
            "expected_observable": r"A gain of 12.5% at a larger \beta.",
            "problem": f"Unlike arXiv:{card['sources'][0]}, it is slow.",
        }

    answering("WrittenCard", writer)
    run(FEBRUARY)

    assert [card.expected_observable for card in cards()] == [
        r"A gain of 12.5% at a larger \beta."
    ] * 3
    assert not any(card.sources[0] in card.problem for card in cards())


@pytest.mark.parametrize(
    ("claimed", "sources", "expected"),
    [
        ("Convergence", 1, Trigger.INCREMENTAL),
        ("Convergence", 2, Trigger.CONVERGENCE),
        ("Contradiction", 2, Trigger.CONVERGENCE),
        ("Gap_Exploitation", 1, Trigger.INCREMENTAL),
    ],
)
def test_a_trigger_must_fit_the_evidence(run, answering, cards, claimed, sources, expected):
    def writer(material):
        card = script.card(material)
        return card | {"sources": card["sources"][:sources], "trigger": claimed}

    answering("WrittenCard", writer)
    run(FEBRUARY)

    assert cards()[0].trigger is expected
