from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import pytest

from ckm_desktop.app.schedule import backing_up
from ckm_desktop.core.errors import CancelledError, DamagedError
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.files import conflict_copies, set_notes, sync_files
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.notebook.restoring import restore
from tests.support.contents import clock_at, connect, contents, damage_table, files

NOON = datetime(2025, 1, 15, 12).astimezone()


@pytest.fixture
def automatic(notebook, topic, monkeypatch):
    """Call it to make the backup that is due at a moment, by default after an edit."""

    def automatic(moment, *, edit=True):
        if edit:
            notebook.preferences.set("edited", moment)
        with clock_at(monkeypatch, moment):
            return notebook.backups.make_if_due(Job())

    return automatic


def test_a_backup_is_a_plain_zip_of_the_database_and_the_knowledge_files(folder, backup, tmp_path):
    with ZipFile(backup.path) as archive:
        archive.extractall(tmp_path / "unzipped")
    assert contents(tmp_path / "unzipped") == contents(folder)
    assert b"My first thought." in b"".join(files(tmp_path / "unzipped").values())


def test_one_is_due_an_hour_after_the_last_if_anything_changed(folder, automatic):
    assert automatic(NOON)
    assert not automatic(NOON + timedelta(days=3), edit=False)
    assert not automatic(NOON + timedelta(minutes=59))
    assert automatic(NOON + timedelta(hours=1), edit=False)
    with (folder / next(iter(files(folder)))).open("a") as file:
        file.write("Typed in an editor.")
    assert automatic(NOON + timedelta(hours=2), edit=False)


def test_they_thin_out_with_age(notebook, backup, automatic):
    ages = [timedelta(days) for days in (800, 790, *range(400, 20, -20), *range(20, 0, -1))]
    for age in (*ages, *(timedelta(hours=hours) for hours in (4, 3, 2, 1, 0))):
        automatic(NOON - age)
    *kept, manual = notebook.backups.all()
    days = [(NOON - each.made).days for each in kept]
    assert days == [0, 0, 0, 1, 2, 3, 4, 5, 6, 10, 15, 17, 60, 80, 120, 140, 400, 790]
    assert manual == backup


@pytest.mark.parametrize("years", [-20, 20])
def test_a_wrong_clock_neither_stops_backups_nor_removes_the_recent(notebook, automatic, years):
    before = [automatic(NOON + timedelta(days)) for days in range(3)]
    wrong = automatic(NOON + timedelta(365 * years))
    after = automatic(NOON + timedelta(3))
    assert notebook.backups.all() == [after, wrong, *reversed(before)]


def test_a_damaged_notebook_is_not_backed_up_and_displaces_nothing(notebook, folder, automatic):
    for hours in range(3):
        automatic(NOON + timedelta(hours=hours))
    kept = files(folder, "backups/**/*")
    damage_table(folder, "claims")
    with pytest.raises(DamagedError, match="ckm restore"):
        automatic(NOON + timedelta(hours=5), edit=False)
    assert files(folder, "backups/**/*") == kept


def test_an_index_that_disagrees_with_its_table_is_damage(notebook, folder):
    notebook.close()
    with connect(folder) as connection:
        connection.execute("pragma writable_schema = on")
        connection.execute(
            "update sqlite_schema set sql = replace(sql, '(published)', '(venue)')"
            " where name = 'papers_by_date'"
        )
    with pytest.raises(DamagedError):
        Backups(folder).make(Occasion.MANUAL, Job())
    with pytest.raises(DamagedError):
        Notebook(folder)


def test_a_cancelled_backup_leaves_nothing(notebook, folder):
    job = Job(lambda progress: "Compressing" in progress.stage and job.cancel())
    with pytest.raises(CancelledError):
        notebook.backups.make(Occasion.MANUAL, job)
    assert list(notebook.backups.folder.iterdir()) == []


def test_an_edit_during_a_backup_neither_waits_nor_tears_it(notebook, topic, tmp_path):
    def edit(progress):
        if progress.stage == "Copying the notebook":
            with ThreadPoolExecutor(1) as other:
                other.submit(set_notes, notebook, topic, "Theme", "Later.", was=before).result(20)

    before = "My first thought."
    restore(tmp_path / "copy", notebook.backups.make(Occasion.MANUAL, Job(edit)).path, Job())
    copy = Notebook(tmp_path / "copy")
    sync_files(copy, topic)
    assert notebook.files.of_topic(topic.id)["Theme"].notes == "Later."
    assert copy.files.of_topic(topic.id)["Theme"].notes == before
    assert conflict_copies(copy, topic) == []


def test_the_command_makes_and_lists_them(ckm, topic):
    assert ckm.json("backup", "--list") == []
    made = ckm.json("backup")
    assert (made["occasion"], Path(made["path"]).stat().st_size) == ("manual", made["size"])
    assert ckm.json("backup", "--list") == [made]


def test_a_run_from_the_command_line_makes_the_backup_that_is_due(ckm, notebook, topic):
    for _ in range(2):
        ckm.json("run", "--until", "2023-01-01")
    assert [each.occasion for each in notebook.backups.all()] == [Occasion.AUTOMATIC]


def test_a_backup_that_fails_beside_other_work_is_only_a_notice(workspace, notebook):
    notebook.backups.folder.write_text("a file, not a folder")
    with backing_up(workspace, job := Job()):
        pass
    assert "No backup could be written" in job.progress.notices[0]


@pytest.mark.parametrize(
    ("name", "warned"),
    [("Dropbox", True), ("OneDrive - Lab", True), ("Mobile Documents", True), ("dropboxes", False)],
)
def test_a_synced_folder_is_recognised(tmp_path, name, warned):
    assert (name in cloud_warning(tmp_path / name / "notebook")) is warned
