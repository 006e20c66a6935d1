from dataclasses import replace
from datetime import date, timedelta

import pytest

from ckm_desktop.app.update import run_topic
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Shelf
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import CyclePlan, Rule
from ckm_desktop.cycle.estimate import estimate_cycle
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.library.rules import set_rules
from ckm_desktop.library.topics import edit_topic
from tests.cycle.conftest import APRIL
from tests.support.arxiv_server import ArxivServer
from tests.support.builders import add_topic
from tests.support.fields import papers_on
from tests.support.model_server import Fault
from tests.support.scripted_engine import scripted_engine

MAY = date(2024, 5, 1)
PLAN = CyclePlan(initial_papers=6, window_papers=10)


def spread(field, start=0):
    """A paper every third day from December to April, which is more than PLAN reads."""
    days = (date(2023, 12, 1) + timedelta(3 * n) for n in range(50))
    return [papers_on(field, 1, str(day), start + n)[0] for n, day in enumerate(days)]


def read_in(notebook, topic, windows):
    return {key for w in windows for key in notebook.windows.selection(topic.id, w.number)}


def assert_covers(estimate, job):
    """It allows for real abstracts and answers, several times as long as these scripted ones."""
    assert job.progress.tokens < estimate.tokens < 6 * job.progress.tokens


def corrected(workspace, topic):
    edit_topic(workspace, topic, replace(topic, query='all:"reward models"'))
    return workspace.notebook.topics.get(topic.id)


def test_a_days_only_paper_is_not_read_if_it_strays_from_the_topic(workspace, notebook):
    query = 'all:"reward models" OR ti:reward'
    topic = add_topic(notebook, papers=papers_on("ensembles", 10), query=query)
    run_cycle(workspace, topic, date(2024, 2, 29), Job())
    [coral] = papers_on("corals", 1, published="2024-03-01")
    notebook.papers.add([stray := replace(coral, title="Coral reefs, a diver's reward")])

    assert run_cycle(workspace, topic, date(2024, 3, 1), Job()) == []
    assert stray in notebook.papers.of_topic(topic.id)


@pytest.mark.parametrize("source", [Source.LIBRARY, Source.ARXIV])
def test_a_corrected_query_reads_what_a_new_topic_would(
    workspace, notebook, server, monkeypatch, source
):
    wanted, papers = spread("ensembles"), spread("ensembles") + spread("corals")
    with ArxivServer(papers) as arxiv:
        arxiv.use(monkeypatch)
        notebook.papers.add(papers if source is Source.LIBRARY else [])
        topic = add_topic(notebook, query='all:"coral reefs"', plan=PLAN, source=source)
        run_cycle(workspace, topic, APRIL, Job())
        topic, job = corrected(workspace, topic), Job()
        expected = estimate_cycle(workspace, topic, MAY)

        [window] = run_cycle(workspace, topic, MAY, job)

    assert (window.span.start, window.span.end, window.papers) == (MAY, MAY, 6 + 10 + 10)
    assert read_in(notebook, topic, [window]) <= {paper.id for paper in wanted}
    assert window.proposed
    assert_covers(expected, job)


def test_correcting_a_query_drops_the_selection_that_a_failed_run_left(workspace, notebook, server):
    notebook.papers.add((wanted := spread("ensembles")) + spread("corals"))
    topic = add_topic(notebook, query='all:"coral reefs"', plan=PLAN)
    server.answer = lambda _: Fault.wrong_key()
    with pytest.raises(ModelError):
        run_cycle(workspace, topic, APRIL, Job())
    server.answer = scripted_engine

    windows = run_cycle(workspace, corrected(workspace, topic), APRIL, Job())

    assert [window.papers for window in windows] == [6, 10, 10]
    assert read_in(notebook, topic, windows) <= {paper.id for paper in wanted}


def test_imported_papers_are_read_by_their_span_and_none_early(workspace, notebook, server):
    topic = add_topic(notebook, papers=papers_on("annotators", 1), plan=PLAN)
    run_cycle(workspace, topic, APRIL, Job())
    later = papers_on("ensembles", 3, "2024-05-02", start=100)
    notebook.papers.add(spread("ensembles") + later)
    expected, job = estimate_cycle(workspace, topic, MAY), Job()

    [window] = run_cycle(workspace, topic, MAY, job)

    assert window.papers in (25, 26)  # the paper read before may hold one of the places
    assert read_in(notebook, topic, [window]).isdisjoint(paper.id for paper in later)
    assert_covers(expected, job)


@pytest.mark.parametrize(("count", "published"), [(1, "2024-01-05"), (30, "2024-04-29")])
def test_a_straggler_and_the_usual_lag_do_not_lift_a_days_cap(
    workspace, notebook, count, published
):
    topic = add_topic(notebook, papers=spread("ensembles"), plan=PLAN)
    run_cycle(workspace, topic, APRIL, Job())
    notebook.papers.add(papers_on("ensembles", count, published, start=100))

    windows = run_cycle(workspace, topic, MAY, Job())

    assert sum(window.papers for window in windows) == 1


def test_a_cycle_and_the_list_agree_on_what_is_close_enough(workspace, notebook):
    """After a run of strays, the latest papers alone no longer show what the topic is about."""
    strays = [
        replace(paper, title=f"A reward for divers ({paper.id})")
        for paper in papers_on("corals", 70, "2024-02-20")
        + papers_on("corals", 2, "2024-03-01", 70)
    ]
    query = 'all:"reward models" OR ti:reward'
    topic = add_topic(notebook, papers=papers_on("ensembles", 10), query=query)
    notebook.papers.add(strays + papers_on("ensembles", 1, "2024-03-01", start=10))
    run_topic(workspace, topic, Job(), date(2024, 2, 29))

    windows = run_topic(workspace, topic, Job(), date(2024, 3, 1))

    listed = notebook.reading.shelf(topic.id, Shelf.ALL)
    loose = {item.paper.id for item in listed if item.reason == "Only loosely related"}
    assert loose == {paper.id for paper in strays}
    assert read_in(notebook, topic, windows) == {"2401.01010"}


def test_papers_that_a_rule_hid_are_read_once_it_is_lifted(workspace, notebook):
    hidden = papers_on("annotators", 4, categories=("cs.CV",))
    topic = add_topic(notebook, papers=papers_on("ensembles", 6) + hidden)
    set_rules(workspace, topic, Rule(), Rule(categories=("cs.CV",)))
    run_topic(workspace, topic := notebook.topics.get(topic.id), Job(), APRIL)

    set_rules(workspace, topic, Rule(), Rule())

    windows = run_cycle(workspace, notebook.topics.get(topic.id), MAY, Job())
    assert read_in(notebook, topic, windows) == {paper.id for paper in hidden}


def test_a_paper_is_read_once_an_import_gives_it_its_abstract(workspace, notebook):
    whole, *others = papers_on("ensembles", 6)
    topic = add_topic(notebook, papers=[replace(whole, abstract=""), *others])
    run_cycle(workspace, topic, APRIL, Job())

    notebook.papers.add([whole])

    assert read_in(notebook, topic, run_cycle(workspace, topic, MAY, Job())) == {whole.id}
