import configparser
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from ckm_desktop.app.desktop import start_command

START = Path(__file__).resolve().parents[2] / "packaging/start.py"


@pytest.mark.skipif(sys.platform != "linux", reason="writes a desktop entry")
def test_the_menu_entry_starts_this_installation_and_can_be_removed(ckm, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(sys, "executable", "/my apps/100%/ckm")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    entry = configparser.RawConfigParser()
    entry.read(ckm.json("launcher")["entry"], encoding="utf-8")

    assert entry["Desktop Entry"]["Exec"].endswith(' "/my apps/100%%/ckm"')
    assert any(tmp_path.glob(f"data/icons/hicolor/*/apps/{entry['Desktop Entry']['Icon']}.svg"))
    ckm.json("launcher", "--remove")
    assert not any(path.is_file() for path in (tmp_path / "data").rglob("*"))


@pytest.mark.skipif(sys.platform != "linux", reason="writes a desktop entry")
def test_the_menu_entry_keeps_the_notebook_and_addresses_but_no_key(ckm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("CKM_NOTEBOOK", "my notes")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    entry = Path(ckm.json("launcher")["entry"]).read_text(encoding="utf-8")

    assert f'"CKM_NOTEBOOK={tmp_path / "my notes"}"' in entry
    assert '"OPENAI_BASE_URL=http://127.0.0.1:9/v1"' in entry
    assert "sk-private" not in entry
    monkeypatch.setenv("OPENAI_BASE_URL", "http://me:secret@127.0.0.1:9/v1")
    assert "OPENAI_BASE_URL may hold a password" in ckm.error("launcher")


@pytest.mark.parametrize(("frozen", "name"), [(True, "ckm-desktop.exe"), (False, "pythonw.exe")])
def test_windows_starts_the_program_that_has_no_console(monkeypatch, frozen, name):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(sys, "frozen", frozen, raising=False)
    assert Path(start_command()[0]).name == name


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    (root / "packaging").mkdir(parents=True)
    (root / "packaging/start.py").write_bytes(START.read_bytes())
    (root / "pyproject.toml").touch()
    return root


@pytest.fixture
def install(monkeypatch):
    """Call it to run a checkout's installer. It returns the modules run, of venv and pip."""

    def install(root, *extras, failing="", unfit=()):
        script, modules = runpy.run_path(str(root / "packaging/start.py")), []

        def call(command, **_):
            if command[1] == "-c":
                return command[0] in map(str, unfit)
            modules.append(command[2])
            if command[2] == failing:
                return 1
            script["PYTHON"].parent.mkdir(parents=True, exist_ok=True)
            script["PYTHON"].touch()
            script["PYTHON"].with_name("pip").touch()
            return 0

        monkeypatch.setattr(subprocess, "call", call)
        script["install"](list(extras))
        return modules

    return install


def test_start_installs_only_what_has_changed(checkout, install):
    assert install(checkout) == ["venv", "pip"]
    assert install(checkout) == []
    assert install(checkout, "dev") == ["pip"]
    assert install(checkout) == []
    moved = checkout.rename(checkout.with_name("moved"))
    assert install(moved) == ["pip"]
    next(moved.glob(".venv/*/python*")).unlink()
    assert install(moved) == ["venv", "pip"]


def test_start_gets_another_python_if_the_libraries_are_not_built_for_this(checkout, install):
    too_new = [sys.executable]
    with pytest.raises(SystemExit, match=r"uv could not supply Python 3\.11 to"):
        install(checkout, unfit=too_new, failing="uv")
    left_behind = next(checkout.glob(".venv/*/python*"), checkout / ".venv/bin/python")
    assert install(checkout, unfit=[*too_new, left_behind]) == ["venv", "pip", "uv", "pip", "pip"]
    assert install(checkout, unfit=too_new) == []


def test_start_names_the_step_that_failed_and_takes_it_up_again(checkout, install):
    with pytest.raises(SystemExit, match="python3-venv"):
        install(checkout, failing="venv")
    with pytest.raises(SystemExit, match="pip could not install the app"):
        install(checkout, failing="pip")
    assert install(checkout) == ["pip"]


@pytest.mark.skipif(sys.platform == "win32", reason="stands a shell script in for Python")
@pytest.mark.parametrize(
    ("arguments", "handed"),
    [
        (["demo", "--json"], "-m ckm_desktop demo --json"),
        (["--torch", "test", "-q"], "-m pytest -q"),
    ],
)
def test_start_leaves_output_and_status_to_the_program(checkout, install, arguments, handed):
    install(checkout, "dev", "torch")
    python = checkout / ".venv/bin/python"
    python.write_text('#!/bin/sh\necho "$@"; exit 7')
    python.chmod(0o755)
    command = [sys.executable, checkout / "packaging/start.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": ""})
    assert (done.returncode, done.stdout, done.stderr) == (7, f"{handed}\n", "")


def test_start_explains_itself_without_installing(checkout):
    usage = subprocess.check_output([sys.executable, checkout / "packaging/start.py", "--help"])
    assert b"opens the window" in usage
    assert not (checkout / ".venv").exists()
