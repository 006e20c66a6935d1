from collections import Counter
from datetime import date

import pytest

from ckm_desktop.core.dates import DAY
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.source import Source
from ckm_desktop.library import reading_list
from ckm_desktop.library.expansion import MONTHLY_PAPERS_PER_VOTE, fetch_similar
from ckm_desktop.library.fetching import fetch_matches
from tests.support.builders import add_topic
from tests.support.fields import papers_on

END = date(2024, 2, 29)
MATCHES, UNNAMED, CORALS = (
    papers_on("ensembles", 5),
    papers_on("unnamed", 6),
    papers_on("corals", 9),
)


def seed(workspace, topic, published="2023-12-01"):
    [example] = workspace.notebook.papers.add(papers_on("unnamed", 1, published, start=900))
    reading_list.add_seeds(workspace, topic, [example.id])


def gathered(workspace, topic, day=END):
    fetch_matches(workspace, topic, day, Job(), today=day)
    return set(workspace.notebook.papers.of_topic(topic.id))


@pytest.fixture
def topic(notebook, arxiv_server):
    arxiv_server.papers = MATCHES + UNNAMED + CORALS
    return add_topic(notebook, source=Source.ARXIV)


def test_a_vote_widens_the_next_fetch_even_on_the_same_day(workspace, topic):
    assert gathered(workspace, topic) == set(MATCHES)
    seed(workspace, topic)
    assert gathered(workspace, topic) == set(MATCHES + UNNAMED)


def test_a_library_topic_is_widened_without_off_topic_papers(workspace, notebook):
    notebook.papers.add(MATCHES + UNNAMED + CORALS)
    topic = add_topic(notebook)
    seed(workspace, topic)
    assert gathered(workspace, topic) == set(MATCHES + UNNAMED)


def test_a_later_seed_widens_no_earlier_step(workspace, topic):
    seed(workspace, topic, "2024-03-01")
    assert gathered(workspace, topic) == set(MATCHES)


@pytest.mark.parametrize("step", [1, 29])
def test_a_month_stays_within_its_share(workspace, topic, arxiv_server, step):
    days = [date(2024, 1, 1) + DAY * number for number in range(60)]
    arxiv_server.papers = [
        found for n, day in enumerate(days) for found in papers_on("unnamed", 3, day, start=3 * n)
    ]
    seed(workspace, topic)
    for day in days[1::step]:
        fetch_similar(workspace, topic, day, Job(), today=day)
    months = Counter(p.published.month for p in workspace.notebook.papers.of_topic(topic.id))
    assert months == {1: MONTHLY_PAPERS_PER_VOTE, 2: MONTHLY_PAPERS_PER_VOTE}


def test_the_search_is_small_and_its_failure_stops_nothing(workspace, topic, arxiv_server):
    gathered(workspace, topic)
    seed(workspace, topic)
    arxiv_server.faults.extend(["ok", "ok", "400"])
    assert gathered(workspace, topic) == set(MATCHES)
    sent = arxiv_server.requests[-1]["search_query"]
    assert "all:" not in sent
    assert len(sent.replace("abs:", "")) < 1500


def test_a_failed_search_is_made_again_and_a_finished_one_is_not(workspace, topic, arxiv_server):
    seed(workspace, topic)
    arxiv_server.faults.append("400")
    with pytest.raises(SourceError):
        fetch_similar(workspace, topic, END, Job(), today=END)
    for _ in range(2):
        fetch_similar(workspace, topic, END, Job(), today=END)
    assert set(workspace.notebook.papers.of_topic(topic.id)) >= set(UNNAMED)
    assert len(arxiv_server.requests) == 3
