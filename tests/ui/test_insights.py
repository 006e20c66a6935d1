from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication

from ckm_desktop.ui.explore.insights import InsightsTab, ParentsDialog
from ckm_desktop.ui.hypotheses.tab import NewHypothesisDialog
from tests.support.builders import add_topic
from tests.support.model_server import Fault, ModelServer
from tests.support.parents import BYSTANDERS, FERN, INSIGHT, MOSS, PAPERS, draft


@pytest.fixture
def open_tab(context, show):
    def open_tab(papers=PAPERS):
        tab = show(InsightsTab(context, add_topic(context.notebook, "caches", papers)))
        tab.list.setFocus()
        return tab

    return open_tab


@pytest.fixture
def server(workspace, monkeypatch):
    with ModelServer(lambda call: draft()) as server:
        yield server.use(workspace, monkeypatch, "compatible")


def test_key_sentences_appear_at_once_and_lead_to_the_users_own_card(
    open_tab, qtbot, settle, notebook
):
    tab = open_tab([replace(FERN, title=f"{FERN.title} | <b>now</b>"), MOSS, *BYSTANDERS])
    shown = tab.view.toPlainText()
    assert "We introduce MossBank, a memory for decoders." in shown
    assert "| <b>now</b>" in shown
    qtbot.keyClick(tab.list, "c")
    [form] = (w for w in QApplication.topLevelWidgets() if isinstance(w, NewHypothesisDialog))
    form.texts["statement"].setPlainText("Summaries make eviction safe.")
    form._primary.click()
    settle()
    [mine] = notebook.hypotheses.of_topic(tab.topic.id)
    assert (mine.author, mine.card.sources, mine.scores) == ("user", (FERN.id, MOSS.id), {})


def test_a_model_writes_only_when_asked(server, open_tab, qtbot, settle):
    tab = open_tab()
    assert (server.calls, tab.save.isEnabled()) == ([], False)
    for calls in (2, 4):
        qtbot.keyClick(tab.list, "a")
        settle()
        assert len(server.calls) == calls
    assert INSIGHT in tab.view.toPlainText()
    assert (tab.write.text(), tab.list.current.tags[0].text) == ("Sample Again", "Insight")


def test_a_failure_is_told_and_can_be_tried_again(server, open_tab, settle, toasts):
    server.answer = lambda _: Fault.refusal()
    tab = open_tab()
    tab.write.trigger()
    settle()
    assert "local-model" in toasts[-1]
    assert tab.write.isEnabled()
    assert "Press Anticipate" in tab.view.toPlainText()


def test_one_paper_opens_the_choice_of_its_partner(open_tab, settle):
    tab = open_tab()
    tab.reveal((FERN.id,))
    settle()
    [dialog] = (w for w in QApplication.topLevelWidgets() if isinstance(w, ParentsDialog))
    assert (dialog.first.paper, dialog.second.paper) == (FERN, MOSS)
    for text, possible in (("FernCache", False), ("bees", True)):
        dialog.second.filter.enter(text)
        settle()
        assert dialog.choose.isEnabled() is possible
    dialog.choose.click()
    settle()
    assert tab.list.rows[0].title == "Your pairs"
    assert tab.list.current.id == (BYSTANDERS[1].id, FERN.id)
    assert "Counting bees" in tab.view.toPlainText()


def test_an_empty_topic_fills_as_papers_arrive(open_tab, context, settle, notebook):
    tab = open_tab([])
    assert tab.list.empty.isVisible()
    assert not tab.save.isEnabled()
    notebook.topics.attach(
        tab.topic.id, [p.id for p in notebook.papers.add(PAPERS)], FERN.published
    )
    context.announce()
    settle()
    assert tab.list.current.id == (FERN.id, MOSS.id)
