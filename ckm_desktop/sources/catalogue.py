"""What gathering needs from an online source."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Query
from ckm_desktop.domain.span import Span

Order = Literal["newest", "relevant"]


@dataclass(frozen=True, slots=True)
class Page:
    papers: list[Paper]
    days: list[date]  # under which the source lists each record; OpenAlex's may be a journal's
    remaining: int  # matches after this page

    @property
    def total(self) -> int:
        """Of a first page: all the matches."""
        return len(self.days) + self.remaining


class Catalogue(Protocol):
    """Each method gives a whole answer or raises `SourceError`."""

    name: str

    def top(self, query: Query, span: Span, order: Order, limit: int, job: Job) -> Page:
        """The first matches, up to the limit or to what one request holds."""
        ...

    def scan(self, query: Query, span: Span, job: Job) -> Iterator[Page]:
        """Every match once, oldest first, with one request for each page taken."""
        ...
