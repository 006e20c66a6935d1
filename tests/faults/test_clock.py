from datetime import date, timedelta

import pytest

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.topic import Source
from ckm_desktop.routine.run import run_topic
from tests.faults.workloads import PAPERS, PLAN, QUERY, UNTIL
from tests.support.builders import add_topic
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
    run(MARCH)
    assert run(UNTIL)[-1].span.end == UNTIL

    assert_sound(notebook.folder)
    found = tables(notebook.folder)
    assert all(row["considered"] is not None for row in found["topic_papers"])
    assert all(row["span"]["end"] <= str(UNTIL) for row in found["windows"])
    assert all(row["generated"] <= str(UNTIL) for row in found["hypotheses"])
    other = add_topic(notebook, "all of it", query=QUERY, plan=PLAN, source=Source.ARXIV)
    run_topic(workspace, other, Job())
    assert notebook.papers.of_topic(1) == notebook.papers.of_topic(other.id)
