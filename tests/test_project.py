import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from ckm_desktop.cli.main import COMMANDS

ROOT = Path(__file__).resolve().parent.parent
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
HEAVY = {"google", "matplotlib", "onnxruntime", "openai", "PySide6", "scipy", "sklearn", "torch"}


def test_the_wheel_lists_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = {file.parent.relative_to(ROOT) for file in (ROOT / "ckm_desktop").rglob("*.py")}
    bundled = {"ckm_desktop.prompts", "ckm_desktop.resources"}

    assert set(project["tool"]["setuptools"]["packages"]) == bundled | {
        ".".join(folder.parts) for folder in folders
    }


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_the_manual_links_to_files_and_commands_that_exist(page):
    text = page.read_text(encoding="utf-8")

    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists()
    assert set(re.findall(r"(?:`|^)ckm ([a-z]+)", text, re.MULTILINE)) <= set(COMMANDS)


def test_every_command_loads_without_the_heavy_libraries():
    script = (
        "import sys; from ckm_desktop.cli.main import ckm;"
        "ckm(['--help'], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert all(name in result.stdout for name in COMMANDS)
    assert not HEAVY & set(result.stderr.split())
