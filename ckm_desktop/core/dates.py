"""Runs of days and calendar months."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from ckm_desktop.core.errors import CkmError

DAY = timedelta(days=1)
EARLIEST = date(1900, 1, 1)  # for “ever” in a query, since sources reject `date.min`


@dataclass(frozen=True, slots=True)
class Span:
    """Both ends are included."""

    start: date
    end: date

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def __str__(self) -> str:
        return str(self.end) if self.start == self.end else f"{self.start} to {self.end}"


def refuse_future(day: date, today: date) -> None:
    if day > today:
        raise CkmError(f"{day} is in the future; choose today or an earlier day.")


def month_of(day: date) -> Span:
    return Span(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def arxiv_month(arxiv_id: str) -> Span:
    """When the first version was numbered: 2305.18290 in May 2023, hep-th/9711200 in 1997."""
    digits = arxiv_id.rpartition("/")[2]
    year, month = int(digits[:2]), min(max(int(digits[2:4]), 1), 12)
    return month_of(date(year + (1900 if year > 90 and "/" in arxiv_id else 2000), month, 1))
