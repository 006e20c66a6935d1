from dataclasses import replace

import pytest

from tests.support.answering import QUESTION
from tests.support.builders import add_topic, paper

BENCHMARKED = [
    paper(11, "A new benchmark", "Benchmarks saturate. We offer a benchmark of benchmarks."),
    paper(12, "Sums", "We add. We test on the SUM-50 and GeoQA benchmarks."),
    paper(13, "More sums", "We carry digits. Accuracy on SUM-50 rises."),
    paper(14, "Long sums", "We carry more. It is tested on the SUM50 dataset."),
]
BENCHMARKS = "Which benchmarks are used?"


def ids(result):
    return [found["id"] for found in result["papers"]]


def test_benchmarks_are_counted_in_every_spelling(ckm, notebook):
    notebook.papers.add(BENCHMARKED)
    result = ckm.json("ask", BENCHMARKS)
    assert result["tally"] == "Named most often in 4 abstracts: SUM-50 (3), GeoQA (1)."
    assert result["papers"][0]["quotes"] == ["We test on the SUM-50 and GeoQA benchmarks."]
    assert "2401.00011" not in ids(result)
    assert result["tally"] in ckm.run("answer", "show", "A1").stdout
    assert result["tally"] in ckm.json("answer", "export", "A1")["markdown"]
    assert ckm.json("ask", "What are the limitations of benchmarks?")["tally"] is None


def test_a_topic_is_counted_alone_with_the_names_that_the_library_knows(ckm, notebook):
    notebook.papers.add(BENCHMARKED)
    topic = add_topic(notebook, papers=BENCHMARKED[2:3])
    result = ckm.json("ask", BENCHMARKS, "--topic", topic.name)
    assert result["tally"] == "Named most often in 1 abstract: SUM-50 (1)."


def test_the_model_is_given_a_tally_with_nothing_of_a_private_paper(ckm, notebook, server):
    draft = paper(15, "My draft", "We test on the SecretQA dataset.")
    notebook.papers.add([*BENCHMARKED, replace(draft, private=True)])
    ckm.run("ask", BENCHMARKS)
    assert "SUM-50 (3)" in server.calls[0].material
    assert "SecretQA" not in server.calls[0].material


@pytest.mark.parametrize("question", ["Where do people disagree?", "Summarise these papers"])
def test_a_question_with_no_subject_is_about_the_topic(ckm, topic, question):
    result = ckm.json("ask", question, "--topic", topic.name)
    assert result["found"]
    assert len(result["papers"]) == 3
    assert all(found["quotes"] for found in result["papers"])


def test_a_model_reads_every_selected_paper_whatever_the_words(ckm, topic, server):
    selection = ["--paper", "2401.00001", "--paper", "2401.00002"]
    result = ckm.json("ask", "Which is cheaper to deploy?", *selection)
    assert sorted(ids(result)) == ["2401.00001", "2401.00002"]
    assert result["points"]


@pytest.mark.parametrize(
    "question", ["Do these need access to weights?", "Is access to weights needed?"]
)
def test_a_follow_up_keeps_the_papers_of_the_last_answer(ckm, notebook, topic, question):
    ckm.json("ask", QUESTION)
    text = "We need access to the weights."
    notebook.papers.add([paper(n, f"Weights need access {n}", text) for n in range(20, 32)])
    notebook.papers.add([paper(n, f"Soil {n}", "Worms dig.") for n in range(40, 99)])
    result = ckm.json("ask", question, "--follow", "A1")
    assert {"2401.00001", "2401.00002"} <= set(ids(result))


def test_a_question_in_another_language_is_told_why_nothing_is_found(ckm, topic):
    assert "does not translate" in ckm.json("ask", "Warum schlafen Igel?")["notice"]
    assert "does not translate" not in ckm.json("ask", "Why do hedgehogs sleep?")["notice"]
