"""OpenAlex's works."""

import heapq
import os
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice, zip_longest
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from ckm_desktop.core.dates import Span, arxiv_month
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import DatePrecision, Paper, paper_key
from ckm_desktop.core.strings import one_line
from ckm_desktop.sources.catalogue import Order, ResultPage
from ckm_desktop.sources.web import HttpResponse, Service
from ckm_desktop.text import identity
from ckm_desktop.text.query import Group, Query, for_openalex, joined, outright, terms, title_needs

PAGE_SIZE = 100
DOIS_PER_REQUEST = 50
LONGEST_SEARCH = 1500  # characters

_SORTS = {"newest": "publication_date:desc", "relevant": "relevance_score:desc"}


class _Named(BaseModel):
    display_name: str | None = None


class _Authorship(BaseModel):
    author: _Named


class _Location(BaseModel):
    landing_page_url: str | None = None
    source: _Named | None = None


class _Work(BaseModel):
    doi: str | None = None
    title: str | None = None
    publication_date: date | None = None
    authorships: list[_Authorship] = []
    primary_location: _Location | None = None
    locations: list[_Location] = []
    abstract_inverted_index: dict[str, list[int]] | None = None
    is_retracted: bool | None = None


class _Meta(BaseModel):
    count: int
    next_cursor: str | None = None


class _Works(BaseModel):
    meta: _Meta
    results: list[_Work]


class OpenAlex:
    name = "OpenAlex"

    def __init__(self, service: Service, key: str, all_fields: bool) -> None:
        self._service = service
        self._headers = {"Accept": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        self._all_fields = all_fields

    def top(self, query: Query, span: Span, order: Order, limit: int, job: Job) -> ResultPage:
        # One page is too short to hold both a topic's own matches and the papers like them.
        limit = limit if order == "relevant" else min(limit, PAGE_SIZE)
        total, lists = self._lists(query, span, _SORTS[order], min(limit, PAGE_SIZE), job)
        if order == "newest":
            works: Iterator[_Work] = heapq.merge(*lists, key=_day, reverse=True)
        else:
            works = (work for rank in zip_longest(*lists) for work in rank if work)
        return _page(list(islice(works, limit)), total)

    def scan(self, query: Query, span: Span, job: Job) -> Iterator[ResultPage]:
        left, lists = self._lists(query, span, "publication_date", PAGE_SIZE, job)
        works = heapq.merge(*lists, key=_day)
        while True:
            batch = list(islice(works, PAGE_SIZE))
            yield (page := _page(batch, left))
            if not (left := page.remaining):
                return
            if not batch:
                raise self._service.incomplete()

    def _lists(
        self, query: Query, span: Span, sort: str, size: int, job: Job
    ) -> tuple[int, list[Iterator[_Work]]]:
        """The number of matches, and the works of each search, whose later pages come on demand."""

        def listed(parameters: dict[str, str], works: _Works) -> Iterator[_Work]:
            seen = 0
            while True:
                yield from works.results
                if (seen := seen + len(works.results)) >= works.meta.count:
                    return
                if not (cursor := works.meta.next_cursor):
                    raise self._service.incomplete()
                works = self._works({**parameters, "cursor": cursor}, job, size=size, seen=seen)

        searches = [
            {**self._search(part, span), "sort": sort, "cursor": "*"} for part in _parts(query)
        ]
        firsts = [self._works(parameters, job, size=size) for parameters in searches]
        return sum(works.meta.count for works in firsts), list(map(listed, searches, firsts))

    def by_dois(self, dois: Sequence[str], job: Job) -> list[Paper]:
        """The papers that OpenAlex knows, from any field, in any order."""
        wanted = [doi for doi in dict.fromkeys(dois) if not {"|", ","} & set(doi)]  # its separators
        found = []
        for start in range(0, len(wanted), DOIS_PER_REQUEST):
            batch = "|".join(wanted[start : start + DOIS_PER_REQUEST])
            works = self._works({"filter": f"doi:{batch}"}, job, size=PAGE_SIZE)
            found += _page(works.results, works.meta.count).papers
        return found

    def _search(self, query: Query, span: Span) -> dict[str, str]:
        if not (words := for_openalex(query)):
            raise SourceError(
                "OpenAlex cannot search by author or arXiv category; add words to the query."
            )
        if len(words) > LONGEST_SEARCH:
            raise SourceError(
                f"OpenAlex takes a query of at most {LONGEST_SEARCH:,} characters; shorten it."
            )
        filters = [f"from_publication_date:{span.start}", f"to_publication_date:{span.end}"]
        if not self._all_fields:
            filters.append("indexed_in:arxiv")
        if titled := title_needs(query):
            filters.append(f"title.search:{for_openalex(titled)}")
        # A plain `search` would cover the full text too.
        return {"search.title_and_abstract": words, "filter": ",".join(filters)}

    def _works(self, parameters: dict[str, str], job: Job, *, size: int, seen: int = 0) -> _Works:
        def parse(reply: HttpResponse) -> _Works:
            if reply.status != 200:
                raise self._failure(reply)
            try:
                works = _Works.model_validate_json(reply.body)
            except ValidationError:
                raise self._service.unreadable(reply) from None
            if len(works.results) < min(size, works.meta.count - seen):
                raise self._service.incomplete()
            return works

        fields = {**parameters, "per_page": size, "select": ",".join(_Work.model_fields)}
        url = f"{self._service.url.rstrip('/')}/works?{urlencode(fields)}"
        return self._service.read(url, self._headers, job, parse)

    def _failure(self, reply: HttpResponse) -> SourceError:
        if reply.status == 429 and reply.headers.get("X-RateLimit-Remaining") == "0":
            return SourceError(
                "OpenAlex's allowance for today is spent; wait until midnight UTC, "
                "or put a free key in OPENALEX_API_KEY."
            )
        if reply.status in (401, 403):
            return SourceError("OpenAlex wants a valid key; put a free one in OPENALEX_API_KEY.")
        if reply.status in (400, 414):
            return SourceError("OpenAlex rejected the query; shorten or simplify it.")
        return self._service.failure(reply)


def connect(service: Service, all_fields: bool) -> OpenAlex:
    return OpenAlex(service, os.environ.get("OPENALEX_API_KEY", "").strip(), all_fields)


def _parts(query: Query) -> list[Query]:
    """Searches that share no match. A title filter can only narrow, so `a OR ti:b` takes two."""
    plain = outright(query)
    titled = [term for term in terms(query) if term.field == "ti"]
    if not titled or any(term.field != "all" for term in terms(plain)):
        return [query]
    return [plain, Group("NOT", (Group("AND", (query, joined("OR", titled))), plain))]


def _day(work: _Work) -> date:
    return work.publication_date or date.min


def _page(works: list[_Work], left: int) -> ResultPage:
    """`left` counts these works and all after them."""
    return ResultPage(
        papers=[paper for work in works if (paper := _paper(work))],
        days=[work.publication_date for work in works if work.publication_date],
        remaining=max(left - len(works), 0),
    )


def _paper(work: _Work) -> Paper | None:
    if not (title := one_line(work.title or "")) or not work.publication_date:
        return None
    primary = work.primary_location or _Location()
    addresses = [work.doi, *(place.landing_page_url for place in (primary, *work.locations))]
    arxiv_id = next(filter(None, (identity.arxiv_id(url or "") for url in addresses)), None)
    doi = identity.doi(work.doi or "")
    preprint = bool(identity.arxiv_id(primary.landing_page_url or ""))
    published, precision = _first_version_date(work.publication_date, arxiv_id, preprint)
    index = work.abstract_inverted_index or {}
    words = sorted((place, word) for word, places in index.items() for place in places)
    names = (authorship.author.display_name for authorship in work.authorships)
    return Paper(
        id=paper_key(title, published, arxiv_id, doi),
        title=title,
        abstract=one_line(" ".join(word for _, word in words)),
        published=published,
        precision=precision,
        authors=tuple(one_line(name) for name in names if name),
        arxiv_id=arxiv_id,
        doi=doi,
        venue="" if preprint or not primary.source else one_line(primary.source.display_name or ""),
        withdrawn=bool(work.is_retracted),
    )


def _first_version_date(
    listed: date, arxiv_id: str | None, preprint: bool
) -> tuple[date, DatePrecision]:
    """OpenAlex may give a journal's date, years late, or 1 January when it knows only the year.

    An arXiv id tells the month.
    """
    if not arxiv_id:
        return listed, "day"
    month = arxiv_month(arxiv_id)
    if preprint and listed in month and listed != date(listed.year, 1, 1):
        return listed, "day"
    return month.end, "month"
