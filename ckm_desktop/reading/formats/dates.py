"""Dates as bibliographies spell them."""

import calendar
import re
from datetime import date

from ckm_desktop.domain.paper import DatePrecision

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})[a-z]*")
_TIME = re.compile(r"[ t]\d{1,2}:\d\d.*")
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)$")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")


def month_end(year: int, month: int) -> date:
    return date(year, month, calendar.monthrange(year, month)[1])


def read_date(text: str) -> tuple[date, DatePrecision] | None:
    """As much of the date as is certain: 01/02/2024 gives only its year."""
    text = _COMPACT.sub(r"\1-\2-\3", _TIME.sub("", text.strip().lower()))
    if not (found := _YEAR.search(text)):
        return None
    year = int(found[0])
    before, after = text[: found.start()], _YEAR.split(text[found.end() :])[0]
    leading, trailing = ([int(n) for n in re.findall(r"\d{1,9}", part)] for part in (before, after))
    if name := _MONTH_NAME.search(f"{before} {after}"):
        parts = [_MONTHS.index(name[1]) + 1, *leading, *trailing]
    elif len(leading) == 2:
        # Dots put the day first everywhere; slashes and dashes depend on the country.
        certain = max(leading) > 12 or leading[0] == leading[1]
        parts = leading[::-1] if "." in before else sorted(leading) if certain else []
    else:
        parts = leading or trailing
    month, day = (*parts, 0, 0)[:2]
    if not 1 <= month <= 12:
        return date(year, 12, 31), "year"
    last = month_end(year, month)
    return (last.replace(day=day), "day") if 1 <= day <= last.day else (last, "month")
