from datetime import date

import pytest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.sources import Sources, openalex
from ckm_desktop.text.query import parse_query
from tests.support.openalex_server import work
from tests.support.shared import SHARED, needs_shared

YEAR = Span(date(2024, 1, 1), date(2024, 12, 31))


def scanned(query="reward", **options):
    pages = Sources().openalex(**options).scan(parse_query(query), YEAR, Job())
    return [paper for page in pages for paper in page.papers]


def test_it_is_off_beside_another_arxiv(arxiv_server):
    with pytest.raises(SourceError, match="CKM_OPENALEX_URL"):
        scanned()


def test_only_arxiv_papers_come_unless_all_fields_are_chosen(openalex_server, monkeypatch):
    monkeypatch.setattr(openalex, "PAGE_SIZE", 1)
    openalex_server.works = [
        work("Rewards", "2024-03-05", arxiv_id="2403.00001", abstract="To be or not to be"),
        work("An article", "2024-04-05", doi="10.1234/ABC", is_retracted=True),
        work(None, "2024-05-05", doi="10.1234/untitled"),
    ]
    assert [paper.id for paper in scanned()] == ["2403.00001"]
    preprint, article = scanned(all_fields=True)
    assert (preprint.abstract, preprint.doi, preprint.venue) == ("To be or not to be", None, "")
    assert (article.id, article.venue, article.withdrawn) == ("doi:10.1234/abc", "Venue", True)


@pytest.mark.parametrize(
    ("listed", "arxiv_id", "doi", "published", "precision"),
    [
        ("2024-03-05", "2403.00001", None, "2024-03-05", "day"),
        ("2024-11-20", "2202.00001", "10.1234/a", "2022-02-28", "month"),
        ("2024-03-01", "2403.00001", "10.1234/a", "2024-03-31", "month"),
        ("2024-01-01", "2401.00001", None, "2024-01-31", "month"),
        ("2024-06-01", "hep-th/9711200", "10.1234/a", "1997-11-30", "month"),
    ],
)
def test_a_journals_date_is_not_the_first_versions(
    openalex_server, listed, arxiv_id, doi, published, precision
):
    openalex_server.works = [work("A paper", listed, arxiv_id=arxiv_id, doi=doi)]
    [found] = scanned()
    assert (str(found.published), found.precision) == (published, precision)


def test_a_spent_allowance_is_not_retried_and_the_key_stays_out_of_addresses(
    openalex_server, monkeypatch
):
    monkeypatch.setenv("OPENALEX_API_KEY", "planted")
    openalex_server.replies.append((429, b"", {"X-RateLimit-Remaining": 0}))
    with pytest.raises(SourceError, match="allowance for today is spent"):
        scanned()
    [request] = openalex_server.requests
    assert request.pop("headers")["Authorization"] == "Bearer planted"
    assert "planted" not in str(request)


def test_cut_and_short_answers_are_retried(openalex_server):
    openalex_server.works = [work("A preprint", "2024-03-05", arxiv_id="2403.00001")]
    short = b'{"meta": {"count": 1}, "results": []}'
    openalex_server.replies.extend([(200, short[:20], {}), (200, short, {})])
    assert len(scanned()) == 1


@pytest.fixture
def tool_papers(openalex_server):
    """Numbered by date. `"tool learning" OR ti:tool` finds them by its two searches in turn."""
    texts = [
        ("Agents", "We study tool learning."),
        ("Tools for agents", "Agents call programs."),
        ("Tool learning", "A survey."),
        ("Proofs", "Our main tool is a lemma."),
        ("A tool for planning", "Plans improve."),
        ("Planning", "Tool learning helps."),
        ("Glaciers", "They melt."),
    ]
    openalex_server.works = [
        work(title, f"2024-03-0{number}", arxiv_id=f"2403.0000{number}", abstract=abstract)
        for number, (title, abstract) in enumerate(texts, 1)
    ]


def numbers(papers):
    return [paper.published.day for paper in papers]


@pytest.mark.parametrize("page_size", [1, 2, 100])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("tool", [1, 2, 3, 4, 5, 6]),
        ("ti:tool", [2, 3, 5]),
        ("ti:tool AND agents", [2]),
        ("ti:tool ANDNOT survey", [2, 5]),
        ('"tool learning" OR ti:tool', [1, 2, 3, 5, 6]),
        ('("tool learning" OR ti:tool) AND planning', [5, 6]),
        ('("tool learning" OR ti:tool) ANDNOT agents', [3, 5, 6]),
    ],
)
def test_a_scan_gives_each_match_once_and_oldest_first(
    tool_papers, monkeypatch, page_size, query, expected
):
    monkeypatch.setattr(openalex, "PAGE_SIZE", page_size)
    assert numbers(scanned(query)) == expected


@pytest.mark.parametrize(("order", "expected"), [("newest", [6, 5, 3]), ("relevant", [1, 2, 3])])
def test_the_top_of_two_searches_draws_on_both(tool_papers, openalex_server, order, expected):
    page = (
        Sources().openalex().top(parse_query('"tool learning" OR ti:tool'), YEAR, order, 3, Job())
    )
    assert (numbers(page.papers), page.total) == (expected, 5)
    assert len(openalex_server.requests) == 2


def test_a_query_without_words_is_refused(openalex_server):
    with pytest.raises(SourceError, match="add words"):
        scanned("cat:cs.CL")


@needs_shared
def test_recorded_works_are_read(openalex_server):
    body = (SHARED / "services" / "openalex" / "works_search_2026.json").read_bytes()
    openalex_server.replies.append((200, body, {}))
    page = Sources().openalex().top(parse_query("attention"), YEAR, "relevant", 3, Job())
    assert page.total == 4013744
    assert page.papers[0].doi == "10.1016/j.neucom.2021.03.091"
    assert all(paper.authors and paper.venue for paper in page.papers)
