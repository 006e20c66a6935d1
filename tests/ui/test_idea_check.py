import pytest
from PySide6.QtWidgets import QApplication

from ckm_desktop.cli.mcp import make_server
from ckm_desktop.core.hypothesis import USER_AUTHOR
from ckm_desktop.core.settings import Role
from ckm_desktop.core.verdict import Match
from ckm_desktop.hypotheses.edits import promote
from ckm_desktop.ui.ask.page import AskPage
from ckm_desktop.ui.base.actions import PageName, Tab
from ckm_desktop.ui.hypotheses.cards import card_markdown, card_page
from ckm_desktop.ui.hypotheses.idea_check import CheckPane
from ckm_desktop.ui.hypotheses.pilots import PilotsPage
from ckm_desktop.ui.hypotheses.tab import HypothesesTab, NewHypothesisDialog
from ckm_desktop.ui.settings.dialog import SettingsDialog
from ckm_desktop.ui.shell.scheduler import Scheduler
from ckm_desktop.ui.widgets.card_list import Tag
from tests.evaluation.test_idea_check import IDEA, OPEN, overlaps
from tests.support.builders import add_hypothesis, add_topic
from tests.support.judging import OVERLAP, scoop
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import scripted_engine
from tests.test_mcp import STATEMENT, Assistant


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, papers=[scoop()])


@pytest.fixture
def checked(context, show, settle, topic):
    def checked(idea=IDEA):
        pane = show(CheckPane(context))
        pane.check(idea, None)
        settle()
        return pane

    return checked


def test_the_idea_is_sent_only_after_the_question_in_place(
    checked, settle, workspace, monkeypatch, arxiv_server
):
    with ModelServer(lambda call: overlaps()) as judge:
        judge.use(workspace, monkeypatch, roles=[Role.JUDGE])
        pane = checked()

        assert pane.result.toPlainText().startswith("Very close")
        assert OVERLAP in pane.result.toPlainText()
        assert "key words to arXiv" in pane.question.text()
        assert (judge.calls, arxiv_server.requests) == ([], [])

        pane.send.click()
        settle()

    assert pane.result.toPlainText().startswith("Already done")
    assert not pane.send.isVisible()
    assert not workspace.settings.share_own_words

    pane.watch.click()
    settle()

    assert OPEN in card_markdown(card_page(workspace, 1))


def test_with_no_model_the_form_makes_the_card_and_checks_it(checked, settle, workspace, toasts):
    checked().write.click()
    settle()
    [form] = [w for w in QApplication.topLevelWidgets() if isinstance(w, NewHypothesisDialog)]

    assert form.texts["statement"].toPlainText() == IDEA

    form._primary.click()
    settle()

    assert toasts[-1].startswith("H1: very close. Searched")
    assert "Earlier work: very close" in card_markdown(card_page(workspace, 1))


def test_a_model_writes_the_card_once_allowed(checked, settle, workspace, monkeypatch, topic):
    idea = "Resetting the reward ensemble's optimiser at random keeps annotator drift visible."
    with ModelServer(scripted_engine) as writer:
        writer.use(workspace, monkeypatch, roles=[Role.GENERATE])
        pane = checked(idea)
        pane.write.click()
        settle()

        assert pane.question.text().startswith("Writing the card sends the idea to ")
        assert writer.calls == []

        pane.send.click()
        settle()

    [written] = workspace.notebook.hypotheses.of_topic(topic.id)
    assert (written.author, written.card.statement) == (USER_AUTHOR, idea)
    assert written.card.baseline


def test_the_ask_page_checks_an_idea(window, context, settle, topic):
    context.show_page(PageName.ASK, IDEA)
    settle()
    window.findChild(AskPage).check()
    settle()

    assert window.findChild(CheckPane).result.toPlainText().startswith("Very close")


def test_an_assistants_card_appears_in_the_open_window(window, context, settle, qtbot, topic):
    context.show_topic(topic.id, Tab.HYPOTHESES)
    settle()
    Scheduler(context).look_outside()
    settle()
    cards = window.findChild(HypothesesTab).list

    card = {"topic": topic.name, "statement": STATEMENT, "sources": [scoop().id]}
    Assistant(make_server()).call("add_hypothesis", **card)

    qtbot.waitUntil(lambda: bool(cards.rows), timeout=20_000)
    assert Tag("Assistant") in cards.rows[0].tags


def test_an_old_card_with_an_alert_is_tagged_and_not_dimmed(context, show, notebook, topic):
    old = add_hypothesis(notebook, topic, author=USER_AUTHOR)
    alert = Match(hypothesis_id=old.id, paper_id=scoop().id, lead_days=9, score=0.9, quote=OVERLAP)
    notebook.verdicts.shortlist([alert])

    [listed] = show(HypothesesTab(context, topic)).list.rows

    assert [tag.text for tag in listed.tags[:2]] == ["New", "Scoop alert"]
    assert not listed.dimmed

    promote(context.workspace, old.id)

    [pilot] = show(PilotsPage(context)).columns[0].rows
    assert [tag.text for tag in pilot.tags] == ["Scoop alert"]


def test_an_empty_idea_says_what_to_type(checked):
    assert "say in a sentence" in checked(" ").empty.text.text()


def test_settings_give_each_assistants_lines(context, show, notebook):
    tab = show(SettingsDialog(context)).assistants

    tab.client.setCurrentText("Codex")
    tab.copy.click()

    assert QApplication.clipboard().text().startswith("codex mcp add ckm -- ")
    assert str(notebook.folder) in QApplication.clipboard().text()
