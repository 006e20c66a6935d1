import socket

from ckm_desktop.app.demo import sample_papers
from tests.cycle.conftest import library_papers

APPENDIX_K = {"2411.07595", "2411.04712", "2411.04625", "2403.05171"}


def test_the_demo_computes_its_cards_offline(ckm, notebook, monkeypatch):
    notebook.preferences.set("settings", {})  # the defaults, which would download an embedder
    monkeypatch.setattr(socket.socket, "connect", lambda *_: 1 / 0, raising=False)

    name = ckm.json("demo")["topic"]

    papers = {paper["id"]: paper for paper in ckm.json("papers", name)}
    assert len(papers) == 100
    assert papers.keys() >= APPENDIX_K
    for claim in ckm.json("knowledge", name):
        assert all(e["quote"] in papers[e["paper"]]["abstract"] for e in claim["evidence"])
    cards = ckm.json("hypotheses", name)
    assert 5 <= len(cards) <= 21
    assert all(card["title"] in ckm.run("demo").stdout for card in cards[:1])
    assert len(ckm.json("hypotheses", name)) == len(cards)


def test_the_sample_never_merges_with_fetched_records(notebook):
    notebook.papers.add(sample_papers())

    assert all(stored.added for stored in notebook.papers.add(library_papers()))


def test_run_reports_its_windows_and_claims_can_be_edited(ckm, topic):
    windows = ckm.json("run", topic.name, "--until", "2024-04-30")

    assert [(w["start"], w["end"]) for w in windows] == [
        ("2024-01-01", "2024-02-29"),
        ("2024-03-01", "2024-04-30"),
    ]
    assert ckm.json("claim", "edit", topic.name, "C1", "Mine.")["text"] == "Mine."
    assert ckm.json("claim", "retract", topic.name, "2")["retracted"]
    assert [claim["id"] for claim in ckm.json("knowledge", topic.name)[:2]] == ["C1", "C3"]
    assert {c["window"] for c in ckm.json("knowledge", topic.name, "--window", "0")} == {0}
    assert "## New" in ckm.run("knowledge", topic.name, "--changes").stdout
    assert "no claim C9999" in ckm.error("claim", "pin", topic.name, "C9999")


def test_a_topic_named_like_a_path_with_no_papers_says_so(ckm, tmp_path):
    name = '../a: "b"?'
    ckm.json("topic", "add", name, "--source", "library")

    result = ckm.run("run", name, "--json")

    assert (result.exit_code, result.stdout) == (0, "[]\n")
    assert "No papers match" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notebook"]


def test_bad_dates_and_names_get_one_sentence(ckm, topic):
    assert "in the future" in ckm.error("run", topic.name, "--until", "2999-01-01")
    assert "write it as 2024-12-31" in ckm.error("run", "--until", "01/02/2024")
    assert "no topic named" in ckm.error("run", "nothing")


def test_one_failing_topic_does_not_stop_the_others(ckm, notebook):
    ckm.json("topic", "add", "offline topic", "--since", "2024-01-01")
    notebook.papers.add(library_papers())
    ckm.json("topic", "add", "reward model", "--since", "2024-01-01", "--source", "library")

    assert "offline topic" in ckm.error("run", "--until", "2024-04-30")
    assert ckm.json("knowledge", "reward model")
