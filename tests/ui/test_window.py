import inspect
import re
from collections import Counter

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QTextEdit,
    QWidget,
)

from ckm_desktop.app import update
from ckm_desktop.core.errors import SourceError
from ckm_desktop.ui.base.actions import PageName, Place, Tab, commands_in
from ckm_desktop.ui.maintenance.dialogs import TrashDialog
from ckm_desktop.ui.shell import commands, pages
from ckm_desktop.ui.shell.main_window import MainWindow
from ckm_desktop.ui.shell.pages import WelcomePage
from ckm_desktop.ui.shell.palette import Palette, ShortcutsDialog
from ckm_desktop.ui.widgets.screens import Dialog
from ckm_desktop.ui.widgets.status import JobProgress
from tests.support import keyboard
from tests.support.builders import add_topic, paper
from tests.support.mornings import bring_card, bring_papers, claim, publish

CONTROLS = (
    QAbstractButton | QAbstractItemView | QAbstractSpinBox | QComboBox | QLineEdit | QTextEdit
)


@pytest.fixture
def topic(workspace, notebook):
    topic = add_topic(notebook)
    bring_papers(workspace, topic, [paper(1), paper(2)])
    publish(notebook, topic, 1, [claim(1, 1)])
    bring_card(workspace, topic)
    return topic


@pytest.fixture
def press(settle):
    def press(keys):
        keyboard.press(keys)
        settle()

    return press


def entry(window, page):
    return next(entry for entry in window.sidebar.entries if entry.page == page)


def test_one_click_on_the_welcome_leads_to_the_first_hypothesis(window, settle):
    assert isinstance(window.page, WelcomePage)
    window.page.sample.click()
    settle()
    assert window.page.tab is Tab.HYPOTHESES
    assert QApplication.focusWidget().current.value.card.statement


@pytest.mark.parametrize("where", [*PageName, *Tab])
def test_every_place_takes_the_keyboard_names_its_controls_and_has_no_key_twice(
    topic, window, settle, where
):
    window.go(Place(where) if isinstance(where, PageName) else Place(topic.id, where))
    settle()
    assert window.page.isAncestorOf(QApplication.focusWidget())
    keys = Counter(
        key.toString()
        for command in commands_in(window)
        if command.isEnabled()
        for key in command.shortcuts()
    )
    assert [key for key, uses in keys.items() if uses > 1 or key in ("J", "K")] == []
    unnamed = [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, CONTROLS)
        and widget.isVisible()
        and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        and not isinstance(widget.parent(), CONTROLS)
        and not (widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()))
    ]
    assert unnamed == []


def test_the_keyboard_reaches_a_topic_and_comes_back(topic, window, press):
    press("F6")
    press("End")
    assert (window.topic, window.sidebar.hasFocus()) == (topic, True)
    press("Ctrl+4")
    assert window.page.tab is Tab.HYPOTHESES
    assert list(window.page.tabs) == [Tab.OVERVIEW, Tab.HYPOTHESES]
    press("Alt+Left")
    press("Alt+Left")
    assert window.topic is None


def test_the_palette_goes_to_topics_and_runs_commands(topic, window, press, qtbot, notebook):
    for words in ("reward mod", "pause top"):
        window.commands["palette"].trigger()
        palette = next(each for each in window.findChildren(Palette) if each.isVisible())
        qtbot.keyClicks(palette.field, words)
        press("Return")
    assert notebook.topics.get(topic.id).paused
    assert entry(window, topic.id).state == "Paused · 2 unread"


def test_the_help_lists_the_keys_of_the_page(topic, window, press):
    press("F1")
    dialog = window.findChild(ShortcutsDialog)
    assert "| Mark Caught Up | M |" in dialog.here.markdown
    assert "| Command Palette | Ctrl+K |" in dialog.everywhere.markdown


def test_a_trashed_topic_comes_back_by_undo_or_from_the_trash(topic, window, context, settle):
    for restore in (window.toast.button.click, None):
        context.show_topic(topic.id)
        window.commands["trash"].trigger()
        settle()
        assert isinstance(window.page, WelcomePage)
        if restore is None:
            window.commands["restore"].trigger()
            settle()
            restore = window.findChild(TrashDialog).restore.click
        restore()
        settle()
        assert window.topics == {topic.id: topic}


def test_emptying_the_trash_takes_a_second_press(topic, window, context, notebook, settle):
    context.show_topic(topic.id)
    for name in ("trash", "restore"):
        window.commands[name].trigger()
        settle()
    dialog = window.findChild(TrashDialog)
    dialog.empty.click()
    settle()
    assert (dialog.empty.text(), len(notebook.topics.trashed())) == ("Delete 1 Topic", 1)
    dialog.empty.click()
    settle()
    assert notebook.topics.all() == dialog.list.rows == []
    assert not window.commands["undo"].isEnabled()


@pytest.mark.parametrize(
    "command", ["new", "add", "backups", "settings", "configure", "rules", "restore", "keys"]
)
def test_a_dialog_is_styled_fits_the_screen_and_starts_in_its_body(topic, window, show, command):
    window.go(Place(topic.id))
    window.commands[command].trigger()
    dialog = show(window.findChild(Dialog))
    assert all(each.icon().isNull() for each in dialog.buttons.buttons())
    assert dialog.width() <= dialog.screen().availableSize().width()
    assert not dialog.buttons.isAncestorOf(dialog.focusWidget())


def test_a_dialog_grows_to_hold_an_error(window, show):
    window.commands["add"].trigger()
    dialog = show(window.findChild(Dialog))
    dialog.show_error("A long complaint. " * 20)
    show(dialog)
    assert dialog.error.height() >= dialog.error.heightForWidth(dialog.error.width())


def test_a_long_topic_name_takes_a_second_line(topic, notebook, window, context, settle):
    notebook.topics.update(topic.id, name="RLHF")
    add_topic(notebook, "reinforcement learning from human feedback")
    context.announce()
    settle()
    sidebar = window.sidebar
    short, long = (sidebar.visualItemRect(sidebar.item(sidebar.count() - n)) for n in (2, 1))
    assert long.height() >= short.height() + sidebar.fontMetrics().height()


@pytest.mark.parametrize("page", [PageName.TODAY, PageName.LIBRARY])
def test_escape_leads_from_a_note_back_to_the_list(topic, window, press, settle, page):
    window.go(Place(page))
    settle()
    window.page.pane.note.setFocus()
    press("Esc")
    assert window.page.list.hasFocus()


def test_saving_starts_where_the_last_file_went(window, context, settle, tmp_path, monkeypatch):
    suggested = []

    def answer(_parent, _title, path, _kinds):
        suggested.append(path)
        return str(tmp_path / "chosen.md"), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", answer)
    for _ in range(2):
        context.save_text(window, "plan", ".md", str)
    settle()
    assert suggested[1] == str(tmp_path / "plan.md")
    assert window.toast.button.text() == "Open Folder"


def test_a_run_shows_its_progress_and_can_be_cancelled(
    topic, window, context, qtbot, settle, monkeypatch
):
    def slow_cycle(workspace, topic, until, job):
        job.spend(1200, 0.25)
        job.report("Reading", 3, 48)
        job.sleep(600)

    monkeypatch.setattr(update, "run_cycle", slow_cycle)
    context.show_topic(topic.id)
    window.commands["run"].trigger()
    status = "Reading · 3 of 48 · 1,200 tokens · $0.25"
    qtbot.waitUntil(lambda: window.page.progress.status.text() == status)
    qtbot.waitUntil(lambda: entry(window, topic.id).state.startswith("Updating"))
    context.show_page(PageName.ACTIVITY)
    window.page.findChild(JobProgress).cancel.click()
    settle()
    assert window.page.history.rows[0].tags[0].text == "Cancelled"
    assert window.page.running == {}


def test_a_failure_is_explained_on_the_topic_and_in_activity(
    topic, window, context, settle, monkeypatch
):
    def failing_cycle(*_):
        raise SourceError("arXiv is <b>busy</b>; try later.")

    monkeypatch.setattr(update, "run_cycle", failing_cycle)
    context.show_topic(topic.id)
    context.run_topic(topic)
    settle()
    assert window.page.failure.text().endswith("arXiv is <b>busy</b>; try later.")
    assert entry(window, topic.id).icon == "warning"
    context.show_page(PageName.ACTIVITY)
    settle()
    assert window.page.history.rows[0].body == "arXiv is <b>busy</b>; try later."


def test_a_hidden_page_waits_to_refresh(topic, window, context, workspace, settle):
    today = window.page
    context.show_page(PageName.ACTIVITY)
    context.write(lambda: bring_card(workspace, topic))
    settle()
    assert today.digest.totals.cards == 1
    context.show_page(PageName.TODAY)
    settle()
    assert today.digest.totals.cards == 2


def test_a_dropped_file_is_imported_and_never_moved(window, tmp_path, settle, notebook):
    path = tmp_path / "mine.bib"
    path.write_text("@article{a, title={A dropped paper}, year={2024}}")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    event = QDropEvent(QPointF(), actions, data, Qt.LeftButton, Qt.ShiftModifier)
    window.dropEvent(event)
    settle()
    assert (notebook.papers.count(), event.dropAction()) == (1, Qt.DropAction.CopyAction)


def test_the_size_is_remembered(window, context, settle, qtbot):
    window.resize(790, 555)
    window.close()
    settle()
    qtbot.addWidget(again := MainWindow(context))
    assert again.height() == 555


@pytest.mark.parametrize(
    "name", ["new", "add", "backups", "settings", "configure", "rules", "restore", "keys", "about"]
)
def test_each_dialog_opens_from_its_command(name, notebook, context, window, settle):
    context.show_topic(add_topic(notebook).id)
    settle()
    window.commands[name].trigger()
    assert window.findChild(Dialog).isVisible()


def test_every_screen_that_the_shell_names_exists():
    source = inspect.getsource(commands) + inspect.getsource(pages)
    names = re.findall(r'"(\w+\.\w+:\w+)"', source)
    assert len(names) > len(pages.PAGES) + len(pages.TABS)
    assert all(callable(pages.load(name)) for name in names)
