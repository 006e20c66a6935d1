from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.job import Job
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.plan import pilot_plan, plan_name
from ckm_desktop.hypotheses.prior_work import prior_art
from ckm_desktop.hypotheses.shortlist import overrule
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.cards import CARD, QUOTE
from tests.support.judging import OVERLAP, scoop

MARKUP = "x\n# Heading <img src=a.png> ![a](b.png) [c](file:///d) `e`\n\n---"


def plan_of(workspace, hypothesis):
    edits.promote(workspace, hypothesis.id)
    return pilot_plan(workspace, hypothesis.id)


def section(plan, heading):
    return plan.split(f"\n## {heading}\n")[1].split("\n## ")[0].strip()


def test_the_plan_holds_the_card_the_users_words_and_the_evidence(workspace, hypothesis):
    edits.edit_pilot(workspace, hypothesis.id, "baseline", "DPO at β = 0.1.")
    edits.set_notes(workspace, hypothesis.id, "Check:\n- seeds\n- length bias")
    edits.describe_compute(workspace, "one A100")
    plan = plan_of(workspace, hypothesis)
    assert section(plan, "Claim") == CARD.statement
    for name, heading in CARD_FIELDS.items():
        expected = "DPO at β = 0.1." if name == "baseline" else getattr(CARD, name)
        assert section(plan, heading) == expected
    steps = section(plan, "Steps")
    assert all(part in steps for part in ("Day 2", "DPO at β", CARD.method_delta))
    assert CARD.baseline not in plan
    assert CARD.expected_observable in section(plan, "Stop criteria")
    assert "one A100" in section(plan, "Compute")
    assert "<li>length bias</li>" in MarkdownIt().render(section(plan, "Notes"))
    assert "[Reward ensembles](https://arxiv.org/abs/2401.00001)" in section(plan, "Sources")
    assert f"> {QUOTE}" in section(plan, "Sources")


def test_the_plan_names_the_closest_prior_work_with_or_without_triage(
    workspace, notebook, hypothesis
):
    assert section(plan_of(workspace, hypothesis), "Closest prior work").endswith("holds none.")
    yearly, rejected = scoop(40, "2023-12-31", precision="year"), scoop(41, "2023-05-01")
    notebook.papers.add([yearly, rejected, scoop(42, "2024-06-01")])
    listed = section(plan_of(workspace, hypothesis), "Closest prior work")
    assert f"- [{yearly.title}]({yearly.url}), 2023. No verdict yet.\n  > {OVERLAP}" in listed
    assert "ensembles 42" not in listed
    found = {item.paper.id: item.match for item in prior_art(workspace, hypothesis, Job())}
    overrule(workspace, found[rejected.id], False)
    assert "2023-05-01. Rejected by you." in plan_of(workspace, hypothesis)


def test_the_plan_says_what_the_pilot_needs_and_where_its_sources_code_is(workspace, notebook):
    abstract = "We test on the TL-DR dataset. Code is available at https://github.com/elm/rm."
    topic = add_topic(notebook, papers=[paper(1, "Elm: ensembles", abstract)])
    card = replace(CARD, sources=("2401.00001",), resources="Pythia-1B, 500 prompts, 6 hours.")
    plan = plan_of(workspace, add_hypothesis(notebook, topic, card))
    assert section(plan, "What it needs") == card.resources
    assert section(plan, "Code and data") == (
        "- Elm 2024: code at https://github.com/elm/rm; data: TL-DR"
    )


def test_a_pilot_that_fits_one_day_is_not_split(workspace, hypothesis):
    edits.set_fit(workspace, hypothesis.id, True)
    assert "Day 2" not in plan_of(workspace, hypothesis)


def test_a_cards_own_steps_and_stop_criteria_are_used(workspace, topic):
    card = replace(CARD, pilot_steps=("Train.", "Compare."), stop_criteria="Stop at 1k steps.")
    stepped = add_hypothesis(workspace.notebook, topic, card)
    plan = plan_of(workspace, stepped)
    assert section(plan, "Steps") == "Allow one or two days.\n\n1. Train.\n2. Compare."
    assert section(plan, "Stop criteria") == "- Stop at 1k steps."
    edits.edit_pilot(workspace, stepped.id, "baseline", "DPO")
    assert "predate the edits" in section(plan_of(workspace, stepped), "Steps")


def test_open_fields_are_marked(workspace, topic):
    plan = plan_of(workspace, add_hypothesis(workspace.notebook, topic, replace(CARD, baseline="")))
    assert "**Open before you start:** baseline." in plan
    assert section(plan, "Baseline").startswith("**Open.**")
    assert section(plan, "What it needs").startswith("**Open.**")
    assert "“Reward ensembles”" in section(plan, "Steps")


def test_a_withdrawal_reaches_the_plan(workspace, hypothesis):
    workspace.notebook.papers.add([paper(2, withdrawn=True)])
    assert "**Paper withdrawn.**" in plan_of(workspace, hypothesis)


def test_outside_text_stays_text(workspace, notebook):
    topic = add_topic(notebook, MARKUP, [paper(1, MARKUP)])
    texts = dict.fromkeys([*CARD_FIELDS, "statement", "stop_criteria", "trigger_reason"], MARKUP)
    card = add_hypothesis(notebook, topic, Card(**texts, sources=("2401.00001",)), author=MARKUP)
    edits.set_notes(workspace, card.id, f"{MARKUP}\n- {MARKUP}")
    edits.edit_pilot(workspace, card.id, "baseline", MARKUP)
    edits.describe_compute(workspace, MARKUP)
    html = MarkdownIt().render(plan_of(workspace, card))
    assert not any(tag in html for tag in ("<img", "<code", "<hr", "<h1>Heading"))
    assert (html.count("<a "), html.count("<h1>")) == (1, 1)


@pytest.mark.parametrize(
    ("statement", "name"), [('../a: "b"?', "pilot-h1-a-b"), ("???", "pilot-h1")]
)
def test_the_file_name_cannot_name_a_path(hypothesis, statement, name):
    assert plan_name(replace(hypothesis, card=Card(statement=statement))) == name
