"""What holds for every command, as a script relies on it."""

import json
from datetime import date

import click
import pytest

from ckm_desktop.cli.main import ckm as root_command
from ckm_desktop.cli.support import require_consent
from ckm_desktop.core.errors import CkmError
from tests.support.builders import add_hypothesis, add_topic, paper


def commands(command, path="ckm"):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, papers=[paper(1)])


def test_json_may_follow_any_word_of_a_command():
    lacking = [
        path
        for path, command in commands(root_command)
        if not any("--json" in option.opts for option in command.params)
    ]
    assert lacking == ["ckm tray"]


@pytest.mark.parametrize("place", range(3))
def test_json_means_the_same_wherever_it_stands(ckm, topic, place):
    words = ["topic", "list"]
    words.insert(place, "--json")
    assert json.loads(ckm.run(*words).stdout) == ckm.json("topic", "list")


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        (["--bogus"], "ckm"),
        (["bogus\x1b[2J"], "ckm"),
        (["rank"], "ckm rank"),
        (["run", "--until", "May"], "ckm run"),
        (["pilot", "set", "H1"], "ckm pilot set"),
    ],
)
def test_a_wrong_form_gets_one_line_that_names_its_help(ckm, arguments, command):
    result = ckm.run(*arguments)
    [line] = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (2, "")
    assert line.isprintable()
    assert line.endswith(f"(see `{command} --help`).")


def test_undecodable_text_is_refused_and_not_stored_in_part(ckm):
    assert "not UTF-8" in ckm.error("topic", "add", "caf\udce9")
    assert ckm.json("topic", "list") == []


def test_a_group_alone_shows_its_help(ckm):
    assert ckm.run("topic").stderr.startswith("Usage: ckm topic")


def test_a_topic_is_named_by_its_printed_id_unless_that_is_a_name(ckm, notebook, topic):
    [printed] = ckm.json("topic", "list")
    assert [found["id"] for found in ckm.json("papers", printed["id"])] == [paper(1).id]
    add_topic(notebook, str(printed["id"]))
    assert ckm.json("papers", printed["id"]) == []


def test_an_empty_name_does_not_run_every_topic(ckm, topic):
    assert "no topic named" in ckm.error("run", "")


def test_topics_that_fail_for_one_cause_share_one_sentence(ckm):
    for name in ("first", "second"):
        ckm.json("topic", "add", name)
    assert ckm.error("run").startswith("Error: “first”, “second”: arXiv cannot be reached;")


def test_a_hypothesis_has_one_id_everywhere(ckm, notebook, topic):
    add_hypothesis(notebook, topic, generated=date.today())
    [listed], [today] = ckm.json("hypotheses", topic.name), ckm.json("today")["hypotheses"]
    assert listed["id"] == today["id"] == ckm.json("promote", today["id"])["id"] == "H1"


def test_a_named_paper_is_fetched_if_the_library_lacks_it(ckm, notebook, topic, arxiv_server):
    add_hypothesis(notebook, topic)
    arxiv_server.papers = [paper(2)]
    assert [found["id"] for found in ckm.json("match", "H1", "--paper", paper(2).id)] == [
        paper(2).id
    ]


def test_a_script_spends_nothing_without_consent():
    require_consent(yes=True)
    with pytest.raises(CkmError, match="--yes"):
        require_consent(yes=False)


def test_emptying_the_trash_leaves_the_papers(ckm, topic):
    ckm.json("topic", "remove", topic.name)
    assert [ckm.json("topic", "empty-trash")["deleted"] for _ in range(2)] == [1, 0]
    assert (ckm.json("topic", "list", "--trash"), len(ckm.json("papers"))) == ([], 1)
