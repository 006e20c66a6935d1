import configparser
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from ckm_desktop.routine.launcher import start_command

START = Path(__file__).resolve().parents[2] / "packaging/start.py"


@pytest.mark.skipif(sys.platform != "linux", reason="writes a desktop entry")
def test_the_menu_entry_starts_this_installation_and_can_be_removed(ckm, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr(sys, "executable", "/my apps/100%/ckm")
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    entry = configparser.RawConfigParser()
    entry.read(ckm.json("launcher")["entry"], encoding="utf-8")

    assert entry["Desktop Entry"]["Exec"] == '"/my apps/100%%/ckm"'
    assert any(tmp_path.glob(f"data/icons/hicolor/*/apps/{entry['Desktop Entry']['Icon']}.svg"))
    ckm.json("launcher", "--remove")
    assert not any(path.is_file() for path in (tmp_path / "data").rglob("*"))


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

    def install(root, *extras, failing=""):
        script, modules = runpy.run_path(str(root / "packaging/start.py")), []

        def call(command, **_):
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


def test_start_names_the_step_that_failed_and_takes_it_up_again(checkout, install):
    with pytest.raises(SystemExit, match="python3-venv"):
        install(checkout, failing="venv")
    with pytest.raises(SystemExit, match="network"):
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
