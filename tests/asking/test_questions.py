import pytest

from ckm_desktop.asking.questions import ask, delete_answer
from ckm_desktop.core.job import Job
from tests.support.answering import FAILS, HELPS, QUESTION
from tests.support.builders import paper


def test_without_a_model_the_papers_are_quoted(ckm, topic):
    result = ckm.json("ask", QUESTION)
    assert (result["answer"], result["found"]) == (None, True)
    assert [(p["id"], p["quotes"][0]) for p in result["papers"]] == [
        ("2401.00001", HELPS),
        ("2401.00002", FAILS),
    ]
    printed = ckm.run("ask", QUESTION, "--paper", "2401.00002")
    assert FAILS in printed.stdout
    assert HELPS not in printed.stdout
    assert "ckm engine choose" in printed.stderr


@pytest.mark.parametrize(
    "question", ["Why do octopuses bend their arms?", "Warum schlafen Igel?", "刺猬为什么冬眠"]
)
def test_what_no_paper_is_about_is_not_found_and_costs_nothing(ckm, topic, server, question):
    assert ckm.run("ask", question).stdout.startswith("Not found here.")
    assert ckm.json("ask", question)["found"] is False
    assert server.calls == []


@pytest.mark.parametrize(("question", "cause"), [(" ?\n", "no words"), ("why " * 600, "2,000")])
def test_an_empty_or_endless_question_is_refused(ckm, topic, question, cause):
    assert cause in ckm.error("ask", question)
    assert ckm.json("answer", "list") == []


def test_a_follow_up_keeps_the_subject_and_the_scope(ckm, notebook, topic):
    notebook.papers.add([paper(4, "Seeds of ensembles", "Ensembles of seeds and reward hacking.")])
    ckm.json("ask", QUESTION, "--topic", topic.name)
    followed = ckm.json("ask", "And with a shared seed?", "--follow", "A1")
    assert [found["id"] for found in followed["papers"]] == ["2401.00002", "2401.00001"]


def test_the_source_is_asked_only_on_request(ckm, topic, arxiv_server):
    arxiv_server.papers.append(paper(7, "Ensembles stop reward hacking", "We show it."))
    ckm.json("ask", QUESTION, "--topic", topic.name)
    assert arxiv_server.requests == []
    result = ckm.json("ask", QUESTION, "--topic", topic.name, "--at-source")
    assert {found["id"] for found in result["papers"]} == {"2401.00001", "2401.00002", "2401.00007"}
    assert "and arXiv" in result["notice"]


def test_a_source_that_fails_is_not_said_to_have_been_searched(ckm, topic, monkeypatch):
    monkeypatch.setattr(Job, "sleep", lambda *_: None)
    result = ckm.run("ask", QUESTION, "--at-source")
    assert "arXiv was not searched" in result.stderr
    assert HELPS in result.stdout
    assert "arXiv" not in result.stdout


def test_answers_are_kept_follow_their_topic_to_the_trash_and_come_back(ckm, workspace, topic):
    asked = ckm.json("ask", QUESTION, "--topic", topic.name)
    assert ckm.json("answer", "show", "a1") == asked
    ckm.json("topic", "remove", topic.name)
    assert "no answer A1" in ckm.error("answer", "show", "A1")
    ckm.json("topic", "restore", topic.name)
    kept = ask(workspace, "Do beams bend?", Job())
    edit = delete_answer(workspace, kept)
    assert [each["id"] for each in ckm.json("answer", "list")] == ["A1"]
    edit.undo()
    assert workspace.notebook.answers.named("A2") == kept


def test_an_answer_becomes_a_document_a_note_and_a_card(ckm, notebook, topic, server, tmp_path):
    ckm.json("ask", QUESTION, "--topic", topic.name)
    markdown = ckm.json("answer", "export", "A1")["markdown"]
    assert "on summaries ([Okafor 2024](https://arxiv.org/abs/2401.00001))." in markdown
    assert FAILS in markdown
    article, entries = ckm.json("answer", "export", "A1", "--output", tmp_path / "a.tex")["files"]
    assert r"on summaries~\cite{okafor" in (tmp_path / article).read_text()
    assert "{okafor" in (tmp_path / entries).read_text()

    notebook.reading.set_note("2401.00001", "Mine.")
    for _ in range(2):
        ckm.json("answer", "note", "A1")
    note = notebook.reading.note("2401.00001")
    assert note.startswith(f"Mine.\n\n{QUESTION}")
    assert note.count(QUESTION) == 1
    assert "Lindqvist 2024: Herding (2401.00002)" in note

    label = ckm.json("answer", "card", "A1", "Distinct seeds will halve hacking.")["id"]
    card = notebook.hypotheses.named(label).card
    assert card.sources == ("2401.00001", "2401.00002")
    assert card.rationale.startswith("It depends on the members (Okafor 2024, Lindqvist 2024).")
