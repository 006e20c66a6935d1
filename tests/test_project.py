import re
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from ckm_desktop.cli.main import COMMANDS, ckm

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
MANUAL = sorted([*ROOT.glob("*.md"), ROOT / "benchmarks" / "README.md", *DOCS.rglob("*.md")])
HEAVY = {"google", "matplotlib", "onnxruntime", "openai", "PySide6", "scipy", "sklearn", "torch"}


def test_the_wheel_lists_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = {file.parent.relative_to(ROOT) for file in (ROOT / "ckm_desktop").rglob("*.py")}
    bundled = {"ckm_desktop.prompts", "ckm_desktop.resources"}

    assert set(project["tool"]["setuptools"]["packages"]) == bundled | {
        ".".join(folder.parts) for folder in folders
    }


each_page = pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))


def links_of(page):
    """Each link within the project, as a file and a heading's anchor, which may be empty."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_of(page):
    """The words of each `ckm` command that the page shows."""
    lines = re.findall(
        r"(?:`|^)ckm ([a-z][^`#\n]*)", page.read_text(encoding="utf-8"), re.MULTILINE
    )
    return [line.split() for line in lines]


@each_page
def test_the_manual_links_to_files_and_headings_that_exist(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


@each_page
def test_the_manual_shows_commands_and_options_that_exist(page):
    for words in commands_of(page):
        command = ckm
        for word in words:
            if not isinstance(command, click.Group) or word.startswith("-"):
                break
            command = command.get_command(click.Context(command), word)
            assert command, words
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= known | {"--json", "--help"}, words


def test_the_index_lists_every_page():
    index = DOCS / "README.md"

    assert set(DOCS.rglob("*.md")) <= {index, *(target for target, _ in links_of(index))}


def test_the_architecture_names_files_that_exist():
    text = (DOCS / "architecture.md").read_text(encoding="utf-8")

    for path in re.findall(r"`(\w+/[\w/.]*)`", text):
        assert (ROOT / path).exists() or (ROOT / "ckm_desktop" / path).exists(), path


def test_the_reference_lists_every_command():
    assert {words[0] for words in commands_of(DOCS / "command-line.md")} == set(COMMANDS)


def test_every_command_loads_without_the_heavy_libraries():
    script = (
        "import sys; from ckm_desktop.cli.main import ckm;"
        "ckm(['--help'], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert all(name in result.stdout for name in COMMANDS)
    assert not HEAVY & set(result.stderr.split())
