import pytest
from PySide6.QtWidgets import QFileDialog

from ckm_desktop.core.job import Job
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.ui.maintenance.dialogs import BackupsDialog
from ckm_desktop.ui.maintenance.recovery import Recovery
from ckm_desktop.ui.shell.scheduler import AutomaticBackups
from tests.support.builders import add_topic
from tests.support.contents import damage_table, overwrite
from tests.ui.visitor import use_app


@pytest.fixture
def backup(notebook):
    add_topic(notebook, "earlier", paused=True)
    backup = notebook.backups.make(Occasion.MANUAL, Job())
    add_topic(notebook, "later", paused=True)
    return backup


def test_a_restore_from_the_window_opens_it_again_on_the_backup(notebook, backup):
    notebook.close()
    app = use_app("look", "backups", "restore", "look", "quit")
    assert (app.returncode, "Traceback" in app.stderr) == (0, False), app.stderr
    assert app.stdout.splitlines() == ["earlier, later", "earlier"]
    occasions = [each.occasion for each in Backups(notebook.folder).all()]
    assert occasions == [Occasion.AUTOMATIC, Occasion.RESTORE, Occasion.MANUAL]


@pytest.mark.parametrize("table", ["preferences", "topics"])
def test_a_damaged_notebook_is_offered_its_backup_at_the_start(notebook, backup, table):
    notebook.close()
    damage_table(notebook.folder, table)
    app = use_app("recover", "look", "quit")
    assert (app.returncode, app.stdout) == (0, "earlier\n"), app.stderr
    assert len(list(notebook.folder.glob("damaged/*/notebook.db"))) == 1


def test_declining_the_offer_leaves_the_damaged_notebook_as_it_is(notebook, backup):
    notebook.close()
    overwrite(notebook.database.path)
    before = notebook.database.path.read_bytes()
    app = use_app("decline")
    assert (app.returncode, "is damaged" in app.stderr) == (1, True)
    assert notebook.database.path.read_bytes() == before


def test_a_backup_that_fails_its_test_gives_way_to_the_one_before(notebook, backup, qtbot):
    overwrite(notebook.backups.make(Occasion.MANUAL, Job()).path)
    notebook.close()
    qtbot.addWidget(recovery := Recovery(notebook.folder, None))
    recovery.show()
    recovery.restore.click()
    qtbot.waitUntil(recovery.error.isVisible, timeout=30_000)
    with qtbot.waitSignal(recovery.accepted, timeout=30_000):
        recovery.restore.click()
    assert [topic.name for topic in Notebook(notebook.folder).topics.all()] == ["earlier"]


def test_backing_up_now_lists_the_backup(context, show, settle):
    dialog = show(BackupsDialog(context))
    assert not dialog.restore.isEnabled()
    dialog.back_up.click()
    settle()
    assert dialog.list.current.value == context.notebook.backups.all()[0].path
    assert (dialog.restore.isEnabled(), dialog.back_up.isEnabled()) == (True, True)


def test_the_window_backs_up_unasked_but_not_at_its_start(context, notebook, settle, toasts):
    automatic = AutomaticBackups(context)
    settle()
    assert notebook.backups.all() == []
    for _ in range(2):
        automatic.make_if_due()
        settle()
    assert ([each.occasion for each in notebook.backups.all()], toasts) == (["automatic"], [])


def test_a_failing_backup_is_told_once(context, notebook, settle, toasts):
    notebook.backups.folder.write_text("a file, not a folder")
    automatic = AutomaticBackups(context)
    for _ in range(2):
        automatic.make_if_due()
        settle()
    assert ["No backup could be written" in text for text in toasts] == [True]


def test_damage_that_a_backup_finds_opens_the_backups(window, notebook, backup, settle):
    damage_table(notebook.folder, "novelty")
    AutomaticBackups(window.context).make_if_due()
    settle()
    dialog = window.findChild(BackupsDialog)
    assert ("is damaged" in dialog.error.text(), dialog.list.current.value) == (True, backup.path)


def test_the_window_exports_the_notebook(window, backup, settle, toasts, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    window.commands["export"].trigger()
    settle()
    assert toasts == ["Saved ckm-notebook-2025-01-15."]
    assert (tmp_path / "ckm-notebook-2025-01-15" / "notebook.json").exists()
    assert "## later" in (tmp_path / "ckm-notebook-2025-01-15" / "README.md").read_text("utf-8")
