import json
from dataclasses import replace

import pytest

from ckm_desktop.core.hypothesis import CARD_FIELDS
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.text.markdown import reference
from tests.support.builders import add_topic, paper
from tests.support.cards import CARD

TOPIC = "reward models"
FIELDS = ["statement", *CARD_FIELDS, "trigger", "novelty", "feasibility", "impact"]


@pytest.fixture
def add(tmp_path, topic):
    def arguments(content, name=TOPIC):
        file = tmp_path / "idea.json"
        file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return "hypothesis", "add", name, "--file", file

    return arguments


def test_hypotheses_lists_the_schema_at_the_top_level(ckm, hypothesis):
    (listed,) = ckm.json("hypotheses", TOPIC)
    assert {name: listed[name] for name in FIELDS} == {name: getattr(CARD, name) for name in FIELDS}
    assert (listed["id"], listed["generated"], listed["status"]) == ("H1", "2024-02-29", "new")
    assert listed["sources"] == ["2401.00001", "2401.00002"]
    assert ckm.json("hypotheses", TOPIC, "--trigger", "gap") == []
    assert CARD.failure_mode in ckm.run("hypothesis", "show", "h1").stdout


def test_scores_that_nobody_gave_are_not_printed(ckm, hypothesis):
    assert hypothesis.is_draft
    assert hypothesis.card.novelty
    for command in (("hypotheses", TOPIC), ("hypothesis", "show", "H1"), ("today",)):
        assert "novelty" not in ckm.run(*command).stdout.lower()


def test_a_cards_claims_are_named_by_their_papers(ckm, notebook, hypothesis):
    [claim] = notebook.knowledge.numbered(hypothesis.topic_id, CARD.claims)
    name = reference(notebook.papers.get(claim.paper_ids[0]))
    assert f"Claim of {name}: {claim.text}" in ckm.run("hypothesis", "show", "H1").stdout


def test_a_listed_hypothesis_can_be_added_as_the_users_own(ckm, add):
    listed = ckm.json("promote", "H1")
    added = ckm.json(*add(listed))
    for name in (*FIELDS, "sources", "generated"):
        assert added[name] == listed[name]
    assert (added["id"], added["status"], added["author"]) == ("H2", "new", "user")
    assert added["retrospective"]


def test_a_statement_is_enough_and_spelling_is_forgiven(ckm, add):
    fields = {
        "statement": " Naïve β helps. ",
        "baseline": None,
        "trigger": "non-obvious bridge",
        "impact": "5",
        "sources": ["arXiv:2401.00001v2", "https://arxiv.org/abs/2401.00001"],
    }
    added = ckm.json(*add(json.dumps(fields, ensure_ascii=False).encode("utf-8-sig")))
    assert (added["statement"], added["baseline"]) == ("Naïve β helps.", "")
    assert (added["trigger"], added["impact"]) == ("Non_Obvious_Bridge", 5)
    assert (added["sources"], added["retrospective"]) == (["2401.00001"], False)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "is not JSON"),
        (b"\x80\x81", "is not JSON"),
        (b"[" * 200_000, "is not JSON"),
        (b" " * 1_000_001, "over 1 MB"),
        ([], "one JSON object"),
        ({"statement": " "}, "no “statement”"),
        ({"statement": 3}, "“statement” must be text"),
        ({"statement": "x" * 10_001}, "at most 10,000"),
        ({"statement": "\ud800"}, "“statement” must be text"),
        (rb'{"statement": "A lower \beta"}', "backslash doubled"),
        ({"statement": "x", "novelty": 9}, "from 1 to 5"),
        ({"statement": "x", "trigger": "Hunch"}, "one of Convergence"),
        ({"statement": "x", "sources": [2401.0001]}, "ids in quotes"),
        ({"statement": "x", "generated": "soon"}, "a date such as"),
        ({"statement": "x", "generated": "2999-01-01"}, "in the future"),
        ({"statement": "x", "generated": "2024-04-01", "sources": ["2401.00003"]}, "appeared on"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_sentence_and_adds_nothing(ckm, add, content, complaint):
    assert complaint in ckm.error(*add(content))
    assert len(ckm.json("hypotheses", TOPIC)) == 1


def test_a_source_outside_the_library_is_fetched(ckm, add, arxiv_server):
    arxiv_server.papers = [paper(8)]
    assert ckm.json(*add({"statement": "x", "sources": ["2401.00008"]}))["sources"] == [
        "2401.00008"
    ]
    assert "no paper 2401.00009" in ckm.error(*add({"statement": "x", "sources": ["2401.00009"]}))


def test_a_source_known_only_by_its_year_may_be_cited_in_that_year(ckm, notebook, add):
    notebook.papers.add([paper(9, published="2024-12-31", precision="year")])
    fields = {"statement": "x", "generated": "2024-06-01", "sources": ["2401.00009"]}
    assert ckm.json(*add(fields))["sources"] == ["2401.00009"]


def test_the_sample_topic_cites_only_sample_papers(ckm, notebook, add):
    copy = replace(paper(1), id="sample:2401.00001", sample=True)
    add_topic(notebook, "sample", [copy], kind=TopicKind.SAMPLE)
    assert ckm.json(*add({"statement": "x", "sources": ["2401.00001"]}, "sample"))["id"] == "H2"
    ticked = ckm.json("hypothesis", "triage", "H2", "--check", "2401.00001")
    assert ticked["triage"]["checked_sources"] == ticked["sources"] == ["2401.00001"]
    assert notebook.hypotheses.get(2).card.sources == (copy.id,)
    outside = add({"statement": "x", "sources": ["2401.00002"]}, "sample")
    assert "not in the sample" in ckm.error(*outside)


def test_triage_to_outcome(ckm, hypothesis, tmp_path):
    assert "run `ckm promote H1`" in ckm.error("export", "pilot", "H1")
    progress = ("--passed", 4, "--set", "baseline", "DPO", "--fits", "--notes", "Mind the seeds.")
    assert "[x] 4. Pilot: fits one day" in ckm.run("hypothesis", "triage", "H1", *progress).stdout
    assert ckm.json("promote", "H1")["status"] == "promoted"
    ckm.json("pilot", "set", "H1", "Refuted", "--result", "No gain.")
    assert [pilot["triage"]["pilot_stage"] for pilot in ckm.json("pilot", "list")] == ["refuted"]
    plan = ckm.run("export", "pilot", "H1").stdout
    assert all(part in plan for part in ("\nDPO\n", "Mind the seeds.", "## Result: refuted"))
    ckm.json("export", "pilot", "H1", "--output", tmp_path)
    assert next(tmp_path.glob("pilot-h1-*.md")).read_text("utf-8") == plan


def test_a_refused_triage_command_records_none_of_its_options(ckm, notebook, hypothesis):
    ticks = ("--check", "2401.00001", "--check", "2401.00003")
    assert "not a source of H1" in ckm.error("hypothesis", "triage", "H1", *ticks)
    assert notebook.hypotheses.get(1) == hypothesis


def test_discard_keeps_its_reason(ckm, hypothesis):
    discarded = ckm.json("discard", "1", "--reason", "Already published")
    assert discarded["status"] == "discarded"
    assert discarded["triage"]["discard_reason"] == "Already published"
    assert "no hypothesis H7" in ckm.error("discard", "H7")
