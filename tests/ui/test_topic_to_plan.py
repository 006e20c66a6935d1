"""From a new topic to an exported pilot plan, through the window and by keyboard alone."""

from dataclasses import replace

from PySide6.QtWidgets import QApplication

from ckm_desktop.app.demo import sample_papers
from ckm_desktop.core.hypothesis import Status
from ckm_desktop.text.markdown import as_text
from ckm_desktop.ui.base.actions import Tab
from ckm_desktop.ui.hypotheses.tab import NewHypothesisDialog
from ckm_desktop.ui.topics.dialogs import NewTopicDialog
from tests.support.keyboard import press, write


def test_topic_to_plan(arxiv_server, window, notebook, show, settle, saved_file):
    arxiv_server.papers = [replace(paper, id=paper.arxiv_id) for paper in sample_papers()]
    press("Ctrl+N")
    show(window.findChild(NewTopicDialog))
    write("reinforcement learning from human feedback")
    press("Return")
    settle()
    show(window)
    settle()
    tab = window.page.tabs[Tab.HYPOTHESES]
    assert QApplication.focusWidget() is tab.list
    first = tab.list.rows[0].value

    press("Return", "Return")
    settle()
    sources = notebook.papers.many(first.card.sources)
    for source in sources:
        assert source.published <= first.generated
        assert source.title in tab.checklist.sources.paper.toPlainText()
        press("T")
    press("Return", "E", "Ctrl+A")
    write("Summarisation with a 1B policy")
    press("Esc", "C")
    write("one A100")
    press("Esc", "Y", "N")
    write("Control for length.")
    press("Esc", "Return", "P")
    settle()
    assert notebook.hypotheses.get(first.id).status is Status.PROMOTED

    press("A")
    show(window.findChild(NewHypothesisDialog))
    write("Longer answers will earn more reward.")
    press("Ctrl+Return")
    settle()
    show(window)
    settle()
    second = tab.current
    assert second.card.statement == "Longer answers will earn more reward."
    press("D", "Down", "Return")
    settle()
    assert notebook.hypotheses.get(second.id).status is Status.DISCARDED

    press("End")
    assert tab.current.id == first.id
    press("X")
    settle()
    plan = saved_file.read_text("utf-8")
    typed = ("Summarisation with a 1B policy", "one A100", "Control for length.")
    assert all(words in plan for words in (as_text(first.card.statement), *typed))
    assert all(source.url in plan for source in sources)
    assert plan.count("checked in triage") == len(sources) > 0
