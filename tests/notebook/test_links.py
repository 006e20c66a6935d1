"""A file or folder of the notebook may be a symbolic link, into a vault or onto another disk."""

import os
import shutil
from datetime import timedelta
from zipfile import ZipFile

import pytest

from ckm_desktop.app.export import export_notebook
from ckm_desktop.core.errors import CkmError, DamagedError
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.files import conflict_copies, set_notes, sync_files
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.backups import Occasion
from ckm_desktop.notebook.restoring import restore
from tests.support.builders import add_topic
from tests.support.contents import contents

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Links need a privilege on Windows.")

FIRST = "My first thought."


@pytest.fixture
def file(notebook, topic):
    return notebook.folder / notebook.files.of_topic(topic.id)["Theme"].path


@pytest.fixture
def move_out(tmp_path_factory):
    """Call it to move a file or folder elsewhere and leave a relative link in its place."""

    def move_out(path):
        target = path.rename(tmp_path_factory.mktemp("vault") / path.name)
        path.symlink_to(os.path.relpath(target, path.parent))
        return target

    return move_out


@pytest.mark.parametrize("levels_up", [0, 1, 2], ids=["file", "topic", "knowledge"])
def test_a_link_outlives_edits_exports_and_restores(
    workspace, notebook, topic, file, move_out, tmp_path, levels_up
):
    link = [file, *file.parents][levels_up]
    in_vault = move_out(link) / file.relative_to(link)
    backup = notebook.backups.make(Occasion.MANUAL, Job())

    set_notes(notebook, topic, "Theme", "Second.", was=FIRST)
    assert link.is_symlink()
    assert in_vault.read_text().endswith("Second.\n")

    exported = export_notebook(workspace, tmp_path / "out", Job())
    assert (exported / file.relative_to(notebook.folder)).read_text().endswith("Second.\n")

    notebook.close()
    restore(notebook.folder, backup.path, Job())
    assert link.is_symlink()
    assert in_vault.read_text().endswith(f"{FIRST}\n")


@pytest.mark.parametrize("remark", [b"My remark.\n", b"caf\xe9\n"])
def test_an_outside_edit_is_copied_and_the_link_stays(notebook, topic, file, move_out, remark):
    target = move_out(file)
    original = target.read_bytes()
    target.write_bytes(remark + original)
    for _ in range(2):
        sync_files(notebook, topic)
    assert [copy.read_bytes() for copy in conflict_copies(notebook, topic)] == [remark + original]
    assert (file.is_symlink(), target.read_bytes()) == (True, original)


def test_a_link_onto_an_absent_disk_waits_for_it(notebook, topic, file, move_out):
    vault = move_out(file).parent
    away = vault.rename(vault.with_name(f"{vault.name}-away"))
    sync_files(notebook, topic)
    with pytest.raises(CkmError, match="is a link"):
        set_notes(notebook, topic, "Theme", "Second.", was=FIRST)
    assert not vault.exists()

    away.rename(vault)
    set_notes(notebook, topic, "Theme", "Second.", was=FIRST)
    assert (vault / file.name).read_text().endswith("Second.\n")


def test_a_private_file_stays_private(notebook, topic, file):
    file.chmod(0o600)
    set_notes(notebook, topic, "Theme", "Second.", was=FIRST)
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_linked_database_is_backed_up_and_restored_where_it_is(notebook, folder, move_out):
    notebook.close()
    move_out(link := folder / "notebook.db")
    linked, before = Notebook(folder), contents(folder)
    backup = linked.backups.make(Occasion.MANUAL, Job())
    assert linked.backups.make_if_due(Job())
    add_topic(linked, "later")
    assert linked.backups.make_if_due(Job(), timedelta(0))
    linked.close()

    restore(folder, backup.path, Job())
    assert (link.is_symlink(), contents(folder)) == (True, before)


def test_a_link_to_an_absent_database_is_not_replaced_by_an_empty_one(notebook, folder, move_out):
    notebook.close()
    shutil.rmtree(move_out(link := folder / "notebook.db").parent)
    with pytest.raises(DamagedError, match="is missing"):
        Notebook(folder)
    assert link.is_symlink()


def test_the_rest_of_a_vault_is_neither_exported_nor_rolled_back(
    workspace, notebook, folder, move_out, tmp_path
):
    diary = move_out(folder / "knowledge") / "Diary-2024"
    diary.mkdir()
    (diary / "monday.md").write_text("Rain.")
    backup = notebook.backups.make(Occasion.MANUAL, Job())
    with ZipFile(backup.path, "a") as archive:
        assert not [name for name in archive.namelist() if "Diary" in name]
        archive.writestr("knowledge/Diary-2024/monday.md", "As 0.1.0 backed it up.")
    assert not list(export_notebook(workspace, tmp_path / "out", Job()).rglob("monday.md"))
    (diary / "tuesday.md").write_text("Sun.")

    notebook.close()
    restore(folder, backup.path, Job())
    assert sorted(path.read_text() for path in diary.iterdir()) == ["Rain.", "Sun."]
