"""What Windows and macOS would refuse, caught on any system."""

import ast
import re
from pathlib import Path

import pytest

from ckm_desktop.core.strings import file_stem

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted([*(ROOT / "ckm_desktop").rglob("*.py"), *(ROOT / "packaging").glob("*.py")])
UNIX_DATE_FLAG = re.compile(r"%(-[a-zA-Z]|[klPs]\b)")


@pytest.fixture(scope="module")
def nodes():
    return [
        (f"{path.relative_to(ROOT)}:{node.lineno}", node)
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call | ast.FormattedValue)
    ]


def takes_the_systems_encoding(call):
    name = getattr(call.func, "attr", "")
    arguments = [ast.unparse(argument).strip("'") for argument in (*call.args, *call.keywords)]
    opens_text = name == "open" and all(re.fullmatch(r"[rwax]\+?|\w+=.*", a) for a in arguments)
    uses_text = opens_text or name in ("read_text", "write_text")
    return uses_text and not any(re.match("encoding=|utf-8", argument) for argument in arguments)


def date_format(node):
    if isinstance(node, ast.FormattedValue):
        return ast.unparse(node.format_spec) if node.format_spec else ""
    return ast.unparse(node) if getattr(node.func, "attr", "") == "strftime" else ""


def test_every_text_file_names_its_encoding(nodes):
    calls = [(place, node) for place, node in nodes if isinstance(node, ast.Call)]
    assert [place for place, call in calls if takes_the_systems_encoding(call)] == []


def test_no_date_format_is_for_unix_alone(nodes):
    assert [place for place, node in nodes if UNIX_DATE_FLAG.search(date_format(node))] == []


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        ("CON", "con-file"),
        ("nul.", "nul-file"),
        ("LPT²", "lpt²-file"),
        ('a<b>:"c"/d\\e|f?* ', "a-b-c-d-e-f"),
        ("..", "untitled"),
        ("Case", "case"),
        ("𠀀" * 300, "𠀀" * 50),
    ],
    ids=range(7),
)
def test_file_names_are_legal_everywhere(text, stem):
    assert file_stem(text) == stem
