"""arXiv's query API. The `arxiv` package writes the requests and reads the feeds.

Its public client has no timeout and hides the number of matches, so two of its private parts are
used, and `pyproject.toml` pins the version that has them.
"""

import html
import re
from collections.abc import Iterator, Sequence

import arxiv

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Query, for_arxiv
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.text import one_line, shorten
from ckm_desktop.sources.catalogue import Order, Page
from ckm_desktop.sources.web import Reply, Service

PAGE_SIZE = 1000
IDS_PER_REQUEST = 200
PAGING_LIMIT = 10_000

_SORTS = {"newest": arxiv.SortCriterion.SubmittedDate, "relevant": arxiv.SortCriterion.Relevance}
# One id that arXiv finds malformed fails a whole request. Serial numbers grew a digit in 2015.
_ISSUED_ID = re.compile(r"(0[7-9]|1[0-4])\d\d\.\d{4}|(1[5-9]|[2-9]\d)\d\d\.\d{5}|[a-z-]+/\d{7}")
_WITHDRAWAL = re.compile(
    r"(?:^\W*(?:(?:paper|article|manuscript|submission)\s+)?"
    r"|\b(?:this|the|our)\s+(?:paper|article|manuscript|submission|preprint|work|draft|version)"
    r"\s+(?:has\s+been|is|was)\s+(?:\w+\s+)?"
    r"|\b(?:we|I|authors?)\s+(?:\w+\s+){0,4})"
    r"(?:withdraw(?:n|ing)?|withdrew|retract(?:ed|ing)?)\b"
    r"(?!(?:\s+\w+){0,2}\s+from\s+(?!arxiv))",  # from a conference or a journal
    re.IGNORECASE,
)


class Arxiv:
    name = "arXiv"

    def __init__(self, service: Service) -> None:
        self._service = service
        self._client = arxiv.Client()
        self._client.query_url_format = service.url + "?{}"

    def top(self, query: Query, span: Span, order: Order, limit: int, job: Job) -> Page:
        search = arxiv.Search(_dated(query, span), sort_by=_SORTS[order])
        return self._page(search, job, size=min(limit, PAGE_SIZE))

    def scan(self, query: Query, span: Span, job: Job) -> Iterator[Page]:
        """Each request starts at the last day seen, which keeps clear of the paging limit."""
        offset, due = 0, False
        seen: set[str] = set()
        while offset + PAGE_SIZE <= PAGING_LIMIT:
            search = arxiv.Search(
                _dated(query, span),
                sort_by=arxiv.SortCriterion.SubmittedDate,
                sort_order=arxiv.SortOrder.Ascending,
            )
            page = self._page(search, job, size=PAGE_SIZE, offset=offset, due=due)
            fresh = [paper for paper in page.papers if paper.id not in seen]
            seen.update(paper.id for paper in fresh)
            yield Page(fresh, [paper.published for paper in fresh], page.remaining)
            if not page.remaining:
                return
            due = True
            if page.days[-1] > span.start:
                span, offset = Span(page.days[-1], span.end), 0
            else:
                offset += PAGE_SIZE
        raise SourceError(
            f"Over {PAGING_LIMIT:,} papers of {span.start} match, more than arXiv will list; "
            "narrow the query."
        )

    def by_ids(self, arxiv_ids: Sequence[str], job: Job) -> list[Paper]:
        """The latest version of each paper that arXiv knows, in any order."""
        wanted = [key for key in dict.fromkeys(arxiv_ids) if _ISSUED_ID.fullmatch(key)]
        found = []
        for start in range(0, len(wanted), IDS_PER_REQUEST):
            batch = wanted[start : start + IDS_PER_REQUEST]
            found += self._page(arxiv.Search(id_list=batch), job, size=len(batch)).papers
        return found

    def _page(
        self, search: arxiv.Search, job: Job, *, size: int, offset: int = 0, due: bool = False
    ) -> Page:
        """`due` says that an earlier page promised more, so that no total of zero is believed."""

        def parse(reply: Reply) -> Page:
            if reply.status == 400:
                raise SourceError(f"arXiv rejected the request ({_reason(reply)}); edit the query.")
            if reply.status != 200:
                raise self._service.failure(reply)
            # The package's parser recovers from anything, and so reads a cut feed as a short one.
            if not reply.body.rstrip().endswith(b"</feed>"):
                raise self._service.unreadable(reply)
            feed = arxiv._feed.parse(reply.body)
            left = max(feed.header.total_results - offset, 0)
            papers = [paper for result in feed.results if (paper := _paper(result))]
            if len(papers) < min(size, left) or (due and not papers):
                raise self._service.incomplete()
            return Page(papers, [paper.published for paper in papers], max(left - len(papers), 0))

        url = self._client._format_url(search, offset, size)
        return self._service.read(url, {"Accept": "application/atom+xml"}, job, parse)


def connect(service: Service, all_fields: bool) -> Arxiv:
    return Arxiv(service)


def _dated(query: Query, span: Span) -> str:
    return (
        f"{for_arxiv(query)} AND submittedDate:[{span.start:%Y%m%d}0000 TO {span.end:%Y%m%d}2359]"
    )


def _reason(reply: Reply) -> str:
    found = re.search(r"<summary>(.*?)</summary>", reply.body.decode(errors="replace"), re.DOTALL)
    return shorten(one_line(html.unescape(found[1])), 120) if found else "HTTP 400"


def _paper(result: arxiv.Result) -> Paper | None:
    if not (arxiv_id := identifiers.arxiv_id(result.entry_id)):
        return None
    version = re.search(r"v(\d+)$", result.entry_id)
    text_version = int(version[1]) if version else None
    abstract = one_line(result.summary)
    categories = [result.primary_category, *result.categories]
    return Paper(
        id=arxiv_id,
        title=one_line(result.title),
        abstract=abstract,
        published=result.published.date(),
        authors=tuple(one_line(author.name) for author in result.authors),
        categories=tuple(dict.fromkeys(filter(None, categories))),
        arxiv_id=arxiv_id,
        doi=identifiers.doi(result.doi or ""),
        venue=one_line(result.journal_ref or ""),
        text_version=text_version,
        withdrawn=text_version != 1 and says_withdrawn(result.comment or "", abstract),
    )


def says_withdrawn(comment: str, abstract: str) -> bool:
    """The feed has no flag: a withdrawal is a new version that says so."""
    return bool(
        _WITHDRAWAL.search(comment) or (len(abstract) < 300 and _WITHDRAWAL.match(abstract))
    )
