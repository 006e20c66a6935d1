import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QApplication, QMenu

from ckm_desktop.core.paper import Vote
from ckm_desktop.core.search import Scope
from ckm_desktop.ui.ask.page import AskPage
from ckm_desktop.ui.base.actions import PageName, Place
from ckm_desktop.ui.hypotheses.idea_check import CheckPane
from ckm_desktop.ui.hypotheses.tab import NewHypothesisDialog
from tests.support.answering import FAILS, HELPS, PAPERS, QUESTION, answer_from
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.model_server import Fault, ModelServer


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, papers=PAPERS)


@pytest.fixture
def server(workspace, monkeypatch):
    with ModelServer(answer_from) as server:
        yield server.use(workspace, monkeypatch)


@pytest.fixture
def page(context, show, topic):
    return show(AskPage(context))


@pytest.fixture
def type_in(qtbot, settle):
    def type_in(widget, keys):
        widget.setFocus()
        qtbot.keyClicks(widget, keys)
        settle()

    return type_in


def test_a_search_marks_and_saves_papers_and_leads_to_a_hypothesis(
    server, page, context, notebook, topic, type_in, qtbot
):
    hypothesis = add_hypothesis(notebook, topic)
    type_in(page.box, "ensemble\r")
    first = page.list.current
    assert (first.id, first.body, first.marks) == ("2401.00001", HELPS, {"ensembl"})
    assert page.paper.view.document().firstBlock().layout().formats()[0].length == len("Ensembles")
    type_in(page.list, "s")
    assert notebook.reading.votes(topic.id) == {"2401.00001": Vote.SAVED}
    type_in(page.list, "j")
    assert hypothesis.card.heading in page.text.toPlainText()
    with qtbot.waitSignal(context.navigated) as went:
        page.list.opened.emit(page.list.current)
    assert (went.args[0].page, went.args[0].item) == (topic.id, hypothesis.id)
    assert server.calls == []


def test_without_a_model_a_question_gets_quotations_and_is_kept(page, type_in, settle, context):
    type_in(page.box, f"{QUESTION}\r")
    assert HELPS in page.answer.view.toPlainText()
    assert [row.title for row in page.list.rows] == [QUESTION, "Ensembles of rewards", "Herding"]
    page.box.enter("")
    settle()
    assert [row.title for row in page.list.rows] == [QUESTION]
    type_in(page.list, "\r")
    assert len(page.list.rows) == 3
    next(c for c in page.answer.commands if c.label == "Delete Answer").trigger()
    settle()
    assert page.list.rows == []
    context.undo()
    settle()
    assert [row.title for row in page.list.rows] == [QUESTION]


def test_a_sentence_opens_its_evidence_and_a_follow_up_goes_on(server, page, type_in):
    type_in(page.box, f"{QUESTION}\r")
    view = page.answer.view
    assert "It depends on the members (Okafor 2024, Lindqvist 2024)." in view.toPlainText()
    assert "Where papers disagree" in view.toPlainText()
    assert HELPS not in view.toPlainText()
    view.anchorClicked.emit(QUrl("ckm:local/1.0.1"))
    assert (HELPS in view.toPlainText(), FAILS in view.toPlainText()) == (False, True)
    type_in(page.list, "e")
    assert HELPS in view.toPlainText()
    type_in(page.answer.follow_up, "Why?\r")
    assert f"Earlier question: {QUESTION}" in server.calls[1].material
    assert (page.list.current.title, page.answer.follow_up.text()) == ("Why?", "")


def test_a_failed_model_leaves_the_quotations_and_can_be_asked_again(
    server, page, type_in, toasts, settle
):
    server.answer = lambda _: Fault.wrong_key()
    type_in(page.box, f"{QUESTION}\r")
    assert "key" in toasts[-1]
    assert HELPS in page.answer.view.toPlainText()
    server.answer = answer_from
    page.answer.view.anchorClicked.emit(QUrl("ckm:local/write"))
    settle()
    assert "It depends" in page.answer.view.toPlainText()


def test_an_unanswerable_or_empty_question_says_so(server, page, type_in, settle, toasts):
    page.ask()
    settle()
    assert "no words" in toasts[-1]
    type_in(page.box, "Why do octopuses bend their arms?\r")
    assert "Not found here." in page.answer.view.toPlainText()
    assert server.calls == []


def test_an_answer_is_exported_noted_and_made_a_card(
    server, page, notebook, type_in, settle, saved_file, qtbot
):
    def choose_first():
        menu = next(each for each in page.findChildren(QMenu) if each.isVisible())
        qtbot.keyClick(menu, Qt.Key.Key_Return)
        page.activateWindow()
        qtbot.waitUntil(page.isActiveWindow)
        settle()

    type_in(page.box, f"{QUESTION}\r")
    type_in(page.list, "n")
    choose_first()
    assert notebook.reading.note("2401.00001").startswith(QUESTION)
    next(c for c in page.answer.commands if c.label == "Export…").trigger()
    choose_first()
    assert FAILS in saved_file.with_suffix(".md").read_text(encoding="utf-8")
    type_in(page.list, "h")
    [dialog] = (w for w in QApplication.topLevelWidgets() if isinstance(w, NewHypothesisDialog))
    assert dialog.sources.text() == "2401.00001 2401.00002"


def test_the_librarys_selection_can_be_asked_and_an_idea_checked(topic, window, type_in, settle):
    window.go(Place(PageName.LIBRARY, item="2401.00002"))
    settle()
    type_in(window.page.list, "q")
    page = window.page
    assert page.scope.currentData() == Scope(paper_ids=("2401.00002",))
    type_in(page.box, f"{QUESTION}\r")
    assert [row.title for row in page.list.rows] == [QUESTION, "Herding"]
    page.check()
    settle()
    assert isinstance(page.body.currentWidget(), CheckPane)
    type_in(page.box, "x\r")
    assert page.body.currentIndex() == 0


def test_markup_in_a_question_a_paper_or_an_answer_stays_text(server, page, notebook, settle):
    markup = '<img src="planted.png"> [planted](planted.md) **'
    notebook.papers.add([paper(4, f"Wombats {markup}", f"Wombats dig {markup}", authors=(markup,))])
    said = [{"text": f"They dig {markup}", "cites": [1]}]
    server.answer = lambda _: {"answered": "yes", "statements": said, "missing": markup}
    page.box.enter(f"Do wombats dig {markup}")
    page.ask()
    settle()
    page.answer.evidence.trigger()
    view = page.answer.view
    assert view.toPlainText().count(markup) >= 4
    assert not re.search(r'<(img src|a href)="[^"]*planted', view.toHtml())


def test_unsent_text_returns_after_quitting_but_an_answered_question_does_not(
    page, context, show, type_in, settle
):
    def reopened():
        context.closing.emit()
        settle()
        context.drafts.clear()
        return show(AskPage(context))

    type_in(page.box, QUESTION + "\r")
    type_in(page.answer.follow_up, "And for small mod")
    second = reopened()
    assert (second.box.text(), second.answer.follow_up.text()) == ("", "And for small mod")

    type_in(second.box, "ensemble")
    third = reopened()
    assert third.box.selectedText() == "ensemble"
    assert third.list.current.id == "2401.00001"
