from dataclasses import replace

import pytest
from PySide6.QtGui import QDesktopServices, QGuiApplication

from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, ClaimKind, Evidence, Knowledge
from ckm_desktop.core.paper import SAMPLE_NOTICE, Shelf, Vote
from ckm_desktop.library.reading_list import refresh
from ckm_desktop.ui.library.paper_pane import PaperPane
from ckm_desktop.ui.library.papers_tab import PapersTab, RulesDialog
from tests.support.builders import add_topic, paper
from tests.support.fields import papers_on

ENSEMBLES, ANNOTATORS = papers_on("ensembles", 6), papers_on("annotators", 6)
CORALS = papers_on("corals", 2)


@pytest.fixture
def topic(workspace):
    topic = add_topic(workspace.notebook, papers=ENSEMBLES + ANNOTATORS + CORALS)
    refresh(workspace, topic, Job())
    return topic


@pytest.fixture
def tab(context, topic, show):
    tab = show(PapersTab(context, topic))
    tab.setFocus()
    return tab


def ids(tab):
    return [row.id for row in tab.list.rows]


def test_quick_keys_act_on_one_paper_after_another(qtbot, tab, notebook, topic, settle):
    first, second, third, fourth = ids(tab)[:4]
    qtbot.keyClicks(tab.list, "sdr")
    settle()
    assert notebook.reading.votes(topic.id) == {first: Vote.SAVED, second: Vote.DISMISSED}
    assert notebook.reading.read_among([first, second, third]) == {third}
    assert (len(ids(tab)), tab.list.current.id) == (9, fourth)


def test_a_vote_ranks_again_and_so_does_its_undo(qtbot, context, tab, settle):
    before = ids(tab)
    tab.list.select(before[-1])
    qtbot.keyClick(tab.list, "s")
    settle()
    assert tab.list.rows[0].body.startswith("Like your saved")
    context.undo()
    settle()
    assert ids(tab) == before


def test_a_dismissed_paper_can_be_restored(qtbot, tab, settle):
    first = ids(tab)[0]
    qtbot.keyClicks(tab.list, "d4")
    settle()
    assert (tab.shelf, ids(tab), tab.pane.dismiss.text()) == (Shelf.DISMISSED, [first], "Restore")
    qtbot.keyClick(tab.list, "d")
    settle()
    assert ids(tab) == []


def test_a_note_stays_with_its_paper_and_its_letters_are_no_commands(qtbot, tab, notebook, settle):
    first = ids(tab)[0]
    qtbot.keyClick(tab.list, "n")
    qtbot.keyClicks(tab.pane.note, "sound idea")
    tab.list.step()
    settle()
    assert (notebook.reading.note(first), tab.pane.note.toPlainText()) == ("sound idea", "")
    assert len(ids(tab)) == 12


def test_pdf_bibtex_and_more_like_this(qtbot, tab, settle, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    tab.list.select(ENSEMBLES[0].id)
    qtbot.keyClicks(tab.list, "obl")
    settle()
    assert opened == [ENSEMBLES[0].pdf_url]
    assert ENSEMBLES[0].arxiv_id in QGuiApplication.clipboard().text()
    assert ENSEMBLES[1].title in tab.pane.view.toPlainText()


def test_reveal_finds_a_paper_that_is_not_unread(tab, settle):
    tab.reveal(CORALS[0].id)
    settle()
    assert (tab.shelf, tab.list.current.id) == (Shelf.ALL, CORALS[0].id)


def test_marking_all_read_empties_the_list_of_a_topic_ranked_by_words(tab, settle):
    tab.read_all.trigger()
    settle()
    assert ids(tab) == []
    assert tab.list.empty.isVisible()
    assert tab.words_alone.isVisible()


def test_the_pane_labels_a_paper_and_keeps_its_text_as_text(context, notebook, show, settle):
    markup = "<b>bold</b> ![x](file:///x) [y](ckm:paper/1)"
    shown = replace(paper(1, markup, markup), withdrawn=True, sample=True, authors=(markup,))
    topic = add_topic(notebook, papers=[shown])
    claims = (
        Claim(number, "Markup", kind, text, 0, (Evidence(shown.id, text, 0),))
        for number, (kind, text) in enumerate(zip(ClaimKind, (markup, "It works."), strict=False))
    )
    notebook.knowledge.advance(topic.id, 0, Knowledge(), Knowledge(tuple(claims)))
    pane = show(PaperPane(context))
    pane.show_paper(shown.id)
    settle()
    text = pane.view.toPlainText()
    assert text.count(markup) == 4
    assert all(part in text for part in ("Withdrawn", SAMPLE_NOTICE, "It works."))
    assert not pane.save.isVisible()


def test_rules_are_previewed_checked_applied_and_undone(qtbot, context, topic, tab, show, settle):
    dialog = show(RulesDialog(context, topic))
    qtbot.keyClicks(dialog.exclude["words"], "crowd, labels, survey")
    qtbot.waitUntil(lambda: len(dialog.hidden.rows) == len(ANNOTATORS))
    dialog.include["categories"].setText("not one")
    dialog.apply.click()
    assert "not an arXiv category" in dialog.error.text()
    dialog.include["categories"].clear()
    dialog.apply.click()
    settle()
    assert set(ids(tab)) == {kept.id for kept in ENSEMBLES}
    context.undo()
    settle()
    assert len(ids(tab)) == 12


def test_an_empty_list_says_that_other_papers_are_unread(qtbot, workspace, context, show, settle):
    topic = add_topic(workspace.notebook, papers=papers_on("ensembles", 23))
    refresh(workspace, topic, Job())
    tab = show(PapersTab(context, topic))
    tab.read_all.trigger()
    settle()
    assert "3 more papers on the topic" in tab.list.empty.text.text()
