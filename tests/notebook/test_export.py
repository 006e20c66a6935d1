import json
import os
import re
from dataclasses import replace
from datetime import date
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ckm_desktop.app.export import export_notebook
from ckm_desktop.core.errors import CancelledError, CkmError
from ckm_desktop.core.hypothesis import Card, Status, Triage
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Ranked
from ckm_desktop.cycle.files import set_notes
from ckm_desktop.notebook import Notebook, tables
from ckm_desktop.notebook.restoring import restore
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.contents import assert_sound, contents, files
from tests.support.mornings import claim, publish

AWKWARD = st.sampled_from(
    ["null", "[", "]", "1e5", ",\r\n", "\0", "\u2028", "../", "## My notes\n"]
)
TEXT = st.lists(AWKWARD | st.text(max_size=8), max_size=4).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
_examples = count()


@pytest.fixture
def export(workspace, topic, tmp_path):
    return export_notebook(workspace, tmp_path / "export", Job())


@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(TEXT, min_size=6, max_size=6), VALUES, st.floats(allow_nan=False), st.dates())
@example(["a"] * 6, None, 0.0, date.min)
def test_any_notebook_comes_back_from_its_export(tmp_path, texts, value, score, day):
    name, title, theme, statement, notes, note = texts
    scratch = tmp_path / str(next(_examples))
    workspace = Workspace(scratch / "original")
    notebook, cited = workspace.notebook, paper(1, title, title, day, authors=(name,))
    topic = add_topic(notebook, name, [cited], trashed=bool(note))
    publish(notebook, topic, 1, [replace(claim(1, 1, text=statement), theme=theme)], day)
    set_notes(notebook, topic, theme, notes, was="")
    triage = Triage(notes=notes, pilot_result=note)
    add_hypothesis(
        notebook, topic, Card(statement=statement), status=Status.PROMOTED, triage=triage
    )
    notebook.reading.set_note(cited.id, note)
    notebook.reading.store_list(topic.id, [Ranked(cited, score, note, True)], ())
    notebook.preferences.set("anything", value)

    restore(scratch / "copy", export_notebook(workspace, scratch / "export", Job()), Job())

    assert contents(scratch / "copy") == contents(notebook.folder)
    assert_sound(scratch / "copy")
    assert sorted(path.name for path in scratch.iterdir()) == ["copy", "export", "original"]


def test_it_is_plain_json_and_markdown_whose_links_lead_somewhere(export):
    [topic] = json.loads((export / "tables" / "topics.json").read_bytes())
    assert (topic["name"], topic["plan"]["window_months"]) == ("reward models", 2)
    targets = re.findall(r"\]\((.*?)\)", (export / "README.md").read_text(encoding="utf-8"))
    pages = "".join((export / target).read_text(encoding="utf-8") for target in targets)
    for text in ("Claim 1 holds.", "My first thought.", "# H1: Ensembles of reward models"):
        assert text in pages


def test_ids_that_were_used_are_not_given_out_again(workspace, notebook, topic, tmp_path):
    notebook.topics.delete(add_topic(notebook, "deleted").id)
    restore(tmp_path / "copy", export_notebook(workspace, tmp_path, Job()) / "notebook.json", Job())
    assert add_topic(Notebook(tmp_path / "copy"), "next").id == 3


def test_an_export_overwrites_nothing(ckm, export):
    before = files(export, "**/*")
    folders = [ckm.json("export", "notebook", export)["folder"] for _ in range(2)]
    assert [Path(folder).name for folder in folders] == [
        f"ckm-notebook-{date.today()}{suffix}" for suffix in ("", "-2")
    ]
    assert before.items() < files(export, "**/*").items()
    assert "choose another place" in ckm.error("export", "notebook", export / "README.md")


def test_importing_a_whole_notebook_points_to_restoring(ckm, export):
    for path in (export, export / "notebook.json", ckm.json("backup")["path"]):
        assert "`ckm restore`" in ckm.error("import", path)


def test_a_cancelled_export_leaves_nothing(workspace, topic, tmp_path):
    job = Job(lambda progress: "topics" in progress.stage and job.cancel())
    with pytest.raises(CancelledError):
        export_notebook(workspace, tmp_path / "out" / "export", job)
    assert list((tmp_path / "out").iterdir()) == []


def test_line_endings_may_change_on_the_way(folder, export, tmp_path):
    for path in export.rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    restore(tmp_path / "copy", export, Job())
    assert contents(tmp_path / "copy") == contents(folder)


@pytest.mark.parametrize(
    "alter",
    [
        lambda text: text.replace(b"Claim", b"Clams"),
        lambda text: text[:40],
        lambda _: b"[\n]\n",
        lambda _: b"7\n",
        lambda _: b"[" * 100_000,
        lambda _: b"\xff",
    ],
)
@pytest.mark.parametrize("name", ["tables/claims.json", "notebook.json"])
def test_an_altered_export_is_refused_whole(notebook, folder, export, name, alter):
    notebook.close()
    before = contents(folder)
    (export / name).write_bytes(alter((export / "tables/claims.json").read_bytes()))
    with pytest.raises(CkmError, match=f"{Path(name).name} is missing or has been altered"):
        restore(folder, export, Job())
    assert contents(folder) == before


def test_a_row_past_the_limit_is_refused(export, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "LONGEST_ROW", 10_000)
    (export / "tables" / "claims.json").write_bytes(b" " * 20_000)
    with pytest.raises(CkmError, match="has a row of over"):
        restore(tmp_path / "copy", export, Job())


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_link_out_of_an_export_is_not_followed(folder, export, tmp_path):
    (tmp_path / "private.md").write_text("Private.")
    (next(export.glob("knowledge/*")) / "link.md").symlink_to(tmp_path / "private.md")
    restore(tmp_path / "copy", export, Job())
    assert files(tmp_path / "copy") == files(folder)
