from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Shelf, Vote
from ckm_desktop.core.topic import Rule
from ckm_desktop.library import reading_list
from ckm_desktop.library.reading_list import (
    MOST_KEPT,
    MOST_UNREAD,
    refresh,
    unread_counts,
    what_is_left,
)
from ckm_desktop.library.rules import make_rule, preview_rules, set_rules
from tests.support.builders import add_topic, paper
from tests.support.fields import papers_on


def arrive(workspace, topic, papers, day):
    workspace.notebook.papers.add(papers)
    workspace.notebook.topics.attach(topic.id, [p.id for p in papers], date.fromisoformat(day))
    refresh(workspace, topic, Job())


def shelved(workspace, topic, which, text=""):
    listed, _ = reading_list.shelf(workspace, topic, which, 1000, Job(), text)
    return {item.paper for item in listed}


@pytest.fixture
def topic(notebook):
    return add_topic(notebook)


def test_the_best_unread_papers_stay_but_never_pile_up(workspace, topic):
    arrive(workspace, topic, papers_on("ensembles", 60) + papers_on("corals", 5), "2024-01-16")
    assert unread_counts(workspace) == {topic.id: MOST_UNREAD}
    unread = shelved(workspace, topic, Shelf.UNREAD)
    late = papers_on("annotators", 2, "2024-01-02")
    arrive(workspace, topic, late + papers_on("corals", 5, start=5), "2024-03-01")
    assert shelved(workspace, topic, Shelf.UNREAD) == {*late, *unread}
    assert len(shelved(workspace, topic, Shelf.ALL)) == 72
    for month in (4, 5):
        arrive(workspace, topic, papers_on("ensembles", 30, start=100 * month), f"2024-0{month}-01")
    assert unread_counts(workspace) == {topic.id: MOST_UNREAD + MOST_KEPT}


def test_papers_kept_from_earlier_weeks_come_to_an_end_and_undo_restores_them(workspace, topic):
    arrive(workspace, topic, papers_on("ensembles", 30), "2024-01-16")
    arrive(workspace, topic, papers_on("corals", 3), "2024-02-16")
    first, *others = unread = shelved(workspace, topic, Shelf.UNREAD)
    assert what_is_left(workspace.notebook, topic.id) == "Its Unread list still has 20 papers."

    edits = [
        reading_list.dismiss(workspace, topic, first.id),
        reading_list.mark_read(workspace, [other.id for other in others]),
    ]
    refresh(workspace, topic, Job())
    assert unread_counts(workspace) == {}
    assert "has 10 more papers on the topic" in what_is_left(workspace.notebook, topic.id)

    for edit in edits:
        edit.undo()
    refresh(workspace, topic, Job())
    assert shelved(workspace, topic, Shelf.UNREAD) == unread


def test_a_new_topic_leads_with_its_newest_papers(workspace, topic):
    newest = papers_on("annotators", MOST_UNREAD, "2024-06-28")
    arrive(workspace, topic, papers_on("ensembles", 30, "2023-05-01"), "2027-01-01")
    arrive(workspace, topic, newest + papers_on("ensembles", 30, start=50), "2024-06-30")
    assert shelved(workspace, topic, Shelf.UNREAD) == set(newest)


def test_dismissing_brings_the_list_to_an_end(workspace, topic):
    arrive(workspace, topic, papers_on("ensembles", 60), "2024-01-16")
    for left in range(MOST_UNREAD, 0, -1):
        assert unread_counts(workspace) == {topic.id: left}
        reading_list.dismiss(
            workspace, topic, next(iter(workspace.notebook.reading.unread_in_turns()))
        )
        refresh(workspace, topic, Job())
    assert unread_counts(workspace) == {}


def test_a_paper_is_read_everywhere_but_votes_stay_in_their_topic(workspace, topic):
    other = add_topic(workspace.notebook, "rewards", query="all:reward")
    first, second, third = papers = papers_on("ensembles", 3)
    for each in (topic, other):
        arrive(workspace, each, papers, "2024-01-16")
    assert len(workspace.notebook.reading.unread_in_turns()) == 3
    reading_list.mark_read(workspace, [first.id])
    reading_list.dismiss(workspace, topic, second.id)
    assert shelved(workspace, topic, Shelf.UNREAD) == {third}
    assert shelved(workspace, other, Shelf.UNREAD) == {second, third}


def test_undo_restores_exactly_what_was_there(workspace, notebook, topic):
    first, second = (stored.id for stored in notebook.papers.add([paper(1), paper(2)]))
    reading_list.add_seeds(workspace, topic, [first])
    reading_list.mark_read(workspace, [first])
    reading_list.write_note(workspace, first, "Try this.")
    reading_list.dismiss(workspace, topic, first).undo()
    reading_list.mark_read(workspace, [first, second]).undo()
    reading_list.write_note(workspace, first, "").undo()
    assert notebook.reading.votes(topic.id) == {first: Vote.SEED}
    assert notebook.reading.read_among([first, second]) == {first}
    assert notebook.reading.note(first) == "Try this."


def test_a_sample_paper_cannot_join_a_real_topic(workspace, topic):
    workspace.notebook.papers.add([paper(1, id="sample:2401.00001", sample=True)])
    with pytest.raises(CkmError, match="do not mix"):
        reading_list.save(workspace, topic, "sample:2401.00001")


def test_the_filter_wants_every_word(workspace, topic):
    papers = [paper(1, "100% C++"), paper(2, "100 C++")]
    arrive(workspace, topic, papers, "2024-01-16")
    assert shelved(workspace, topic, Shelf.ALL, "c++ 100%") == {papers[0]}


SUBJECT = paper(
    1, "Surveys of naïve C++ 奖励模型", authors=("Author Öne",), categories=("cs.CL", "math-ph")
)


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        *(
            (Rule(words=(word,)), True)
            for word in ("survey", "naive", "Reward model", "C++", "奖励")
        ),
        *((Rule(words=(word,)), False) for word in ("ward", "model reward", "C#")),
        *((Rule(authors=(name,)), True) for name in ("one", "Author One", "A. One")),
        *((Rule(authors=(name,)), False) for name in ("on", "Author Two", "B. One")),
        *((Rule(categories=(name,)), True) for name in ("cs", "cs.*", "CS.cl")),
        *((Rule(categories=(name,)), False) for name in ("cs.C", "math")),
    ],
)
def test_a_rule_excludes_or_includes(workspace, rule, holds):
    topic = add_topic(workspace.notebook, papers=[SUBJECT])
    assert bool(preview_rules(workspace, topic, Rule(), rule, Job()).hidden) == holds
    assert bool(preview_rules(workspace, topic, rule, Rule(), Job()).hidden) != holds


def test_rules_spare_saved_papers_and_incomplete_records(workspace, topic):
    bare, saved = paper(2), replace(SUBJECT, id="2401.00003", arxiv_id="2401.00003")
    arrive(workspace, topic, [SUBJECT, bare, saved], "2024-01-16")
    reading_list.save(workspace, topic, saved.id)
    set_rules(workspace, topic, Rule(categories=("stat",)), Rule())
    refresh(workspace, topic, Job())
    assert shelved(workspace, workspace.notebook.topics.get(topic.id), Shelf.ALL) == {bare, saved}


@pytest.mark.parametrize(("words", "categories"), [("++", ""), ("", "cs CL"), ("a" * 300, "")])
def test_a_rule_that_could_never_match_is_refused(words, categories):
    with pytest.raises(CkmError):
        make_rule([words], [], [categories])
