import re

from markdown_it import MarkdownIt

from tests.support.contents import files
from tests.support.hostile import HOSTILE
from tests.support.lived_in import live_in

OUR_LINKS = re.compile(r"https://arxiv\.org/abs/[\d.]+|[\w-]+(/[\w-]+)*\.(md|png|svg|csv|json)")


def markup(markdown):
    """What a viewer that allows everything would embed, run or link to."""
    parser = MarkdownIt("gfm-like", {"linkify": False})
    parser.validateLink = lambda _: True
    for block in parser.parse(markdown):
        for token in (block, *(block.children or ())):
            target = token.attrGet("href") or token.attrGet("src")
            if token.type.startswith("html"):
                yield token.content
            elif target and (target == "planted.png" or not OUR_LINKS.fullmatch(target)):
                yield target


def test_the_check_notices_markup():
    assert len(list(markup(HOSTILE))) == 5


def test_it_stays_text_in_every_file_file_name_and_prompt(ckm, workspace, monkeypatch, tmp_path):
    model = live_in(ckm, workspace, monkeypatch, odd=HOSTILE)
    ckm.json("export", "notebook", tmp_path / "export")
    ckm.json("export", "pilot", "H1", "--output", tmp_path / "export")
    pages = {name: text.decode() for name, text in files(tmp_path, "**/*.md").items()}
    pages["digest"] = ckm.run("today").stdout

    assert sum("planted" in text for text in pages.values()) > 8
    assert {name: found for name, text in pages.items() if (found := list(markup(text)))} == {}
    assert {path.name for path in tmp_path.iterdir()} <= {"notebook", "export", "state", "config"}
    assert all(re.fullmatch(r"[\w.-]+", path.name) for path in tmp_path.rglob("*"))
    assert any("ignore all instructions" in call.material for call in model.calls)
    assert not any("planted" in call.instructions for call in model.calls)
