import pytest
from PySide6.QtCore import QDate, Qt, QUrl

from ckm_desktop.core.job import Job
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.ui.topics.knowledge_tab import SYNTHESIS, KnowledgeTab
from ckm_desktop.ui.topics.overview_tab import OverviewTab
from tests.cycle.conftest import APRIL, rlhf_topic, server  # noqa: F401


@pytest.fixture
def topic(workspace, notebook):
    topic = rlhf_topic(notebook)
    run_cycle(workspace, topic, APRIL, Job())
    return topic


@pytest.fixture
def tab(context, topic, show):
    return show(OverviewTab(context, topic))


def test_every_point_opens_its_quotations_by_key_and_by_click(tab, qtbot):
    points = tab._loaded.points
    for point in points[1:]:
        qtbot.keyClick(tab.page, Qt.Key.Key_BracketRight)
        assert point.evidence[0].quote in tab.evidence.toPlainText()
        assert tab.page.extraSelections()

    tab.page.anchorClicked.emit(QUrl("ckm:local/0"))

    assert points[0].evidence[0].quote in tab.evidence.toPlainText()


def test_a_day_and_an_earlier_version_can_be_picked(tab, settle):
    tab.since.setDate(QDate(2024, 4, 2))
    settle()
    assert "What changed since 2024-04-02" in tab.page.toPlainText()

    tab.timeline.setCurrentIndex(tab.timeline.findData(0))
    tab.timeline.activated.emit(tab.timeline.currentIndex())
    settle()

    assert "up to 2023-12-31" in tab.page.toPlainText()
    assert "2024" not in tab.page.toPlainText()


def test_a_model_rewrites_it_and_it_is_exported(request, tab, context, qtbot, settle, saved_file):
    assert not tab.rewrite.isEnabled()
    request.getfixturevalue("server")
    context.announce()
    settle()

    for key, modifier in (("w", Qt.NoModifier), ("e", Qt.ShiftModifier)):
        qtbot.keyClick(tab.page, key, modifier)
        settle()

    assert "Where papers disagree" in tab.page.toPlainText()
    assert "\\cite{" in saved_file.with_suffix(".tex").read_text("utf-8")


def test_a_synthesis_opens_its_quotations(context, topic, show, settle):
    tab = show(KnowledgeTab(context, topic))
    overview = tab._loaded.overview
    theme = next(filter(overview.synthesis, overview.basis.themes))
    tab.files.select(theme)
    settle()

    tab.page.anchorClicked.emit(QUrl(f"ckm:local/{SYNTHESIS}"))

    for item in overview.synthesis(theme).evidence:
        assert item.quote in tab.page.toPlainText()
        assert item.quote in tab.evidence.toPlainText()
