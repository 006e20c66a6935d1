from dataclasses import replace
from datetime import date

import pytest
from PySide6.QtWidgets import QApplication

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Card, PilotStage, Status, Trigger
from ckm_desktop.hypotheses import edits
from ckm_desktop.ui.hypotheses.cards import JUDGE
from ckm_desktop.ui.hypotheses.pilots import PilotsPage
from ckm_desktop.ui.hypotheses.tab import HypothesesTab, NewHypothesisDialog
from tests.conftest import TODAY
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.cards import CARD, QUOTE, add_claim, stock_topic
from tests.support.keyboard import press, write
from tests.support.model_server import ModelServer


@pytest.fixture
def topic(notebook):
    """H1 is complete, H2 is risky, H3 is infeasible and H4 has receded."""
    topic, _ = stock_topic(notebook, author="a-model")
    risky = Card(statement="Length penalties hide verbosity.", trigger=Trigger.CONTRADICTION)
    add_hypothesis(notebook, topic, risky, arrived=TODAY)
    costly = Card(statement="Scale it.", feasibility=2)
    add_hypothesis(notebook, topic, costly, arrived=TODAY, author="a-model")
    add_hypothesis(notebook, topic, replace(CARD, statement="An old idea."))
    return topic


@pytest.fixture
def tab(context, topic, show):
    tab = show(HypothesesTab(context, topic))
    tab.setFocus()
    return tab


def ids(cards):
    return [row.id for row in cards.rows]


def test_five_steps_by_keyboard(tab, notebook, settle, saved_file):
    assert ids(tab.list) == [1, 2, 3, 4]
    assert "by a-model" in tab.card.toPlainText()
    press("Return", "Return")
    settle()
    assert QUOTE in tab.checklist.sources.paper.toPlainText()
    press("T", "T", "Return", "E", "Ctrl+A")
    write("Dialogue, 1B")
    press("Esc", "C")
    write("one laptop")
    press("Esc", "Y", "Return", "P")
    settle()
    done = notebook.hypotheses.get(1)
    assert (done.status, done.triage.step, done.triage.fits_one_day) == (Status.PROMOTED, 5, True)
    assert done.triage.checked_sources == CARD.sources
    assert (tab.current.id, tab.checklist.step) == (2, 1)
    tab.list.select(1)
    press("X")
    settle()
    assert all(part in saved_file.read_text("utf-8") for part in ("Dialogue, 1B", "one laptop"))


def test_discard_takes_a_reason_and_undo_brings_the_card_back(tab, context, notebook, settle):
    press("D", "Down", "Down", "Return", "D")
    write("Scooped")
    press("Return")
    settle()
    reasons = [notebook.hypotheses.get(number).triage.discard_reason for number in (1, 2)]
    assert (reasons, ids(tab.list), tab.current.id) == (["Too risky", "Scooped"], [3, 4], 3)
    context.undo()
    settle()
    assert (ids(tab.list), tab.current.id) == ([2, 3, 4], 2)


def test_progress_is_saved_and_undo_steps_back(tab, context, topic, show, settle):
    press("Return")
    settle()
    again = show(HypothesesTab(context, topic))
    assert again.checklist.step == 2
    context.undo()
    settle()
    assert again.checklist.step == 1


def test_notes_survive_a_refresh_a_switch_and_quitting(tab, context, notebook, settle):
    press("N")
    write("first")
    context.write(lambda: edits.set_fit(context.workspace, 1, True))
    settle()
    write(" thought")
    tab.list.step()
    write("second")
    tab.list.step(-1)
    assert tab.notes.toPlainText() == "first thought"
    write("!")
    context.close()
    notes = [notebook.hypotheses.get(number).triage.notes for number in (1, 2)]
    assert notes == ["first thought!", "second"]


def test_notes_that_could_not_be_saved_are_kept(tab, notebook, settle, toasts, monkeypatch):
    def full_disk(*_):
        raise CkmError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(notebook.hypotheses, "set_triage", full_disk)
        press("N")
        write("keep me")
        press("Esc")
        settle()
    assert toasts == ["The disk is full."]
    press("Down")
    settle()
    assert notebook.hypotheses.get(1).triage.notes == "keep me"


def test_filter_sort_and_reveal(tab, settle):
    tab.filters.sort.setCurrentText("High-risk first")
    settle()
    assert ids(tab.list) == [2, 1, 3, 4]
    tab.filters.status.setCurrentText("Receded")
    settle()
    assert ids(tab.list) == [4]
    press("/")
    write("verbosity")
    settle()
    assert tab.empty.isVisible()
    tab.reveal(3)
    settle()
    assert (len(tab.list.rows), tab.current.id) == (4, 3)


def test_step_three_shows_prior_art_for_a_verdict(tab, notebook, settle):
    notebook.papers.add([paper(7, "Disagreement-weighted ensembles", CARD.text, date(2023, 5, 1))])
    press("3")
    settle()
    assert "Disagreement-weighted ensembles" in tab.checklist.sources.closest.text()
    press("Right", "Right", "T")
    settle()
    assert notebook.verdicts.match(1, "2401.00007").confirmed
    press("5")
    assert "already published" in tab.checklist.advice.text()


def test_a_contradicted_card_offers_a_revision(tab, context, notebook, topic, settle):
    add_claim(notebook, topic, "Ensembles do not help.", "2401.00003", 2, contradicts=1)
    context.announce()
    settle()
    assert "Claim contradicted" in tab.card.toPlainText()
    press("V")
    settle()
    assert tab.current.revises == 1
    assert notebook.hypotheses.get(1).card == CARD


def test_outside_text_stays_text(context, notebook, show):
    markup = "<b>x</b> [y](file:///z) ![a](b.png)"
    topic = add_topic(notebook, papers=[paper(1, markup, markup)])
    card = Card(statement=markup, baseline=markup, sources=("2401.00001",))
    add_hypothesis(notebook, topic, card)
    tab = show(HypothesesTab(context, topic))
    assert tab.card.toPlainText().count(markup) == 3
    assert tab.checklist.sources.paper.toPlainText().count(markup) == 2


def test_adding_your_own(context, notebook, show, settle):
    tab = show(HypothesesTab(context, add_topic(notebook, papers=[paper(1)])))
    assert tab.empty.isVisible()
    tab.setFocus()
    press("A")
    dialog = next(w for w in QApplication.topLevelWidgets() if isinstance(w, NewHypothesisDialog))
    show(dialog)
    press("Ctrl+Return")
    settle()
    assert "statement" in dialog.error.text()
    write("My idea.")
    dialog.sources.setText("arXiv:2401.00001")
    dialog.trigger.setCurrentText(Trigger.NON_OBVIOUS_BRIDGE.label)
    press("Ctrl+Return")
    settle()
    card = tab.current.card
    assert (card.statement, card.sources) == ("My idea.", ("2401.00001",))
    assert card.trigger is Trigger.NON_OBVIOUS_BRIDGE


def test_the_board_moves_a_pilot_to_its_outcome(context, topic, show, settle, saved_file):
    for number in (1, 2):
        edits.promote(context.workspace, number)
    page = show(PilotsPage(context))
    press("2")
    settle()
    assert [ids(cards) for cards in page.columns] == [[2], [1], []]
    press("4", "N")
    write("No gain.")
    press("Esc", "X")
    settle()
    assert [ids(cards) for cards in page.columns] == [[2], [], [1]]
    assert "## Result: refuted\n\nNo gain." in saved_file.read_text("utf-8")
    press("Left")
    assert (page.current.id, page.result.toPlainText()) == (2, "")
    context.undo()
    context.undo()
    settle()
    assert context.notebook.hypotheses.get(1).triage.pilot_stage is PilotStage.RUNNING


def test_the_judge_scores_novelty_on_request(tab, context, settle, monkeypatch):
    assert "Ask the judge" not in tab.card.toPlainText()
    scores = {"originality": 7, "cross_field": 4, "gap_precision": 6, "falsifiability": 9}
    with ModelServer(lambda call: {"reasoning": "It joins two methods.", **scores}) as server:
        server.use(context.workspace, monkeypatch)
        context.announce()
        settle()
        assert "Ask the judge" in tab.card.toPlainText()
        tab.card.followed.emit(JUDGE)
        settle()
    assert "Originality: 7/10" in tab.card.toPlainText()


@pytest.mark.parametrize(("keys", "opens_on"), [((), 5), (("Return",), 1), (("J",), 2)])
def test_the_tab_returns_to_the_best_card_unless_the_user_had_begun(
    tab, notebook, topic, settle, keys, opens_on
):
    press(*keys)
    settle()
    tab.hide()
    add_hypothesis(notebook, topic, replace(CARD, novelty=5), arrived=TODAY, author="a-model")
    tab.invalidate()
    tab.show()
    settle()
    assert tab.current.id == opens_on
