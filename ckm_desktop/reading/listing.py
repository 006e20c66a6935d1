"""Keep a topic's coverage of an online source complete, in few requests.

A source dates a paper by its submission but shows it only once announced, which can be months
later. So each run lists the last days again, each week the last months, and for all earlier days
it compares the source's count of matches with its own.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta

from ckm_desktop.domain.coverage import Coverage
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Query
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.sources.catalogue import Catalogue

RECENT = timedelta(days=7)
# A count cannot see one paper arrive while a revised one stops matching; the sweep can.
SWEEP = timedelta(days=120)
SWEEP_EVERY = timedelta(days=7)
RELIST_AT_MOST = 400  # papers; a longer stretch whose count is off is halved first


@dataclass(slots=True)
class Listing:
    """Papers are kept before the coverage that counts them is saved, so a stop loses nothing."""

    catalogue: Catalogue
    query: Query
    coverage: Coverage
    today: date
    job: Job
    keep: Callable[[list[Paper]], object]
    save: Callable[[Coverage], object]

    def extend(self, through: date) -> None:
        if self.coverage.span.end < through:
            self._list_from(self.coverage.span.end + DAY, through)

    def revisit(self, through: date) -> None:
        """Extend the coverage, and find what has been announced late within it."""
        covered = self.coverage.span
        # A stopped sweep leaves the coverage ending where it stopped, so the next run finishes it.
        if sweeping := abs(self.today - self.coverage.swept) >= SWEEP_EVERY:
            self.coverage = replace(self.coverage, swept=self.today)
        start = max(covered.start, min(covered.end, through) - (SWEEP if sweeping else RECENT))
        self._list_from(start, through)
        if start > covered.start:
            settled = Span(covered.start, start - DAY)
            self._reconcile(settled, self._count(settled))

    def _list_from(self, start: date, through: date) -> None:
        """List to `through`, and on towards today as far as the last page reaches."""
        span = Span(start, max(through, self.today))
        stage = f"Fetching papers from {self.catalogue.name}"
        counts = Counter({day: n for day, n in self.coverage.counts.items() if day < start})
        listed, last_day = 0, start
        self.job.report(stage)
        for page in self.catalogue.scan(self.query, span, self.job):
            self.keep(page.papers)
            counts.update(page.days)
            last_day = max([last_day, *page.days])
            complete = last_day - DAY if page.remaining else span.end
            self._record(Span(self.coverage.span.start, complete), counts)
            if complete >= through:
                return
            listed += len(page.days)
            self.job.report(stage, listed, listed + page.remaining)

    def _reconcile(self, span: Span, total: int) -> None:
        """Find and list again the days on which the source's `total` departs from our counts."""
        if total == self.coverage.count(span):
            return
        if total <= RELIST_AT_MOST or span.days == 1:
            counts = Counter({day: n for day, n in self.coverage.counts.items() if day not in span})
            for page in self.catalogue.scan(self.query, span, self.job):
                self.keep(page.papers)
                counts.update(page.days)
            self._record(self.coverage.span, counts)
            return
        later = Span(span.start + span.days // 2 * DAY, span.end)
        later_total = self._count(later)
        self._reconcile(later, later_total)
        self._reconcile(Span(span.start, later.start - DAY), total - later_total)

    def _count(self, span: Span) -> int:
        return self.catalogue.top(self.query, span, "newest", 1, self.job).total

    def _record(self, span: Span, counts: Counter[date]) -> None:
        whole_days = {day: number for day, number in counts.items() if day in span}
        self.coverage = replace(self.coverage, span=span, counts=whole_days)
        self.save(self.coverage)
