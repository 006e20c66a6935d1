"""arXiv: its query API, and the body of a paper's first version.

The `arxiv` package's public client has no timeout and hides the number of matches. So two of its
private parts are used here, and `pyproject.toml` pins the version that has them.
"""

import html
import re
from collections.abc import Iterator, Sequence
from urllib.parse import urljoin

import arxiv
import lxml.etree
import lxml.html

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError, SourceError
from ckm_desktop.core.job import Compute, Job
from ckm_desktop.core.paper import FullText, Paper, Section, body_of
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.sources.catalogue import Order, ResultPage
from ckm_desktop.sources.web import HttpResponse, OversizeError, Service
from ckm_desktop.text import identity
from ckm_desktop.text.query import Query, for_arxiv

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
_ABSENT = (404, 410, 500)  # arXiv answers 500 for a PDF that it could not make
_ASIDES = {"ltx_abstract", "ltx_appendix", "ltx_authors", "ltx_note", "ltx_tag_section"}


class Arxiv:
    name = "arXiv"

    def __init__(self, service: Service) -> None:
        self._service = service
        self._client = arxiv.Client()
        self._client.query_url_format = service.url + "?{}"

    def top(self, query: Query, span: Span, order: Order, limit: int, job: Job) -> ResultPage:
        search = arxiv.Search(_dated(query, span), sort_by=_SORTS[order])
        return self._page(search, job, size=min(limit, PAGE_SIZE))

    def scan(self, query: Query, span: Span, job: Job) -> Iterator[ResultPage]:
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
            yield ResultPage(fresh, [paper.published for paper in fresh], page.remaining)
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
    ) -> ResultPage:
        """`due` says that an earlier page promised more, so that no total of zero is believed."""

        def parse(reply: HttpResponse) -> ResultPage:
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
            return ResultPage(
                papers, [paper.published for paper in papers], max(left - len(papers), 0)
            )

        url = self._client._format_url(search, offset, size)
        return self._service.read(url, {"Accept": "application/atom+xml"}, job, parse)


class ArxivFullText:
    def __init__(self, service: Service) -> None:
        self._service = service

    def fetch(self, arxiv_id: str, compute: Compute, job: Job) -> FullText:
        """Empty if arXiv has none. The abstract will serve, so a failure is not retried."""
        page = self._download(f"/html/{arxiv_id}v1", "text/html", job)
        if page and (body := compute.run(job, html_body, page)):
            return body
        pdf = self._download(f"/pdf/{arxiv_id}v1", "application/pdf", job)
        if pdf and not pdf.startswith(b"%PDF"):
            raise self._service.incomplete()
        return compute.run(job, pdf_body, pdf) if pdf else ()

    def _download(self, path: str, kind: str, job: Job) -> bytes:
        try:
            reply = self._service.get(urljoin(self._service.url, path), {"Accept": kind}, job)
        except OversizeError:
            return b""
        if reply.status != 200 and reply.status not in _ABSENT:
            raise self._service.failure(reply)
        return reply.body.strip() if reply.status == 200 else b""


def connect(service: Service, all_fields: bool) -> Arxiv:
    return Arxiv(service)


def _dated(query: Query, span: Span) -> str:
    return (
        f"{for_arxiv(query)} AND submittedDate:[{span.start:%Y%m%d}0000 TO {span.end:%Y%m%d}2359]"
    )


def _reason(reply: HttpResponse) -> str:
    found = re.search(r"<summary>(.*?)</summary>", reply.body.decode(errors="replace"), re.DOTALL)
    return shorten(one_line(html.unescape(found[1])), 120) if found else "HTTP 400"


def _paper(result: arxiv.Result) -> Paper | None:
    if not (arxiv_id := identity.arxiv_id(result.entry_id)):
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
        doi=identity.doi(result.doi or ""),
        venue=one_line(result.journal_ref or ""),
        text_version=text_version,
        withdrawn=text_version != 1 and says_withdrawn(result.comment or "", abstract),
    )


def says_withdrawn(comment: str, abstract: str) -> bool:
    """The feed has no flag: a withdrawal is a new version that says so."""
    return bool(
        _WITHDRAWAL.search(comment) or (len(abstract) < 300 and _WITHDRAWAL.match(abstract))
    )


def pdf_body(content: bytes) -> FullText:
    from ckm_desktop.sources.pdf import read_pdf

    try:
        return read_pdf(content, "").body
    except CkmError:
        return ()


def html_body(content: bytes) -> FullText:
    """The running text of a LaTeXML page, with each formula as its LaTeX."""
    page = lxml.etree.fromstring(content, lxml.html.HTMLParser(encoding="utf-8"))
    if page is None or (article := page.find(".//article")) is None:
        return ()
    for formula in list(article.iter("math")):
        latex, tail = formula.get("alttext", ""), formula.tail
        formula.clear()
        formula.text, formula.tail = f"${latex}$", tail
    for element in article.iter("span", "div", "section"):
        if _ASIDES.intersection(element.get("class", "").split()):
            element.tag = "aside"
    lxml.etree.strip_elements(article, "aside", "figure", "table", with_tail=False)
    sections: list[tuple[str, list[str]]] = [("", [])]
    for element in article.iter("h2", "p"):
        text = one_line("".join(map(str, element.itertext())))
        if element.tag == "h2":
            sections.append((text, []))
        elif text:
            sections[-1][1].append(text)
    return body_of([Section(heading, "\n".join(lines)) for heading, lines in sections])
