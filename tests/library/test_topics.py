from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.dates import DAY
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Vote
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.library import topics as previewing
from ckm_desktop.library.topics import (
    add_topic,
    draft_topic,
    edit_topic,
    pause_topic,
    preview,
    trash_topic,
)
from tests.conftest import TODAY
from tests.support.builders import paper


def test_a_new_topic_looks_back_six_months(workspace):
    topic = add_topic(workspace, " reward\n models ", Job())
    assert (topic.name, topic.since) == ("reward models", date(2024, 7, 15))
    assert workspace.notebook.topics.visible() == [topic]


@pytest.mark.parametrize("name", ['../a: "b"?', "C++", "AND", "机器翻译", "<b>x</b>", "cat:cs.CL"])
def test_an_odd_name_is_kept_and_can_be_searched(ckm, arxiv_server, name):
    assert ckm.json("topic", "add", name)["name"] == name
    assert ckm.json("topic", "preview", name)["total"] == 0


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ([" "], "needs a name"),
        (["?!"], "needs a name"),
        (["x" * 201], "shorten it"),
        (["Reward  MODELS"], "already a topic"),
        (["new", "--since", "2999-01-01"], "cannot start on 2999-01-01"),
        (["new", "--since", "0001-01-01"], "cannot start on 0001-01-01"),
        (["new", "--query", '"open'], "unclosed quotation"),
        (["new", "--seed", "2401.99999"], "no paper 2401.99999"),
        (["new", "--source", "openalex"], "OpenAlex is off"),
    ],
)
def test_a_bad_topic_is_refused_whole(ckm, arxiv_server, arguments, sentence):
    ckm.json("topic", "add", "reward models")
    assert sentence in ckm.error("topic", "add", *arguments)
    assert len(ckm.json("topic", "list")) == 1


def test_seeds_come_from_the_library_or_in_one_request(ckm, notebook, arxiv_server):
    notebook.papers.add([paper(1)])
    arxiv_server.papers = [paper(2), paper(3)]
    seeds = [f"--seed=arXiv:2401.0000{number}v2" for number in (1, 2, 3)]
    topic = ckm.json("topic", "add", "reward models", *seeds)
    assert list(notebook.reading.votes(topic["id"]).values()) == [Vote.SEED] * 3
    assert len(arxiv_server.requests) == 1


def test_a_backtest_may_share_a_name(workspace):
    tracked = add_topic(workspace, "reward models", Job())
    add_topic(workspace, "reward models", Job(), kind=TopicKind.BACKTEST)
    assert workspace.notebook.topics.named("reward models") == tracked


def test_set_changes_only_what_is_given(ckm):
    before = ckm.json("topic", "add", "reward models")
    options = ["--schedule", "weekly", "--pause", "--window-papers", 20, "--variant", "full"]
    plan = {**before["plan"], "window_papers": 20, "variant": "full"}
    after = ckm.json("topic", "set", "Reward Models", *options)
    assert after == {**before, "schedule": "weekly", "paused": True, "plan": plan}
    assert "between 1 and 24" in ckm.error("topic", "set", "reward models", "--window-months", 0)


def test_the_trash_gives_a_topic_back_unless_its_name_is_taken(ckm):
    first = ckm.json("topic", "add", "reward models")
    ckm.json("topic", "remove", "reward models")
    ckm.json("topic", "add", "reward models")
    assert "already a topic" in ckm.error("topic", "restore", "reward models")
    assert len(ckm.json("topic", "list", "--trash")) == 1
    ckm.json("topic", "set", "reward models", "--name", "another")
    assert ckm.json("topic", "restore", "reward models") == first


def test_undo_leaves_other_edits_alone(workspace):
    topic = add_topic(workspace, "reward models", Job())
    edit = edit_topic(workspace, topic, replace(topic, query="rewards"))
    pause_topic(workspace, topic)
    edit.undo()
    trash_topic(workspace, topic).undo()
    assert workspace.notebook.topics.get(topic.id) == replace(topic, paused=True)


def test_the_sample_keeps_its_query(workspace):
    topic = add_topic(workspace, "sample", Job(), kind=TopicKind.SAMPLE, source=Source.LIBRARY)
    with pytest.raises(CkmError, match="its own papers"):
        edit_topic(workspace, topic, replace(topic, source=Source.ARXIV))


@pytest.mark.parametrize("source", [Source.ARXIV, Source.LIBRARY])
def test_a_preview_counts_each_month_in_one_request(workspace, arxiv_server, source):
    arxiv_server.papers = [paper(n, published=TODAY - DAY * n) for n in range(50)]
    if source is Source.LIBRARY:
        workspace.notebook.papers.add(arxiv_server.papers)
    found = preview(workspace, draft_topic(workspace, "reward models", source=source), Job())
    assert [month.number for month in found.months] == [*"000000000", "4", "31", "15"]
    assert (found.papers[0], found.advice) == (arxiv_server.papers[0], "")
    assert len(arxiv_server.requests) == (source is Source.ARXIV)


def test_a_broad_preview_estimates_the_months_it_did_not_list(workspace, arxiv_server, monkeypatch):
    monkeypatch.setattr(previewing, "LISTED", 20)
    monkeypatch.setattr(previewing, "BROAD", 25)
    arxiv_server.papers = [paper(n, published=TODAY - DAY * n) for n in range(400)]
    found = preview(workspace, draft_topic(workspace, "reward models"), Job())
    assert [month.number for month in found.months[-3:]] == ["~30", "~31", "15"]
    assert "best 48 a month" in found.advice
    assert workspace.notebook.papers.count() == 0


def test_a_narrow_preview_shows_older_papers(workspace, arxiv_server):
    arxiv_server.papers = [paper(1, published="2019-01-01")]
    found = preview(workspace, draft_topic(workspace, "reward models"), Job())
    assert (found.total, found.papers) == (0, arxiv_server.papers)
    assert "narrow topic" in found.advice
