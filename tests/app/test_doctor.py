import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ckm_desktop.app import doctor
from ckm_desktop.core.job import InProcess, Job
from ckm_desktop.core.settings import EmbedderChoice, EngineChoice, Provider, Role
from ckm_desktop.notebook import Notebook, migrations
from ckm_desktop.notebook.backups import Occasion
from ckm_desktop.notebook.database import Database
from ckm_desktop.ui.shell import start
from ckm_desktop.workspace import notebook_folder
from tests.support.builders import paper
from tests.support.keyrings import system_keyring  # noqa: F401
from tests.support.model_server import KEYS, Fault, ModelServer

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's displays")


def checked(folder=None):
    checks = doctor.check_installation(folder or notebook_folder(), InProcess(), Job())
    assert all(check.cure for check in checks if check.state != "ok")
    return {check.name: check for check in checks}


def contents(folder):
    files = (path for path in folder.rglob("*") if not path.name.endswith("-shm"))
    return {path: path.is_file() and path.read_bytes() for path in files}


def window_check(ckm):
    result = ckm.run("doctor", "--json")
    return result.exit_code, json.loads(result.stdout)["checks"][0]


def change_settings(workspace, **changes):
    workspace.notebook.preferences.save_settings(replace(workspace.settings, **changes))


@pytest.fixture
def server():
    with ModelServer(lambda _: Fault.http(500)) as server:
        yield server
        assert server.calls == []  # a call would cost money


@pytest.mark.usefixtures("system_keyring")
def test_a_sound_installation_passes(ckm, notebook):
    notebook.backups.make(Occasion.MANUAL, Job())
    result = ckm.run("doctor")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "Everything is in order.")
    assert "starts on offscreen" in result.stdout


def test_it_creates_no_notebook(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "_embedder", lambda *_: "")
    assert "none yet" in checked()["Notebook"].finding
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("state", ["closed", "open", "crashed"])
def test_it_sees_every_write_and_changes_no_file(notebook, tmp_path, state):
    notebook.papers.add([paper(1, "Any paper")])
    folder = tmp_path / "100% #1 é"
    if state == "closed":
        notebook.close()
    folder = notebook.folder if state == "open" else shutil.copytree(notebook.folder, folder)
    before = contents(folder)

    assert checked(folder)["Notebook"].finding == "It is sound, and holds 1 paper."
    assert contents(folder) == before


@pytest.mark.parametrize("damage", ["garbage", "emptied", "truncated", "deleted"])
def test_a_damaged_notebook_is_left_alone_and_offered_its_backup(notebook, damage):
    backup = notebook.backups.make(Occasion.MANUAL, Job())
    notebook.close()
    path = notebook.database.path
    if damage == "deleted":
        path.unlink()
    else:
        left = {"garbage": b"x" * 9000, "emptied": b"", "truncated": path.read_bytes()[:20_000]}
        path.write_bytes(left[damage])
    before, checks = contents(notebook.folder), checked()

    assert checks["Notebook"].state == "problem"
    assert "`ckm restore`" in checks["Notebook"].cure
    assert backup.when in checks["Notebook"].cure
    assert {"Keyring", "Models"} <= checks.keys()
    assert contents(notebook.folder) == before


def test_a_write_in_the_middle_of_the_check_is_not_taken_for_damage(notebook, monkeypatch):
    notebook.close()
    check = Database.check

    def write_first(database, **how):
        monkeypatch.setattr(Database, "check", check)
        with closing(Notebook(notebook.folder)) as other:
            other.papers.add([paper(n, f"Paper number {n}") for n in range(1, 301)])
        check(database, **how)

    monkeypatch.setattr(Database, "check", write_first)
    assert checked()["Notebook"].state == "ok"


def test_a_newer_format_asks_for_an_update(notebook, monkeypatch):
    older = dict(list(migrations.scripts().items())[:-1])
    monkeypatch.setattr(migrations, "scripts", lambda: older)
    assert checked()["Notebook"].cure.startswith("Update the app")


def test_trouble_with_the_folder(notebook, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(doctor, "_embedder", lambda *_: "")
    assert checked(tmp_path / "file/notebook")["Folder"].state == "problem"
    assert "syncing" in checked(tmp_path / "Dropbox/notebook")["Folder"].finding
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3_000_000))
    assert "has 3 MB free" in checked()["Folder"].finding


def test_an_absent_embedding_model_is_a_warning_and_a_broken_one_a_problem(workspace, tmp_path):
    model = tmp_path / "model"
    change_settings(workspace, embedder=EmbedderChoice("onnx", str(model)))
    assert checked()["Embedding"].state == "warning"
    (model / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (model / name).write_text("damaged")
    assert checked()["Embedding"].state == "problem"


def test_only_providers_in_use_are_asked_and_only_for_their_list(workspace, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEYS[Provider.OPENAI])
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    assert "OpenAI" not in checked()
    assert server.requests == []

    server.use(workspace, monkeypatch, model="listed")
    server.pages["/v1/models"] = {"data": [{"id": "listed"}]}
    assert checked()["OpenAI"].state == "ok"
    assert len(server.requests) == 1
    server.use(workspace, monkeypatch, model="unlisted")
    assert checked()["OpenAI"].state == "warning"


def test_a_refused_key_and_a_missing_one_are_problems(workspace, server, monkeypatch):
    key = KEYS[Provider.OPENAI]
    server.use(workspace, monkeypatch)
    server.pages["/v1/models"] = Fault.http(401, {"error": {"message": f"Wrong key {key}"}})
    checks = checked()
    assert checks["OpenAI"].finding == "OpenAI did not accept the key."
    assert key not in str(checks)

    monkeypatch.delenv("OPENAI_API_KEY")
    assert "OPENAI_API_KEY" in checked()["OpenAI"].cure


def test_a_stopped_server_is_a_problem(workspace, refusing_url):
    stopped = EngineChoice(Provider.COMPATIBLE, "any", f"{refusing_url}/v1")
    change_settings(workspace, engines={Role.JUDGE: stopped})
    assert checked()["Compatible server"].cure == "Start it and try again."


def test_a_check_that_crashes_spares_the_others(notebook, monkeypatch, tmp_path):
    monkeypatch.setattr("ckm_desktop.app.error_log.log_path", lambda: tmp_path / "errors.log")
    monkeypatch.setitem(sys.modules, "keyring", None)
    checks = checked()
    assert "ModuleNotFoundError (keyring)" in checks["Keyring"].finding
    assert checks["Embedding"].state == "ok"


def test_it_survives_a_qt_that_aborts(ckm, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "no-such-platform")
    monkeypatch.setattr(start, "missing_libraries", lambda: {"libxcb-cursor.so.0": "cursor0"})
    status, check = window_check(ckm)
    assert (status, check["finding"]) == (1, "Qt cannot load libxcb-cursor.so.0.")
    assert "`sudo apt-get install cursor0`" in check["cure"]


def test_it_survives_a_qt_that_cannot_be_imported(ckm, monkeypatch, tmp_path):
    (tmp_path / "PySide6.py").write_text("raise ImportError('broken')")
    monkeypatch.syspath_prepend(tmp_path)
    status, check = window_check(ckm)
    assert (status, check["finding"].startswith("Qt cannot load")) == (1, True)


@on_linux
@pytest.mark.parametrize("arguments", [[], ["doctor"]])
def test_a_library_that_qt_cannot_load_is_named_with_its_package(notebook, tmp_path, arguments):
    (tmp_path / "libfontconfig.so.1").touch()
    command = [sys.executable, "-m", "ckm_desktop", *arguments]
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "`sudo apt-get install libfontconfig1`" in done.stdout + done.stderr


@on_linux
def test_no_display_is_only_a_warning(ckm, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    status, check = window_check(ckm)
    assert (status, check["state"]) == (0, "warning")


@on_linux
def test_only_libraries_that_do_not_load_are_named(monkeypatch):
    monkeypatch.setattr(start, "_PACKAGES", {"libm.so.6": "c", "libnone.so.9": "none"})
    assert start.missing_libraries() == {"libnone.so.9": "none"}
