from datetime import date, timedelta

import pytest

from ckm_desktop.app.update import run_topic
from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import USER_AUTHOR, Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Window
from ckm_desktop.core.source import Source
from ckm_desktop.hypotheses import cards
from ckm_desktop.hypotheses.own import add_own
from ckm_desktop.hypotheses.shortlist import open_alerts
from tests.faults.workloads import PAPERS, PLAN, QUERY, UNTIL
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.contents import assert_sound, tables

MARCH = date(2024, 3, 31)


@pytest.fixture
def run(workspace, notebook, arxiv_server):
    """Call it with the real day, and how far the computer's clock is from it."""
    topic = add_topic(notebook, "human feedback", query=QUERY, plan=PLAN, source=Source.ARXIV)
    arxiv_server.papers = PAPERS

    def run(day, days_off=0):
        arxiv_server.today, workspace.today = day, lambda: day + timedelta(days_off)
        return run_topic(workspace, topic, Job())

    return run


def results(notebook):
    found = tables(notebook.folder)
    return {name: found[name] for name in ("windows", "claims", "evidence", "hypotheses")}


def assert_frozen(before, after):
    for table in ("windows", "hypotheses"):
        assert before[table]
        assert all(row in after[table] for row in before[table])


@pytest.mark.parametrize("days_off", [-1, -60, -3650])
def test_a_clock_set_back_changes_nothing(notebook, run, days_off):
    run(MARCH)
    before = results(notebook)
    assert run(MARCH, days_off) == []
    assert results(notebook) == before
    assert run(UNTIL)[-1].span.end == UNTIL


@pytest.mark.parametrize("days_off", [1, 400])
def test_a_clock_that_was_ahead_makes_the_topic_miss_no_paper(workspace, notebook, run, days_off):
    run(date(2024, 1, 31))
    run(date(2024, 2, 29), days_off)
    add_hypothesis(notebook, notebook.topics.get(1), generated=workspace.today())
    before = results(notebook)
    run(MARCH)
    assert run(UNTIL)[-1].span.end == UNTIL

    assert_sound(notebook.folder)
    found = tables(notebook.folder)
    assert all(row["considered"] is not None for row in found["topic_papers"])
    assert_frozen(before, found)
    assert open_alerts(workspace) == []
    other = add_topic(notebook, "all of it", query=QUERY, plan=PLAN, source=Source.ARXIV)
    run_topic(workspace, other, Job())
    assert notebook.papers.of_topic(1) == notebook.papers.of_topic(other.id)


def journal_paper(number, published):
    like = PAPERS[number % len(PAPERS)]
    title = f"{like.title} with reward feedback, part {number}"
    return paper(number, title, like.abstract, published, id=f"doi:10.1/{number}", arxiv_id=None)


@pytest.fixture
def run_library(workspace, notebook):
    """Call it with the day that the clock shows. The papers end in March; none is on arXiv."""
    topic = add_topic(notebook, "human feedback", query=QUERY, plan=PLAN)
    notebook.papers.add([journal_paper(n, MARCH - timedelta(10 + 5 * n)) for n in range(24)])

    def run_library(day):
        workspace.today = lambda: day
        return run_topic(workspace, topic, Job())

    return run_library


@pytest.mark.parametrize("days_off", [-5, -60, -3650])
def test_a_clock_set_back_rewrites_no_date_in_a_library(workspace, notebook, run_library, days_off):
    run_library(MARCH)
    echo = Card(statement=notebook.papers.get("doi:10.1/0").abstract)
    add_hypothesis(notebook, notebook.topics.get(1), echo, generated=MARCH, author=USER_AUTHOR)
    before = results(notebook)
    assert run_library(MARCH + timedelta(days_off)) == []
    run_library(UNTIL)
    assert results(notebook) == before
    assert open_alerts(workspace) == []


@pytest.mark.parametrize("days_off", [-15, -60, -3650])
def test_a_clock_set_back_dates_no_hypothesis(workspace, notebook, run_library, days_off):
    run_library(MARCH)
    topic, echo = notebook.topics.get(1), {"statement": notebook.papers.get("doi:10.1/0").abstract}
    before = results(notebook)
    workspace.today = lambda: MARCH + timedelta(days_off)
    with pytest.raises(CkmError, match="has a paper of 2024-03-21; correct the date"):
        add_own(workspace, topic, echo, Job())
    assert results(notebook) == before

    workspace.today = lambda: MARCH
    assert add_own(workspace, topic, echo, Job()).generated == MARCH
    run_library(UNTIL)
    assert open_alerts(workspace) == []


def test_neither_a_clock_that_was_ahead_nor_a_postdated_paper_blocks_a_hypothesis(
    workspace, notebook, run_library
):
    run_library(date(2031, 1, 1))
    [postdated] = notebook.papers.add([journal_paper(24, "2024-12-01")])
    notebook.topics.attach(1, [postdated.id], MARCH)
    workspace.today = lambda: MARCH
    added = add_own(workspace, notebook.topics.get(1), {"statement": "Ensembles help."}, Job())
    assert added.generated == MARCH


def test_a_clock_set_back_dates_no_window_before_papers_already_read(notebook, run_library):
    run_library(MARCH)
    notebook.papers.add([journal_paper(n, "2024-01-10") for n in range(24, 30)])
    assert run_library(date(2024, 1, 31)) == []
    assert run_library(UNTIL)[0].candidates == 6


def test_a_topic_goes_on_beside_the_dates_that_a_clock_ahead_has_frozen(notebook, run_library):
    run_library(MARCH)
    notebook.papers.add([journal_paper(24, "2024-04-02")])
    assert run_library(date(2031, 1, 1))[-1].span.end == date(2031, 1, 1)
    before = results(notebook)

    notebook.papers.add([journal_paper(n, "2024-06-10") for n in range(25, 31)])
    [window] = run_library(UNTIL)

    assert (window.span, window.candidates) == (Span(date(2024, 4, 3), UNTIL), 6)
    assert_frozen(before, results(notebook))


def test_a_window_left_unfinished_while_the_clock_was_ahead_is_resumed(notebook, run_library):
    run_library(MARCH)
    [late] = notebook.papers.add([journal_paper(24, "2024-04-02")])
    notebook.topics.attach(1, [late.id], date(2031, 1, 1))
    stopped = Window(2, Span(date(2024, 4, 1), date(2031, 1, 1)), 1, 1)
    notebook.windows.open(1, stopped, [late.id], {late.id: []})
    assert [window.span for window in run_library(UNTIL)] == [Span(date(2024, 4, 1), UNTIL)]


def test_a_card_dated_by_a_clock_ahead_is_not_proposed_again(notebook, run_library, monkeypatch):
    run_library(MARCH)
    ahead = add_hypothesis(notebook, notebook.topics.get(1), generated=date(2031, 1, 1), window=1)
    notebook.papers.add([journal_paper(n, "2024-06-10") for n in range(25, 31)])
    avoided = []
    monkeypatch.setattr(cards, "without_repeats", lambda _, seen, *__: avoided.extend(seen) or [])
    run_library(UNTIL)
    assert ahead.card in avoided
