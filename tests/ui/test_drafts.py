import inspect
import pkgutil
from importlib import import_module

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from ckm_desktop import ui
from ckm_desktop.ui.settings.dialog import SettingsDialog
from ckm_desktop.ui.topics.knowledge_tab import TextDialog
from ckm_desktop.ui.widgets.drafts import text_of, typed_fields
from ckm_desktop.ui.widgets.screens import Dialog
from tests.support.builders import add_hypothesis, add_topic


def every_dialog(kind=Dialog):
    for module in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}."):
        import_module(module.name)
    for child in kind.__subclasses__():
        yield from every_dialog(child) if child.__subclasses__() else [child]


def notes(context, text="", subject="first theme"):
    return TextDialog(context, "My Notes", "", text, None, subject=subject)


# A new dialog is tested unless it is listed here, as having nothing to write in.
WITHOUT_WRITING = [
    "Backtest",
    "Backups",
    "Concepts",
    "Doctor",
    "ImportReport",
    "Paper",
    "Parents",
    "Shortcuts",
    "Trash",
]
WITH_WRITING = [
    kind for kind in every_dialog() if kind.__name__.removesuffix("Dialog") not in WITHOUT_WRITING
]


@pytest.mark.parametrize("kind", WITH_WRITING, ids=lambda kind: kind.__name__)
def test_typed_text_survives_in_every_dialog(kind, context, show, qtbot, settle):
    given = {"context": context, "topic": add_topic(context.notebook)}
    given |= {"title": "Notes", "hint": "", "text": "Old.", "save": None, "subject": 1}
    given["hypothesis"] = add_hypothesis(context.notebook, given["topic"])

    wanted = inspect.signature(kind.__init__).parameters
    arguments = {name: given[name] for name in wanted if name in given}
    dialog = show(kind(**arguments))
    for leave in (lambda d: qtbot.keyClick(d, Qt.Key.Key_Escape), Dialog.close, Dialog.reject):
        for field in dialog.drafted_fields():
            qtbot.keyClicks(field, "ab")
        typed = [text_of(field) for field in dialog.drafted_fields()]
        assert typed
        assert all("ab" in text for text in typed)
        leave(dialog)
        dialog = show(kind(**arguments))
        assert [text_of(field) for field in dialog.drafted_fields()] == typed
        assert not dialog.draft_bar.discard.hasFocus()


def test_a_draft_outlives_the_app_and_stays_with_its_subject(context, show, qtbot, settle):
    qtbot.keyClicks(show(notes(context)).editor, "An idea")
    context.closing.emit()
    settle()
    context.drafts.clear()
    assert show(notes(context, subject="second theme")).editor.toPlainText() == ""
    again = show(notes(context, "Changed elsewhere"))
    assert again.editor.toPlainText() == "An idea"
    assert "has changed" in again.draft_bar.note.text()
    again.draft_bar.discard.click()
    assert again.editor.toPlainText() == "Changed elsewhere"


def test_an_accepted_dialog_leaves_no_draft(context, show, qtbot):
    dialog = show(notes(context))
    qtbot.keyClicks(dialog.editor, "An idea")
    dialog.accept()
    assert show(notes(context)).editor.toPlainText() == ""


def test_nothing_unconfirmed_in_settings_reaches_the_notebook(context, show, settle):
    dialog = show(SettingsDialog(context))
    assert all(
        field.echoMode() == QLineEdit.EchoMode.Normal
        for field in typed_fields(dialog)
        if isinstance(field, QLineEdit)
    )
    for field in dialog.drafted_fields():
        field.setText("sk-pasted-in-the-wrong-field")
    dialog.reject()
    settle()
    stored = context.notebook.database.value("select group_concat(value) from preferences")
    assert "sk-pasted" not in stored
