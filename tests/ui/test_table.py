import pytest
from PySide6.QtCore import Qt

from ckm_desktop.core.job import Job
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.cycle.table import Column, cell
from ckm_desktop.ui.library.papers_tab import PapersTab
from ckm_desktop.ui.library.table_view import COLUMNS
from tests.cycle.conftest import FEBRUARY, rlhf_topic


@pytest.fixture
def topic(notebook):
    return rlhf_topic(notebook)


@pytest.fixture
def tab(context, topic, show, qtbot, settle):
    tab = show(PapersTab(context, topic))
    tab.setFocus()
    qtbot.keyClick(tab.focusWidget(), "t")
    settle()
    return tab


@pytest.fixture
def table(workspace, context, topic, tab, settle):
    run_cycle(workspace, topic, FEBRUARY, Job())
    context.announce()
    settle()
    tab.setFocus()
    return tab.table


def test_an_empty_table_says_what_fills_it_and_a_key_leads_back(tab, qtbot):
    assert tab.table.empty.title.text() == "Nothing read yet"
    assert not tab.list.isVisible()
    qtbot.keyClick(tab.focusWidget(), "t")
    assert tab.list.isVisible()
    assert not tab.table.isVisible()


def test_a_cell_opens_its_quotations(table, qtbot):
    qtbot.keyClick(table.view, Qt.Key.Key_Down)

    assert table.current is table.shown[1]
    assert table.current.approach.evidence[0].quote in table.quotes.toPlainText()


def test_the_keyboard_sorts_and_a_refresh_keeps_the_place(table, context, qtbot, settle):
    for descending in (False, True):
        qtbot.keyClick(table.view, "o")
        settle()
        texts = [cell(entry, Column.APPROACH).casefold() for entry in table.shown]
        assert list(filter(None, texts)) == sorted(filter(None, texts), reverse=descending)
    qtbot.keyClick(table.view, Qt.Key.Key_Down)
    chosen = table.current

    context.announce()
    settle()

    assert table.current == chosen
    assert COLUMNS[table.view.currentIndex().column()] is Column.APPROACH


def test_an_export_holds_the_rows_on_show(table, context, tmp_path, monkeypatch, settle):
    monkeypatch.setattr(context, "ask_where_to_save", lambda *_: tmp_path / "papers")
    every = len(table.shown)
    table.filter.enter("hacking")
    settle()

    table.export(".csv")
    settle()

    lines = (tmp_path / "papers.csv").read_text(encoding="utf-8").splitlines()
    assert 0 < len(lines) - 1 == len(table.shown) < every
