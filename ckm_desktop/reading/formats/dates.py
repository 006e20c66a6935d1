"""Dates as bibliographies and spreadsheets spell them."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from ckm_desktop.domain.months import arxiv_month, month_of
from ckm_desktop.domain.paper import DatePrecision

Dated = tuple[date, DatePrecision]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})[a-z]*")
_TIME = re.compile(r"[ t]\d{1,2}:\d\d.*")
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)$")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
_YEAR_LAST = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2\d\d")
_SPREADSHEET_DAYS = re.compile(r"([1-5]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_HELD_BY_ARXIV = timedelta(days=7)  # a paper sent late in one month is numbered in the next


def with_year(text: str, year: str) -> str:
    """One date from a file's two fields, of which the first may be only "Mar 5" or "3/5/24"."""
    text, found = text.strip(), _YEAR.search(year)
    if not found or _readings(text):
        return text
    shortened = re.fullmatch(rf"(.+[-/.]){found[0][2:]}", _TIME.sub("", text))
    return f"{shortened[1]}{found[0]}" if shortened else f"{year} {text}"


def is_ambiguous(text: str) -> bool:
    return len(_readings(text)) > 1


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """How a file writes 01/02/2024, if its other dates, such as 25/02/2024, show it."""
    pairs = [(int(m[1]), int(m[3])) for text in texts if (m := _YEAR_LAST.match(text))]
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def read_date(text: str, day_first: bool | None = None) -> Dated | None:
    """As much of the date as is certain: with no known order, 01/02/2024 gives only its year."""
    readings = _readings(text)
    if len(readings) < 2:
        return readings[0] if readings else None
    if day_first is None:
        return date(readings[0][0].year, 12, 31), "year"
    return readings[0 if day_first else 1]


def first_version_date(text: str, arxiv_id: str) -> Dated:
    """Bibliographies often date a revision or a journal copy; an arXiv id tells the first month."""
    month = arxiv_month(arxiv_id)
    for day, precision in _readings(text):
        if precision == "day" and month.start - _HELD_BY_ARXIV <= day <= month.end:
            return day, precision
    return month.end, "month"


@lru_cache(maxsize=4096)
def _readings(text: str) -> tuple[Dated, ...]:
    """The dates that the text could mean; of two, the one with the day first leads."""
    text = _COMPACT.sub(r"\1-\2-\3", _TIME.sub("", text.strip().lower()[:100]))
    if days := _SPREADSHEET_DAYS.fullmatch(text):
        return ((_SPREADSHEET_EPOCH + timedelta(int(days[1])), "day"),)
    if not (found := _YEAR.search(text)):
        return ()
    year = int(found[0])
    before, after = text[: found.start()], _YEAR.split(text[found.end() :])[0]
    leading, trailing = ([int(n) for n in re.findall(r"\d+", part)] for part in (before, after))
    if name := _MONTH_NAME.search(f"{before} {after}"):
        return (_dated(year, _MONTHS.index(name[1]) + 1, *(leading + trailing)[:1]),)
    if len(leading) != 2:
        return (_dated(year, *(leading or trailing)[:2]),)
    first, second = leading
    # Dots put the day first everywhere; slashes and dashes depend on the country.
    if max(leading) > 12 or first == second:
        return (_dated(year, min(leading), max(leading)),)
    if "." in before:
        return (_dated(year, second, first),)
    return _dated(year, second, first), _dated(year, first, second)


def _dated(year: int, month: int = 0, day: int = 0) -> Dated:
    if not 1 <= month <= 12:
        return date(year, 12, 31), "year"
    last = month_of(date(year, month, 1)).end
    return (last.replace(day=day), "day") if 1 <= day <= last.day else (last, "month")
