"""A run of days."""

from dataclasses import dataclass
from datetime import date, timedelta

from ckm_desktop.domain.errors import CkmError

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
