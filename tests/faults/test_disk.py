import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from ckm_desktop.app.export import export_notebook
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.library.reading_list import write_note
from tests.faults.workloads import EDITS, Cycle, assert_edits_kept, make_edits, opened
from tests.support.builders import paper
from tests.support.contents import contents, files

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
NOBODY = 65534


@pytest.fixture
def folder():
    """Outside pytest's own folder, which another user could not even enter."""
    with TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        Cycle().prepare(Path(name, "notebook"))
        yield Path(name, "notebook")


@pytest.fixture
def protect(folder):
    """Call it to take away the right to write. Root ignores that, so it becomes another user."""
    is_root = os.geteuid() == 0

    def protect(*read_only):
        for path in (folder, *folder.rglob("*")):
            if is_root:
                shutil.chown(path, NOBODY)
            if any(map(path.is_relative_to, read_only)):
                path.chmod(path.stat().st_mode & ~0o222)
        if is_root:
            os.seteuid(NOBODY)
        with pytest.raises(PermissionError):
            (read_only[0] / "probe" if read_only[0].is_dir() else read_only[0]).open("a")
        assert (folder / "notebook.db").read_bytes()

    def lift():
        if is_root:
            os.seteuid(0)
        for path in (folder, *folder.rglob("*")):
            path.chmod(path.stat().st_mode | 0o200)

    protect.lift = lift
    yield protect
    lift()


@posix
@pytest.mark.parametrize("part", ["", "notebook.db", "knowledge"])
def test_what_is_read_only_is_refused_and_loses_nothing(folder, protect, part):
    before, acknowledged = files(folder), []
    protect(folder / part)
    with pytest.raises(CkmError, match=r"writable|Permission denied"), opened(folder) as workspace:
        make_edits(workspace, EDITS, acknowledged.append)
    protect.lift()

    assert files(folder) == before
    assert acknowledged == (["a note on a paper"] if part == "knowledge" else [])
    assert_edits_kept(folder, acknowledged)
    Cycle().run(folder, acknowledged.append)
    assert_edits_kept(folder, list(EDITS))
    assert files(folder, "**/*.conflict-*") == {}


@posix
def test_an_export_to_a_read_only_folder_is_refused(folder, protect):
    (folder / "out").mkdir()
    protect(folder / "out")
    with opened(folder) as workspace, pytest.raises(CkmError, match="choose another place"):
        export_notebook(workspace, folder / "out", Job())


def test_the_app_carries_on_once_a_full_disk_has_room_again(folder):
    before, note = contents(folder), "A long note. " * 10_000
    with opened(folder) as workspace:
        database = workspace.notebook.database
        database.value("pragma max_page_count = 1")
        with pytest.raises(CkmError, match="the disk is full"):
            write_note(workspace, paper(901).id, note)
        assert contents(folder) == before
        database.value("pragma max_page_count = 100000")
        write_note(workspace, paper(901).id, note)
        assert workspace.notebook.reading.note(paper(901).id) == note.strip()


def test_several_first_starts_at_once_make_one_notebook(tmp_path):
    script = (
        "import sys; from ckm_desktop.workspace import Workspace;"
        "Workspace().notebook.preferences.set(sys.argv[1], True)"
    )
    starts = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [start.wait(120) for start in starts] == [0, 0, 0]
    assert len(contents(tmp_path / "notebook")[0]["preferences"]) == 3
