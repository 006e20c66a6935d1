"""What gathering needs from an online source."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, Protocol

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.text.query import Query

Order = Literal["newest", "relevant"]


@dataclass(frozen=True, slots=True)
class ResultPage:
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

    def top(self, query: Query, span: Span, order: Order, limit: int, job: Job) -> ResultPage:
        """The first matches, up to the limit or to what one request holds."""
        ...

    def scan(self, query: Query, span: Span, job: Job) -> Iterator[ResultPage]:
        """Every match once, oldest first, with one request for each page taken."""
        ...
