"""Every released format opens whole. `make.py` stores the notebooks."""

import shutil
from pathlib import Path

import pytest

from ckm_desktop.notebook import Notebook, migrations
from tests.conftest import CommandLine
from tests.support.builders import paper
from tests.support.contents import RETIRED, assert_sound, connect, contents, files, tables
from tests.support.lived_in import TOPIC, WORDS

VERSIONS = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))
READINGS = [
    ("activity",),
    ("backtest", "--show", 1),
    ("compare",),
    ("concept", "edits"),
    ("concept", "record", "--topic", TOPIC),
    ("hypotheses", TOPIC),
    ("knowledge", TOPIC),
    ("paper", "list", TOPIC, "--show", "saved"),
    ("papers",),
    ("pilot", "list"),
    ("record",),
    ("search", "reworded"),
    ("settings",),
    ("spending",),
    ("today",),
    ("topic", "list", "--trash"),
]


@pytest.fixture(params=VERSIONS, ids=lambda version: version.name)
def version(request):
    return request.param


@pytest.fixture
def ckm():
    """With no notebook yet."""
    return CommandLine()


@pytest.fixture
def folder(version, tmp_path):
    shutil.unpack_archive(version / "backup.zip", tmp_path / "notebook")
    return tmp_path / "notebook"


def schema(folder):
    with connect(folder) as connection:
        return set(connection.execute("select name, sql from sqlite_schema"))


def test_it_migrates_to_the_present_schema_and_keeps_every_value(folder, tmp_path):
    stored, knowledge = contents(folder)
    for each in (folder, tmp_path / "new"):
        Notebook(each).close()

    assert_sound(folder)
    assert schema(folder) == schema(tmp_path / "new"), (
        "Add a migration; do not edit a released one."
    )
    assert files(folder) == knowledge
    opened = tables(folder)
    for table, rows in stored.items():
        assert rows or table in RETIRED
        assert all(old.items() <= new.items() for old, new in zip(rows, opened[table], strict=True))


def test_every_part_can_be_read_and_the_users_words_are_there(ckm, folder, tmp_path):
    for command in READINGS:
        assert ckm.json(*command), command
    export = Path(ckm.json("export", "notebook", tmp_path)["folder"])
    markdown = b"".join(files(export, "**/*.md").values()).decode()
    assert [words for words in WORDS.values() if words not in markdown] == []


def test_its_topic_runs_on(ckm, folder):
    abstract = "We propose a reward model that learns from human feedback. It reduces hacking."
    Notebook(folder).papers.add([paper(1, "Human feedback at scale", abstract, "2025-02-01")])
    ckm.json("topic", "set", TOPIC, "--source", "library")
    assert len(ckm.json("run", TOPIC, "--until", "2025-02-28")) == 1
    assert paper(1).id in str(ckm.json("knowledge", TOPIC))
    assert files(folder, "knowledge/*/*.conflict-*") == {}


def test_its_export_and_its_backup_restore_alike(ckm, version, tmp_path):
    shutil.unpack_archive(version / "export.zip", tmp_path / "export")
    ckm.json("restore", tmp_path / "export")
    from_export = contents(tmp_path / "notebook", without=["vectors"])
    ckm.json("restore", version / "backup.zip")
    assert from_export == contents(tmp_path / "notebook", without=["vectors"])


def test_the_present_format_is_stored(tmp_path):
    formats = []
    for version in VERSIONS:
        shutil.unpack_archive(version / "backup.zip", tmp_path / version.name)
        with connect(tmp_path / version.name) as connection:
            formats.append(
                {name for (name,) in connection.execute("select name from _sqlite_migrations")}
            )
    assert set(migrations.scripts()) in formats, "Run `python -m tests.formats.make`."
