"""Calendar months, and the one that an arXiv id names."""

from calendar import monthrange
from datetime import date

from ckm_desktop.domain.span import Span


def month_of(day: date) -> Span:
    return Span(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))


def arxiv_month(arxiv_id: str) -> Span:
    """When the first version was numbered: 2305.18290 in May 2023, hep-th/9711200 in 1997."""
    digits = arxiv_id.rpartition("/")[2]
    year, month = int(digits[:2]), min(max(int(digits[2:4]), 1), 12)
    return month_of(date(year + (1900 if year > 90 and "/" in arxiv_id else 2000), month, 1))
