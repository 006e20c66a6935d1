from dataclasses import replace
from datetime import date, timedelta

import pytest

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import (
    BUILT_IN_AUTHOR,
    CARD_FIELDS,
    USER_AUTHOR,
    Card,
    PilotStage,
    Triage,
    Trigger,
)
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.hypotheses import edits
from ckm_desktop.hypotheses.cards import Standing, add_card, provenance, standing, waiting
from ckm_desktop.hypotheses.details import FlagKind, flags, hypothesis_details
from ckm_desktop.hypotheses.drafts import CardText
from ckm_desktop.hypotheses.exhibits import exhibits
from ckm_desktop.hypotheses.prior_work import prior_art
from ckm_desktop.hypotheses.triage import Leaning, advise
from tests.conftest import TODAY
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.cards import CARD, QUOTE, add_claim
from tests.support.judging import scoop


def kinds(workspace, hypothesis):
    return [flag.kind for flag in flags(workspace, [hypothesis])[hypothesis.id]]


@pytest.mark.parametrize(("days", "expected"), [(30, Standing.WAITING), (31, Standing.RECEDED)])
def test_a_card_recedes_from_the_day_it_arrived(workspace, days, expected):
    topic = add_topic(workspace.notebook)
    card = add_card(
        workspace, topic, Card(statement="Old."), author=BUILT_IN_AUTHOR, generated=date(2020, 1, 1)
    )
    workspace.today = lambda: TODAY + timedelta(days)
    assert card.retrospective
    assert standing(card, workspace.today()) is expected
    assert waiting(workspace) == ([card] if expected is Standing.WAITING else [])


def test_the_users_card_is_stored_once_unless_it_differs_or_was_discarded(workspace, hypothesis):
    topic = workspace.notebook.topics.get(hypothesis.topic_id)

    def add(**changes):
        return add_card(workspace, topic, replace(CARD, **changes), author=USER_AUTHOR).id

    first = add()
    assert add() == first != hypothesis.id
    assert add(baseline="Another") != first
    edits.discard(workspace, first)
    assert add() != first


def test_no_card_is_dated_before_its_sources(workspace, hypothesis):
    topic = workspace.notebook.topics.get(hypothesis.topic_id)
    with pytest.raises(CkmError, match="appeared on"):
        add_card(workspace, topic, CARD, author="some-model", generated=date(2020, 1, 1))


def test_a_model_is_asked_for_every_field_of_a_card():
    assert set(CARD_FIELDS) <= set(CardText.model_fields)
    assert [name for name in CARD_FIELDS if name not in prompt("write_card")] == []


def test_provenance_says_who_wrote_it(hypothesis):
    assert "no language model wrote it" in provenance(hypothesis)
    told = provenance(replace(hypothesis, author="some-model", retrospective=True))
    assert "by some-model" in told
    assert "Retrospective" in told


@pytest.mark.parametrize(
    ("author", "reason", "shown"),
    [
        ("a-model", "", "Novelty 4, feasibility 4, impact 5"),
        (BUILT_IN_AUTHOR, "", ""),
        ("a-model", "An insight is not scored, so all three stand at the middle.", ""),
        ("user", "Not scored, and so counted as 3: novelty, impact.", "Feasibility 4"),
    ],
)
def test_only_scores_that_somebody_gave_are_shown(hypothesis, author, reason, shown):
    stored = replace(hypothesis, author=author, card=replace(CARD, score_reason=reason))
    assert stored.score_line == shown
    assert advise(stored)[0].tone is (Leaning.GO if shown else Leaning.NEUTRAL)


def test_a_card_without_a_title_goes_by_the_start_of_its_statement():
    long = "Grafting pear buds on quince stock in May will raise the yield"
    long += " of old orchards on cold and wet soil."
    assert Card(statement=long).heading == "Grafting pear buds on quince stock in May"
    assert Card(statement=long, title="Pears on quince").heading == "Pears on quince"
    short = Card(statement="Pears like quince.")
    assert (short.heading, short.subheading) == ("Pears like quince", "")


@pytest.mark.parametrize(("feasibility", "tone"), [(2, Leaning.CAUTION), (3, Leaning.GO)])
def test_step_one_drops_feasibility_below_three(hypothesis, feasibility, tone):
    card = replace(CARD, feasibility=feasibility)
    advice = advise(replace(hypothesis, card=card, author="a-model"))
    assert advice[0].tone is tone
    assert ("To weigh: feasibility" in advice[4].text) == (tone is Leaning.CAUTION)


@pytest.mark.parametrize("trigger", Trigger)
def test_step_two_warns_of_contradiction_and_cross_paper_only(hypothesis, trigger):
    tone = advise(replace(hypothesis, card=replace(CARD, trigger=trigger)))[1].tone
    assert (tone is Leaning.CAUTION) == (trigger in (Trigger.CONTRADICTION, Trigger.CROSS_PAPER))


def test_step_five_passes_only_a_card_that_every_step_has_settled(hypothesis):
    settled = Triage(checked_sources=CARD.sources, fits_one_day=True)
    scored = replace(hypothesis, author="a-model")

    def verdict(**changes):
        return advise(replace(scored, **changes))[4].text

    assert verdict(triage=settled) == "It passed every step."
    assert verdict() == "Still unknown: whether its sources back it, whether it fits a day."
    assert verdict(triage=settled, card=replace(CARD, baseline="", novelty=2)) == (
        "To weigh: novelty (2 of 5). Still unknown: its baseline."
    )
    assert verdict(card=Card(statement="Pears like quince.")) == (
        "To weigh: pilot (7 open fields). Still unknown: whether it is feasible, what it rests on."
    )


def test_the_steps_show_the_needs_the_evidence_and_the_review(workspace, notebook, topic):
    card = replace(CARD, resources="Pythia-1B for 6 hours.")
    stored = add_hypothesis(notebook, topic, card, author="a-model")
    notebook.papers.add([scoop(40, "2023-05-01")])
    prior_art(workspace, stored, Job())
    found = hypothesis_details(workspace, stored.id)
    first, second, last = (
        " ".join(line for exhibit in exhibits(found, step) for line in exhibit.lines)
        for step in (1, 2, 5)
    )
    assert card.resources in first
    assert QUOTE in second
    assert all(part in last for part in (card.score_reason, card.failure_mode, "ensembles 40"))
    assert found.concerns == ["Close prior work with no verdict"]


def test_a_withdrawn_source_flags_the_card(workspace, hypothesis):
    assert kinds(workspace, hypothesis) == []
    workspace.notebook.papers.add([paper(2, withdrawn=True)])
    assert kinds(workspace, hypothesis) == [FlagKind.WITHDRAWN]


def test_a_claim_whose_only_paper_is_withdrawn_flags_the_card(workspace, topic):
    card = add_hypothesis(workspace.notebook, topic, replace(CARD, sources=("2401.00002",)))
    workspace.notebook.papers.add([paper(1, withdrawn=True)])
    assert kinds(workspace, card) == [FlagKind.WITHDRAWN]


def test_only_a_later_contradiction_flags_the_card(workspace, notebook, topic, hypothesis):
    window = Window(2, Span(date(2024, 3, 1), date(2024, 4, 30)))
    notebook.windows.open(topic.id, window, [], {})
    notebook.windows.publish(topic.id, window)
    rival = add_claim(notebook, topic, "Ensembles do not help.", "2401.00003", 2, contradicts=1)
    same_window = add_hypothesis(notebook, topic, CARD, window=2)
    written_before = add_hypothesis(notebook, topic, CARD, generated=date(2024, 3, 1))
    written_after = add_hypothesis(notebook, topic, CARD, generated=date(2024, 5, 1))
    assert kinds(workspace, hypothesis) == [FlagKind.CONTRADICTED]
    assert kinds(workspace, written_before) == [FlagKind.CONTRADICTED]
    assert kinds(workspace, same_window) == kinds(workspace, written_after) == []
    notebook.knowledge.update_claim(topic.id, rival.number, retracted=True)
    assert kinds(workspace, hypothesis) == []


def test_a_retracted_claim_flags_the_card(workspace, topic, hypothesis):
    workspace.notebook.knowledge.update_claim(topic.id, 1, retracted=True)
    assert kinds(workspace, hypothesis) == [FlagKind.RETRACTED]


def test_a_concluded_pilot_flags_similar_cards_in_any_topic(workspace, notebook, hypothesis):
    other = add_topic(notebook, "alignment")
    reworded = Card(
        statement="A KL penalty scaled by ensemble disagreement delays the hacking of rewards."
    )
    similar = add_hypothesis(notebook, other, reworded)
    different = add_hypothesis(
        notebook, other, Card(statement="Reward models prefer long answers.")
    )
    edits.promote(workspace, hypothesis.id)
    assert kinds(workspace, similar) == []
    edits.move_pilot(workspace, hypothesis.id, PilotStage.REFUTED)
    found = flags(workspace, [hypothesis, similar, different])
    assert [len(found[card.id]) for card in (hypothesis, similar, different)] == [0, 1, 0]
    assert "whose pilot ended refuted" in found[similar.id][0].text
