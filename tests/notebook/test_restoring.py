import shutil
from datetime import date, timedelta
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from ckm_desktop.core.errors import CkmError, DamagedError, NewerFormatError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role, Settings
from ckm_desktop.cycle.files import set_notes
from ckm_desktop.notebook import Notebook, restoring
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.notebook.calls import Call, Price, Receipt
from ckm_desktop.notebook.restoring import restore
from ckm_desktop.notebook.tables import dump_notebook
from tests.support.builders import add_topic
from tests.support.contents import (
    connect,
    contents,
    damage_table,
    files,
    later_format,
    later_script,
    overwrite,
)

HARMS = {
    "overwritten": overwrite,
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:10_000]),
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": Path.unlink,
}


def test_a_restore_can_itself_be_undone(ckm, notebook, folder, topic, backup):
    earlier = contents(folder)
    set_notes(notebook, add_topic(notebook, "later"), "Other", "Later.", was="")
    later = contents(folder)
    (folder / "knowledge" / "vault.md").write_text("Not the app's.")
    notebook.close()

    restored = ckm.json("restore", backup.number)
    assert contents(folder) == earlier
    ckm.json("restore", restored["preserved"])
    assert contents(folder) == later
    assert (folder / "knowledge" / "vault.md").exists()


@pytest.mark.parametrize("harm", HARMS)
def test_damage_is_detected_kept_and_cured_by_the_last_good_backup(
    ckm, notebook, folder, backup, harm
):
    good = contents(folder)
    add_topic(notebook, "later")
    spoilt = notebook.backups.make(Occasion.MANUAL, Job())
    overwrite(spoilt.path, spoilt.size // 2, 100)
    notebook.close()
    HARMS[harm](folder / "notebook.db")
    damaged = files(folder, "notebook.db") | files(folder)

    assert "`ckm restore`" in ckm.error("topic", "list")
    assert files(folder, "notebook.db") | files(folder) == damaged
    restored = ckm.json("restore")

    assert (restored["source"], contents(folder)) == (str(backup.path), good)
    assert damaged.items() <= files(Path(restored["preserved"]), "**/*").items()
    assert len(ckm.json("topic", "list")) == 1


def test_damage_met_while_reading_stops_every_later_opening(notebook, folder, topic):
    notebook.close()
    damage_table(folder, "hypotheses")
    opened = Notebook(folder)
    with pytest.raises(DamagedError, match="it has no backup"):
        opened.hypotheses.of_topic(topic.id)
    opened.close()
    with pytest.raises(DamagedError):
        Notebook(folder)


def test_the_opening_after_a_crash_checks_the_notebook(notebook, folder):
    notebook.close()
    damage_table(folder, "hypotheses")
    (folder / "locks" / "open-left-by-a-crash").touch()
    with pytest.raises(DamagedError):
        Notebook(folder)


def test_an_open_notebook_is_not_replaced(ckm, backup):
    assert "is open in another" in ckm.error("restore")


@pytest.mark.parametrize("source", ["7", "", "absent.zip", "text.zip", "empty.zip", "."])
def test_what_is_not_a_backup_changes_nothing(ckm, notebook, folder, tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    Path("text.zip").write_text("Not a zip.")
    ZipFile("empty.zip", "w").close()
    notebook.close()
    before = contents(folder)
    assert "backup" in ckm.error("restore", source)
    assert (contents(folder), Backups(folder).all()) == (before, [])


def test_only_a_notebooks_own_files_are_unpacked(backup, tmp_path):
    with ZipFile(backup.path, "a") as archive:
        for name in ("../out.md", "knowledge/../../out-1/out.md", "locks/out.md", "out.md"):
            archive.writestr(name, "Stray.")
    restore(tmp_path / "copy", backup.path, Job())
    assert list(tmp_path.rglob("out.md")) == []


def test_a_backup_cannot_make_the_app_write_outside_its_folder(notebook, folder, tmp_path):
    with connect(folder) as connection:
        connection.execute("update knowledge_files set path = '../outside.md'")
    with pytest.raises(DamagedError):
        restore(tmp_path / "copy", notebook.backups.make(Occasion.MANUAL, Job()).path, Job())


@pytest.mark.parametrize(
    ("limit", "value", "said"),
    [
        ("ALWAYS_ALLOWED", 0, "100 times its size"),
        ("LARGEST_NOTEBOOK", 10**6, "GB"),
        ("MOST_FILES", 0, "files"),
    ],
)
def test_past_a_limit_nothing_is_unpacked(tmp_path, monkeypatch, limit, value, said):
    with ZipFile(tmp_path / "large.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("notebook.db", bytes(10**7))
    monkeypatch.setattr(restoring, limit, value)
    monkeypatch.delattr(ZipFile, "extract")
    with pytest.raises(CkmError, match=said):
        restore(tmp_path / "copy", tmp_path / "large.zip", Job())


def test_a_migration_is_preceded_by_a_backup_of_the_old_format(
    notebook, folder, tmp_path, monkeypatch
):
    before = contents(folder)
    with monkeypatch.context() as patch:
        later_format(
            patch,
            later_script(tmp_path, "alter table topics add column colour text default 'red';"),
        )
        with pytest.raises(CkmError, match="An earlier version"):
            Notebook(folder)
        notebook.close()
        Notebook(folder).close()
    assert contents(folder)[0]["topics"][0]["colour"] == "red"
    [backup] = Backups(folder).all()
    restore(folder, None, Job())
    assert (backup.occasion, contents(folder)) == (Occasion.MIGRATION, before)


def test_a_migration_that_would_orphan_rows_changes_nothing(
    notebook, folder, tmp_path, monkeypatch
):
    notebook.close()
    before = contents(folder)
    later_format(monkeypatch, later_script(tmp_path, "create table more (a);\ndelete from topics;"))
    with pytest.raises(CkmError, match="would lose data"):
        Notebook(folder)
    assert contents(folder) == before


def test_a_newer_format_is_refused_untouched(ckm, notebook, folder, tmp_path, monkeypatch):
    notebook.close()
    newer = shutil.copytree(folder, tmp_path / "newer")
    monkeypatch.setenv("CKM_NOTEBOOK", str(newer))
    with monkeypatch.context() as patch:
        later_format(patch, later_script(tmp_path, "create table more (a);"))
        sources = [ckm.json("backup")["path"], ckm.json("export", "notebook", tmp_path)["folder"]]
    before = files(newer, "*"), contents(folder)

    assert "newer CKM Desktop" in ckm.error("topic", "list")
    for source in sources:
        with pytest.raises(NewerFormatError):
            restore(folder, Path(source), Job())
    assert (files(newer, "*"), contents(folder)) == before


def test_no_number_of_restores_loses_the_work_before_the_first(notebook, folder, backup):
    add_topic(notebook, "latest work")
    latest = contents(folder)
    notebook.close()
    first, *_ = [restore(folder, backup.path, Job()) for _ in range(7)]
    assert Backups(folder).make_if_due(Job())

    restore(folder, first.preserved, Job())
    assert contents(folder) == latest


def test_the_last_backup_of_a_damaged_notebook_outlives_restoring_an_older(
    notebook, folder, backup
):
    add_topic(notebook, "latest work")
    latest = contents(folder)
    number = notebook.backups.make_if_due(Job()).number
    notebook.close()
    overwrite(folder / "notebook.db")
    restore(folder, backup.path, Job())
    assert Backups(folder).make_if_due(Job(), timedelta(0))

    [kept] = [each for each in Backups(folder).all() if each.number == number]
    restore(folder, kept.path, Job())
    assert contents(folder) == latest


@pytest.mark.parametrize("sharing_now", [False, True])
def test_a_restore_does_not_start_sharing_the_users_words(notebook, folder, sharing_now):
    notebook.preferences.save_settings(Settings(share_own_words=True, compute="One GPU"))
    backup = notebook.backups.make(Occasion.MANUAL, Job())
    notebook.preferences.save_settings(Settings(share_own_words=sharing_now))
    notebook.close()
    restore(folder, backup.path, Job())
    restored = Notebook(folder).preferences.settings()
    assert (restored.share_own_words, restored.compute) == (sharing_now, "One GPU")


def test_damage_met_by_a_worker_stops_every_later_opening(notebook, folder):
    notebook.close()
    damage_table(folder, "hypotheses")
    (folder / "out").mkdir()
    with pytest.raises(DamagedError):
        dump_notebook(folder / "notebook.db", folder / "out")
    with pytest.raises(DamagedError):
        Notebook(folder)


PAYDAY = date(2025, 5, 6)


def pay(notebook, question, cost, topic_id=None):
    call = Call(question, topic_id, Role.JUDGE, "model", PAYDAY, "server")
    receipt = Receipt(f"Answer to {question}", True, 1_000_000, 0, cost, 1.5)
    notebook.calls.settle(notebook.calls.reserve(call, 0, None, 60), receipt)


@pytest.mark.parametrize("damaged_table", [None, "hypotheses"])
def test_a_restore_keeps_what_was_spent_and_answered(notebook, folder, topic, damaged_table):
    pay(notebook, "first", 1.0, topic.id)
    backup = notebook.backups.make(Occasion.MANUAL, Job())
    pay(notebook, "first", 1.0, topic.id)
    pay(notebook, "second", 4.0, add_topic(notebook, "later").id)
    pay(notebook, "unpriced", None)
    notebook.calls.give_price("server", "model", Price(3, 0))
    notebook.close()
    if damaged_table:
        damage_table(folder, damaged_table)

    for _ in range(2):
        restore(folder, backup.path, Job())

    calls = Notebook(folder).calls
    assert {row.topic: row.cost for row in calls.spending()} == {topic.name: 2, None: 7}
    assert calls.saved_response("second") == "Answer to second"
    assert calls.reserve(Call("third", None, Role.JUDGE, "model", PAYDAY), 2, 10, 60) is None


def test_spending_is_kept_from_a_notebook_of_the_first_format(notebook, folder, backup):
    pay(notebook, "first", 1.0)
    notebook.close()
    with connect(folder) as connection:
        connection.executescript("drop table prices; alter table calls drop column server")
    restore(folder, backup.path, Job())
    assert Notebook(folder).calls.spent(PAYDAY) == 1


def test_the_user_hears_when_damage_takes_the_spending_record(notebook, folder, backup):
    pay(notebook, "first", 1.0)
    notebook.close()
    damage_table(folder, "calls")
    restore(folder, backup.path, job := Job())
    assert "budget no longer counts" in job.progress.notices[-1]
