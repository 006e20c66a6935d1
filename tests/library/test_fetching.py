import random
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.core.dates import DAY
from ckm_desktop.core.errors import CancelledError, SourceError
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import CyclePlan, Fetch, FetchOutcome, TopicKind
from ckm_desktop.library import fetching
from ckm_desktop.library.fetching import fetch_earlier, fetch_matches
from ckm_desktop.library.reading_list import add_seeds
from ckm_desktop.sources import arxiv_api
from tests.support.arxiv_server import FAULTS
from tests.support.builders import add_hypothesis, add_topic, paper
from tests.support.openalex_server import work

START = date(2024, 1, 1)


def day(number):
    return START + DAY * number


def daily_papers(first, last):
    return [paper(1000 + number, published=day(number)) for number in range(first, last)]


def gathered(workspace, topic):
    return {found.id for found in workspace.notebook.papers.of_topic(topic.id)}


def ids(papers):
    return {item.id for item in papers}


def run(workspace, topic, number):
    fetch_matches(workspace, topic, day(number), Job(), today=day(number))


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, source=Source.ARXIV)


def test_months_of_runs_with_faults_and_absences_miss_nothing(workspace, topic, arxiv_server):
    chance = random.Random(1)
    arxiv_server.papers = daily_papers(0, 150)
    for item in arxiv_server.papers:
        arxiv_server.announced[item.id] = item.published + DAY * chance.choice([1, 2, 4, 30, 130])
    runs = [*range(0, 20, 2), *range(50, 130, 8), *range(140, 150)]
    for number in runs:
        arxiv_server.today = day(number)
        if number in (10, 66, 143):
            arxiv_server.faults.extend(["ok"] * (number % 2) + ["503"] * 4)
            with pytest.raises(SourceError):
                run(workspace, topic, number)
            continue
        arxiv_server.faults.append(chance.choice(FAULTS))
        run(workspace, topic, number)
        announced = {key for key, when in arxiv_server.announced.items() if when <= day(number)}
        assert gathered(workspace, topic) == announced


def test_an_ordinary_day_lists_one_week_and_counts_the_rest(workspace, topic, arxiv_server):
    arxiv_server.papers = daily_papers(0, 200)
    run(workspace, topic, 198)
    arxiv_server.requests.clear()
    arxiv_server.served = 0
    run(workspace, topic, 199)
    assert (len(arxiv_server.requests), arxiv_server.served) == (2, 9 + 1)
    assert workspace.notebook.coverage.last_fetch(topic.id) == Fetch(
        day(199), FetchOutcome.COMPLETE
    )


def test_a_late_paper_in_a_busy_topic_is_found_by_halving(
    workspace, topic, arxiv_server, monkeypatch
):
    monkeypatch.setattr(fetching, "RELIST_AT_MOST", 15)
    arxiv_server.papers = daily_papers(0, 200)
    run(workspace, topic, 199)
    arxiv_server.papers.append(paper(1, published=day(20)))
    arxiv_server.served = 0
    run(workspace, topic, 200)
    assert paper(1).id in gathered(workspace, topic)
    assert arxiv_server.served < 30


def test_the_weekly_sweep_finds_a_late_paper_that_the_count_hides(workspace, topic, arxiv_server):
    arxiv_server.papers = daily_papers(0, 110)
    run(workspace, topic, 110)
    arxiv_server.papers[10] = paper(1, published=day(10))
    for number in range(111, 118):
        run(workspace, topic, number)
    assert paper(1).id in gathered(workspace, topic)


def test_six_windows_cost_one_request(workspace, topic, arxiv_server):
    arxiv_server.papers = daily_papers(0, 400)
    job = Job()
    for window in range(1, 7):
        fetch_matches(workspace, topic, day(60 * window), job, today=day(360))
    assert len(arxiv_server.requests) == 1
    assert gathered(workspace, topic) == ids(daily_papers(0, 361))


def test_a_first_window_does_not_wait_for_later_pages(workspace, topic, arxiv_server, monkeypatch):
    monkeypatch.setattr(arxiv_api, "PAGE_SIZE", 25)
    arxiv_server.papers = daily_papers(0, 100)
    job = Job()
    fetch_matches(workspace, topic, day(30), job, today=day(99))
    assert len(arxiv_server.requests) == 2
    assert workspace.notebook.coverage.last_fetch(topic.id) is None
    fetch_matches(workspace, topic, day(99), job, today=day(99))
    assert gathered(workspace, topic) == ids(arxiv_server.papers)


def test_a_partial_fetch_is_a_failure_and_resumes(workspace, topic, arxiv_server, monkeypatch):
    monkeypatch.setattr(arxiv_api, "PAGE_SIZE", 25)
    arxiv_server.papers = daily_papers(0, 60)
    arxiv_server.faults.extend(["ok", "ok", *["empty"] * 4])
    with pytest.raises(SourceError):
        run(workspace, topic, 60)
    last = workspace.notebook.coverage.last_fetch(topic.id)
    assert (last.outcome, "incomplete" in last.problem) == (FetchOutcome.FAILED, True)
    arxiv_server.served = 0
    run(workspace, topic, 60)
    assert gathered(workspace, topic) == ids(arxiv_server.papers)
    assert arxiv_server.served < 25


def test_a_cancelled_fetch_records_no_outcome(workspace, topic, arxiv_server):
    job = Job(lambda _: job.cancel())
    with pytest.raises(CancelledError):
        fetch_matches(workspace, topic, day(9), job, today=day(9))
    assert workspace.notebook.coverage.last_fetch(topic.id) is None


def test_an_edited_query_is_fetched_from_the_start(workspace, topic, arxiv_server):
    arxiv_server.papers = [paper(1), paper(2, "Preferences", "We study preferences.")]
    run(workspace, topic, 300)
    run(workspace, replace(topic, query="preferences"), 300)
    assert gathered(workspace, topic) == ids(arxiv_server.papers)


@pytest.mark.parametrize("source", [Source.ARXIV, Source.LIBRARY])
def test_a_history_holds_the_newest_and_the_most_relevant(workspace, arxiv_server, source):
    passing = [paper(n, f"Aside {n}", published=day(-n)) for n in range(1, 10)]
    central = paper(20, "Reward models", published=day(-300))
    arxiv_server.papers = [*passing, central, paper(21, published=START)]
    if source is Source.LIBRARY:
        workspace.notebook.papers.add(arxiv_server.papers)
    topic = add_topic(workspace.notebook, source=source, plan=CyclePlan(initial_papers=1))
    for _ in range(2):
        fetch_earlier(workspace, topic, Job())
    assert ids([*passing[:3], central]) <= gathered(workspace, topic) < ids([*passing, central])
    assert len(arxiv_server.requests) == (2 if source is Source.ARXIV else 0)


def test_a_sparse_history_looks_years_back_in_one_request(workspace, topic, arxiv_server):
    arxiv_server.papers = [paper(1, published="2009-05-01")]
    fetch_earlier(workspace, topic, Job())
    assert (gathered(workspace, topic), len(arxiv_server.requests)) == ({paper(1).id}, 1)


def test_a_library_topic_takes_later_imports_whatever_their_date(workspace, arxiv_server):
    topic = add_topic(workspace.notebook)
    fetch_earlier(workspace, topic, Job())
    run(workspace, topic, 300)
    later = [paper(1, published="2015-01-01"), paper(2, published=day(5))]
    workspace.notebook.papers.add(
        [*later, paper(3, "Other", "Else."), paper(4, published=day(302))]
    )
    run(workspace, topic, 301)
    assert gathered(workspace, topic) == ids(later)
    assert not arxiv_server.requests


@pytest.mark.parametrize("source", [Source.ARXIV, Source.LIBRARY])
def test_a_backtest_takes_first_versions_only(workspace, arxiv_server, source):
    first = [paper(1), paper(2, published="2023-05-01")]
    revised = [paper(3, text_version=2), paper(4, published="2023-05-01", text_version=2)]
    arxiv_server.papers = [*first, *revised]
    workspace.notebook.papers.add(arxiv_server.papers)
    topic = add_topic(workspace.notebook, source=source, kind=TopicKind.BACKTEST)
    fetch_earlier(workspace, topic, Job())
    run(workspace, topic, 60)
    assert gathered(workspace, topic) == ids(first)


def test_seeds_bring_papers_that_the_query_misses(workspace, topic, arxiv_server):
    text = "Direct preference optimisation aligns a policy."
    workspace.notebook.papers.add([paper(1, "Preference optimisation", text, "2023-05-01")])
    add_seeds(workspace, topic, [paper(1).id])
    arxiv_server.papers = [paper(2, "Robust preference optimisation", text), paper(3)]
    run(workspace, topic, 30)
    assert gathered(workspace, topic) >= ids(arxiv_server.papers)


def test_the_sample_gathers_nothing(workspace, arxiv_server):
    workspace.notebook.papers.add([paper(1)])
    topic = add_topic(workspace.notebook, kind=TopicKind.SAMPLE)
    fetch_earlier(workspace, topic, Job())
    run(workspace, topic, 60)
    assert (gathered(workspace, topic), arxiv_server.requests) == (set(), [])


def test_openalex_stands_in_without_completing_the_coverage(
    workspace, topic, arxiv_server, openalex_server
):
    arxiv_server.papers = [paper(1), paper(2, published=day(70)), paper(3)]
    openalex_server.works = [
        work(paper(1).title, "2024-01-20", arxiv_id=paper(1).id, doi="10.1234/a"),
        work("Reward models again", day(70), arxiv_id="2403.00002"),
        work("Matches in its body alone", "2024-01-20", arxiv_id="2401.00009", abstract="Else."),
    ]
    arxiv_server.faults.extend(["429"] * 4)
    job = Job()
    fetch_matches(workspace, topic, day(59), job, today=day(90))
    fetch_matches(workspace, topic, day(90), job, today=day(90))
    assert gathered(workspace, topic) == {paper(1).id, "2403.00002"}
    assert workspace.notebook.coverage.last_fetch(topic.id).outcome is FetchOutcome.STAND_BY
    assert (len(arxiv_server.requests), len(job.progress.notices)) == (4, 1)
    run(workspace, topic, 91)
    assert gathered(workspace, topic) == {*ids(arxiv_server.papers), "2403.00002"}
    assert workspace.notebook.papers.get(paper(1).id).published == paper(1).published


def test_offline_the_failure_is_arxivs(workspace, topic, offline):
    with pytest.raises(SourceError, match="arXiv cannot be reached"):
        fetch_earlier(workspace, topic, Job())
    assert workspace.notebook.coverage.last_fetch(topic.id).outcome is FetchOutcome.FAILED


def test_an_openalex_topic_finds_late_works_and_skips_journal_copies(workspace, openalex_server):
    topic = add_topic(workspace.notebook, source=Source.OPENALEX, all_fields=True)
    openalex_server.works = [work("An old one", day(9), arxiv_id="2101.00001", doi="10.1234/old")]
    run(workspace, topic, 200)
    openalex_server.works.append(work("Indexed late", day(3), doi="10.1234/late"))
    run(workspace, topic, 201)
    assert gathered(workspace, topic) == {"doi:10.1234/late"}


def test_a_cited_paper_is_checked_for_withdrawal_now_and_then(workspace, topic, arxiv_server):
    arxiv_server.papers = [paper(1), paper(2), paper(3)]
    run(workspace, topic, 200)
    add_hypothesis(
        workspace.notebook, topic, Card(statement="S", sources=(paper(1).id, paper(2).id))
    )
    arxiv_server.papers[0] = paper(1, abstract="Reward models, no more.", text_version=2)
    arxiv_server.comments[paper(1).id] = "This paper has been withdrawn by the authors"
    for number in (220, 240, 241):
        run(workspace, topic, number)
    checks = [request["id_list"] for request in arxiv_server.requests if "id_list" in request]
    assert checks == ["2401.00001,2401.00002"]
    assert workspace.notebook.papers.many(["2401.00001", "2401.00002"]) == [
        paper(1, withdrawn=True),
        paper(2),
    ]
