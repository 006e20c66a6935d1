import pytest

from tests.support.builders import add_topic
from tests.support.fields import papers_on

NAME = "reward models"
ENSEMBLES, ANNOTATORS = papers_on("ensembles", 5), papers_on("annotators", 5)


@pytest.fixture(autouse=True)
def topic(notebook):
    notebook.papers.add(papers_on("corals", 5) + papers_on("ensembles", 1, "2024-03-01", start=9))
    return add_topic(notebook, papers=ENSEMBLES + ANNOTATORS)


def ids(listed):
    return {item["id"] if isinstance(item, dict) else item.id for item in listed}


def test_rank_orders_the_library_of_a_span(ckm):
    ranked = ckm.json("rank", NAME, "--from", "2024-01-01", "--to", "2024-02-29", "--limit", 99)
    assert len(ranked) == 15
    assert ids(ranked[:10]) == ids(ENSEMBLES + ANNOTATORS)
    assert [item["score"] for item in ranked] == sorted((i["score"] for i in ranked), reverse=True)
    assert ranked[0].keys() >= {"id", "title", "published", "score", "reason"}
    assert ckm.json("rank", NAME, "--to", "2020-01-01") == []
    assert "swap" in ckm.error("rank", NAME, "--from", "2024-02-01", "--to", "2024-01-01")


def test_votes_and_read_marks_move_papers_between_lists(ckm):
    saved, dismissed, read, seed, _ = (paper.id for paper in ENSEMBLES)
    ckm.json("paper", "save", NAME, f"arxiv.org/abs/{saved}v2")
    ckm.json("paper", "dismiss", NAME, dismissed)
    ckm.json("paper", "read", read)
    ckm.json("paper", "seed", NAME, seed)
    assert ids(ckm.json("paper", "list", NAME, "--show", "saved")) == {saved, seed}
    assert ids(ckm.json("paper", "list", NAME, "--show", "dismissed")) == {dismissed}
    assert len(ckm.json("paper", "list", NAME)) == 6
    ckm.json("paper", "clear", NAME, saved, dismissed, seed)
    ckm.json("paper", "read", "--undo", read)
    assert len(ckm.json("paper", "list", NAME)) == 10


def test_one_unknown_paper_changes_nothing(ckm, notebook, topic):
    assert "no paper" in ckm.error("paper", "save", NAME, ENSEMBLES[0].id, "2401.99999")
    assert notebook.reading.votes(topic.id) == {}


def test_a_note_is_kept(ckm):
    ckm.json("paper", "note", ENSEMBLES[0].id, "Ask about the proxy.")
    assert ckm.run("paper", "note", ENSEMBLES[0].id).stdout == "Ask about the proxy.\n"


def test_similar_papers_are_listed(ckm):
    assert ids(ckm.json("paper", "similar", ANNOTATORS[0].id, "--limit", 4)) == ids(ANNOTATORS[1:])


def test_rules_can_be_previewed_set_and_emptied(ckm):
    rule = ("paper", "rules", NAME, "--exclude-words")
    assert ids(ckm.json(*rule, "crowd, labels,survey", "--preview")["hidden"]) == ids(ANNOTATORS)
    assert ckm.json("paper", "rules", NAME)["hidden"] == []
    ckm.json(*rule, "crowd, labels,survey")
    assert ids(ckm.json("paper", "list", NAME, "--show", "all")) == ids(ENSEMBLES)
    assert ckm.run(*rule, "").stdout == "The topic has no rules.\n"
