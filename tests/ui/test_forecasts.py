from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from ckm_desktop.core.errors import CancelledError
from ckm_desktop.core.source import Source
from ckm_desktop.forecast import forecaster
from ckm_desktop.ui.explore.forecasts import ConceptsDialog, ForecastsTab, View
from tests.support.builders import add_topic
from tests.support.clinic import clinic


@pytest.fixture
def open_tab(context, show):
    def open_tab(papers, **fields):
        return show(ForecastsTab(context, add_topic(context.notebook, "clinic", papers, **fields)))

    return open_tab


def test_an_edge_opens_its_evidence_as_plain_text(open_tab, settle):
    tab = open_tab([replace(one, title=f"<b>{one.title}</b>") for one in clinic()])
    assert tab.list.current.tags[0].text.endswith("%")
    edge = tab.pane.diagram.buttons[0][0]
    edge.click()
    settle()
    shown = tab.pane.view.toPlainText()
    assert shown.startswith(edge.accessibleName().split(":")[0])
    assert "<b>A trial of" in shown
    assert not tab.grab().isNull()


def test_one_key_makes_a_card(open_tab, qtbot, settle, notebook):
    tab = open_tab(clinic())
    tab.list.setFocus()
    qtbot.keyClick(tab.list, "c")
    settle()
    (made,) = notebook.hypotheses.of_topic(tab.topic.id)
    assert tab.list.current.value.subject.name in made.card.statement


def test_completing_a_triple(open_tab, qtbot, settle):
    tab = open_tab(clinic())
    tab.views.setCurrentText(View.COMPLETE)
    tab.relation.setCurrentText("treats")
    for name in ("metformin", "metforman"):
        tab.subject.setText(name)
        qtbot.keyClick(tab.subject, Qt.Key.Key_Return)
        settle()
        assert all(row.title.startswith("metformin treats") for row in tab.list.rows)
        assert bool(tab.list.rows) is (name == "metformin")
    assert "did you mean" in tab.list.empty.text.text()


def test_a_ban_removes_a_concept_until_it_is_undone(open_tab, context, settle):
    tab = open_tab(clinic())
    top = tab.list.current
    tab.concepts.trigger()
    settle()
    (dialog,) = [w for w in QApplication.topLevelWidgets() if isinstance(w, ConceptsDialog)]
    dialog.ban.click()
    settle()
    assert not any(top.value.subject.key in row.id for row in tab.list.rows)
    context.undo()
    settle()
    assert tab.list.rows[0].id == top.id


def test_the_selection_survives_leaving_the_tab(open_tab, settle):
    tab = open_tab(clinic())
    tab.list.step(2)
    chosen = tab.list.current
    tab.hide()
    tab.show()
    settle()
    assert tab.list.current.id == chosen.id
    assert chosen.value.subject.name in tab.pane.title.text()
    tab.views.setCurrentText(View.RECORD)
    settle()
    assert tab.basis.text().startswith("Live:")


def test_a_small_topic_shows_ranks_and_offers_history(open_tab):
    tab = open_tab(clinic(150, days=200), source=Source.ARXIV)
    assert tab.list.current.tags[0].text == "Rank 1"
    assert "Ranks only" in tab.basis.text()
    assert tab.fetch.isVisible()


def test_a_topic_with_few_papers_says_why_it_is_empty(open_tab):
    tab = open_tab(clinic(2))
    assert "Too few concepts" in tab.list.empty.text.text()
    assert not tab.fetch.isVisible()


def test_a_cancelled_fit_waits_to_be_asked_again(open_tab, monkeypatch, settle):
    def cancelled(*_):
        raise CancelledError

    with monkeypatch.context() as patch:
        patch.setattr(forecaster, "fit", cancelled)
        tab = open_tab(clinic())
    assert not tab.list.rows
    tab.list.empty.button.click()
    settle()
    assert tab.list.rows
