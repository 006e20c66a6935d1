from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Statement, Tension
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.ui.topics.knowledge_tab import KnowledgeTab, TextDialog, claims_on
from tests.cycle.conftest import APRIL, rlhf_topic


@pytest.fixture
def tab(context, workspace, notebook, show):
    topic = rlhf_topic(notebook)
    run_cycle(workspace, topic, APRIL, Job())
    return show(KnowledgeTab(context, topic))


def save_text(text, settle):
    dialog = next(w for w in QApplication.topLevelWidgets() if isinstance(w, TextDialog))
    dialog.editor.setPlainText(text)
    dialog.save()
    settle()


def test_claims_open_their_evidence_and_are_changed_by_keyboard(
    tab, notebook, context, qtbot, settle
):
    number = claims_on(tab.page.markdown)[1]

    def claim():
        return notebook.knowledge.claim(tab.topic.id, number)

    qtbot.keyClick(tab.files, Qt.Key.Key_BracketRight)
    assert notebook.papers.get(claim().paper_ids[0]).title in tab.evidence.toPlainText()
    for key in "px":
        qtbot.keyClick(tab.files, key)
        settle()
    assert (claim().pinned, claim().retracted) == (True, True)
    context.undo()
    settle()
    qtbot.keyClick(tab.files, "e")
    save_text("<b>Mine</b>", settle)

    assert (claim().retracted, claim().text) == (False, "<b>Mine</b>")
    assert "<b>Mine</b>" in tab.page.toPlainText()


def test_a_tension_opens_the_quotations_of_both_sides(tab, notebook, settle):
    before, window = notebook.knowledge.state(tab.topic.id), notebook.windows.done(tab.topic.id)[-1]
    claims = before.claims[0], before.claims[-1]
    tension = Tension(
        1, window.number, "Who is right?", *(Statement("We.", c.evidence) for c in claims)
    )
    notebook.knowledge.advance(
        tab.topic.id, window.number, before, replace(before, tensions=(tension,))
    )
    tab.refresh()
    settle()
    assert "(ckm:local/tension-1)" in tab.page.markdown

    tab.page.followed.emit("tension-1")

    assert all(item.quote in tab.evidence.toPlainText() for item in tension.evidence)


def test_the_timeline_shows_an_earlier_state(tab, notebook, settle):
    tab.timeline.setCurrentIndex(tab.timeline.findData(0))
    tab.refresh()
    settle()

    initial = {claim.number for claim in notebook.knowledge.state(tab.topic.id, 0).claims}
    assert tab.page.toPlainText().startswith("Initial reading")
    assert set(claims_on(tab.page.markdown)) <= initial


def test_a_revealed_claim_opens_in_its_file_where_notes_are_kept(tab, notebook, qtbot, settle):
    claim = notebook.knowledge.claim(tab.topic.id, 5)
    tab.reveal(5)
    settle()
    [mark] = tab.page.extraSelections()
    assert (tab.files.current.id, mark.cursor.charFormat().anchorHref()) == (
        claim.theme,
        "ckm:local/5",
    )

    qtbot.keyClick(tab.files, "n")
    save_text("Ask about this.", settle)

    path = notebook.folder / notebook.files.of_topic(tab.topic.id)[claim.theme].path
    assert "Ask about this." in tab.page.toPlainText()
    assert path.read_text("utf-8").endswith("Ask about this.\n")
