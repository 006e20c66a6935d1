import json

import pytest

from tests.support.cards import CARD, add_claim
from tests.support.judging import bystander, gather, scoop, scripted_judges

SCOOP, EARLIER = scoop(), scoop(40, "2023-05-01")


@pytest.fixture(autouse=True)
def papers(notebook, topic):
    gather(notebook, topic, [SCOOP, bystander()])
    notebook.papers.add([EARLIER])


def ids(items):
    return [item["id"] for item in items]


def test_match_scores_each_named_paper_once_best_first(ckm):
    named = [bystander().id, f"arXiv:{SCOOP.id}v2", SCOOP.id, CARD.sources[0]]
    found = ckm.json("match", "H1", *(f"--paper={reference}" for reference in named))
    assert ids(found) == [SCOOP.id, CARD.sources[0], bystander().id]
    assert ckm.json("match", "1", "--paper", SCOOP.id) == found[:1]


def test_match_searches_the_library_on_either_side(ckm):
    assert set(ids(ckm.json("match", "H1", "--limit", 2))) == {SCOOP.id, EARLIER.id}
    assert ids(ckm.json("match", "H1", "--later", "--limit", 1)) == [SCOOP.id]
    assert ids(ckm.json("match", "H1", "--earlier")) == [EARLIER.id]


def test_from_an_alert_to_the_record(ckm):
    ckm.json("promote", "H1")
    assert set(ids(ckm.json("validate"))) == {SCOOP.id, EARLIER.id}
    assert ids(ckm.json("alerts")) == [SCOOP.id]
    ckm.json("alerts", "dismiss", "H1", SCOOP.id)
    assert ckm.run("alerts").stdout == "No alerts.\n"
    assert ckm.json("judge", "confirm", "H1", SCOOP.id)["outcome"] == "hit"
    assert ckm.json("record")["live"]["later"]["user_hits"] == 1
    assert "1/1 = 100.0%" in ckm.run("record", "reward models").stdout
    assert ckm.json("compare")[0]["live_hits"] == {"hits": 1, "trials": 1}
    assert ckm.json("judge", "withdraw", "H1", SCOOP.id)["outcome"] == "waiting"


def test_revise_and_novelty(ckm, notebook, topic, judges):
    add_claim(notebook, topic, "It hurts.", "2401.00003", contradicts=1)
    assert ckm.json("judge", "revise", "H1")["revises"] == "H1"
    assert "Falsifiability: 8/10" in ckm.run("judge", "novelty", "H1").stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["match", "H9"], "no hypothesis H9"),
        (["match", "H1", "--paper", "2401.09999"], "no paper 2401.09999"),
        (["match", "H1", "--later", "--earlier"], "only one"),
        (["judge", "confirm", "H1", CARD.sources[0]], "is a source of H1"),
        (["judge", "score"], "--pairs"),
        (["judge", "score", "--pairs", "any"], "No final judge"),
        (["record", "nothing"], "no topic named"),
        (["backtest"], "--fifty"),
        (["backtest", "x", "--since", "2025-01-01"], "before it starts"),
        (["backtest", "x", "--until", "2999-01-01"], "before today"),
        (["backtest", "glaciers"], "import papers"),
        (["backtest", "--show", "4"], "no backtest 4"),
    ],
)
def test_bad_input_gets_one_sentence(ckm, arguments, said):
    assert said in ckm.error(*arguments)


def write_lines(path, *records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8-sig")
    return path


def test_judges_are_scored_against_labels(ckm, judges, tmp_path):
    scores = {SCOOP.id: 9, EARLIER.id: 5, bystander().id: 1, "2401.09999": 3}
    pairs = write_lines(tmp_path / "pairs", {"statement": CARD.statement, "scores": scores})
    experts = write_lines(
        tmp_path / "experts",
        {"candidate": "A gel.", "reference": "Icelandic", "expert_score": 0},
        {"candidate": "A gel.", "reference": "A gel.", "expert_score": 4},
    )
    judges.answer = scripted_judges(*[lambda text: 1 if "Icelandic" in text else 10] * 2)
    screening, final, expert = ckm.json("judge", "score", "--pairs", pairs, "--experts", experts)
    for found in (screening, final):
        assert (found["pairs"], found["precision"], found["recall"], found["bias"]) == (
            3,
            0.5,
            1,
            2,
        )
    assert (expert["rank_correlation"], expert["bias"]) == pytest.approx((1, 0.5))
    [insights] = ckm.json("judge", "score", "--experts", experts, "--similarity")
    assert (insights["bias"], judges.calls[-1].schema_name) == (0.5, "Similarity")
    assert "Line 1 of experts" in ckm.error("judge", "score", "--pairs", experts)
