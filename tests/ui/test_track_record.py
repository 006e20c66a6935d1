from dataclasses import replace
from datetime import date
from itertools import product

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from ckm_desktop.core.source import ONLINE_SOURCES, Source
from ckm_desktop.evaluation.compare import CELLS
from ckm_desktop.ui.base import theme
from ckm_desktop.ui.record.backtest import BacktestDialog
from ckm_desktop.ui.record.compare import ComparePage
from ckm_desktop.ui.record.track_record import TrackRecordTab
from tests.support.builders import add_topic
from tests.support.cards import stock_topic
from tests.support.judging import OVERLAP, gather, scoop, stock_library
from tests.support.mornings import bring_card


@pytest.fixture
def tab(context, notebook, show):
    topic, _ = stock_topic(notebook)
    gather(notebook, topic, [scoop()])
    return show(TrackRecordTab(context, topic))


def titles(tab):
    return [row.title for row in tab.list.rows]


def test_a_match_is_found_confirmed_and_undone_by_keyboard(tab, context, qtbot, settle):
    assert not tab.confirm.isEnabled()
    assert tab.list.rows[0].meta.startswith("1 ")
    qtbot.keyClick(tab.list, "c")
    settle()
    assert "Later papers to confirm or reject (1)" in titles(tab)
    tab.reveal((1, scoop().id))
    settle()
    assert f"> {OVERLAP}" in tab.view.text.markdown
    qtbot.keyClick(tab.list, "y")
    settle()
    assert "Hits (1)" in titles(tab)
    assert "Confirmed by you" in tab.view.text.markdown
    context.undo()
    settle()
    assert "Hits (1)" not in titles(tab)


def test_figures_are_plotted_in_both_themes_and_exported(tab, settle, saved_file):
    tab.reveal("triggers")
    settle()
    assert tab.view.plot.chart.title == "Hit rate by trigger"
    theme.apply("dark")
    settle()
    picture = tab.view.plot.grab().toImage()
    points = product(range(0, picture.width(), 2), range(0, picture.height(), 2))
    assert picture.pixelColor(12, 12).name() == theme.DARK.base
    assert theme.DARK.accent in {picture.pixelColor(*point).name() for point in points}
    tab.export.trigger()
    settle()
    assert "twelve hits" in saved_file.read_text(encoding="utf-8")


def test_a_backtest_is_estimated_run_shown_and_exported(
    context, notebook, show, settle, monkeypatch, tmp_path
):
    stock_library(notebook)
    tab = show(TrackRecordTab(context, add_topic(notebook, "RLHF")))
    tab.backtest.trigger()
    settle()
    [dialog] = [w for w in QApplication.topLevelWidgets() if isinstance(w, BacktestDialog)]
    assert "costs nothing" in dialog.estimate.text()
    dialog.until.setDate(date(2023, 1, 1))
    settle()
    assert "before it starts" in dialog.error.text()
    assert not dialog.start.isEnabled()
    dialog.until.setDate(date(2024, 4, 30))
    settle()
    dialog.start.click()
    settle()
    tab.reveal(("backtest", 1))
    settle()
    assert "nothing here is a hit" in tab.view.text.markdown
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    tab.export.trigger()
    settle()
    assert (tmp_path / "backtest-1.json").exists()


@pytest.mark.parametrize(("versioned", "chosen"), [(False, "arXiv"), (True, "OpenAlex")])
def test_a_backtest_offers_the_sources_that_tell_first_versions(
    context, notebook, show, settle, offline, monkeypatch, versioned, chosen
):
    described = replace(ONLINE_SOURCES[Source.OPENALEX], versioned=versioned)
    monkeypatch.setitem(ONLINE_SOURCES, Source.OPENALEX, described)
    dialog = show(BacktestDialog(context, add_topic(notebook, "sepsis", source=Source.OPENALEX)))
    settle()
    assert (dialog.source.currentText(), dialog.source.count()) == (chosen, 2 + versioned)


def test_topics_are_compared_once_there_are_some(context, notebook, show, settle, saved_file):
    page = show(ComparePage(context))
    assert page.empty.isVisible()
    stock_topic(notebook)
    page.invalidate()
    settle()
    assert page.model.item(0).text() == "reward models"
    page.export.trigger()
    settle()
    assert saved_file.read_text(encoding="utf-8").startswith("# Topics compared")


def test_the_comparison_sorts_by_number_and_opens_a_topic(context, notebook, show, qtbot):
    for name, cards in (("few", 9), ("many", 10), ("none", 0)):
        topic = add_topic(notebook, name)
        for _ in range(cards):
            bring_card(context.workspace, topic)
    page = show(ComparePage(context))
    qtbot.keyClicks(page.table, "s" * (1 + list(CELLS).index("Surviving hypotheses")))
    assert [page.model.item(row).text() for row in range(3)] == ["many", "few", "none"]
    page.table.setCurrentIndex(page.model.index(0, 3))
    with qtbot.waitSignal(context.navigated) as went:
        qtbot.keyClick(page.table, Qt.Key.Key_Return)
    assert went.args[0].page == notebook.topics.named("many").id
