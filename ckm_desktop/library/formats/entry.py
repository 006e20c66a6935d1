"""One entry of any file, its date however that is spelt, and the paper that it describes."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache

from ckm_desktop.core.dates import arxiv_month, month_of
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import DatePrecision, Paper, paper_key
from ckm_desktop.core.strings import one_line
from ckm_desktop.text import identity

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

LONGEST_TITLE = 2_000
LONGEST_ABSTRACT = 50_000
NO_TITLE = "it has no title"
TOO_DEEP = "is nested too deeply to be a list of papers; choose another file"

_FORMATTING = re.compile(
    r"</?(?:i|b|em|strong|sub|sup|inf|scp?|span)(?: (?:class|style)=\"[^\"<>]*\")?>", re.IGNORECASE
)
_PARAGRAPHS = re.compile(r"</?(?:p|br ?/?|jats:[a-z-]+)>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_NO_ABSTRACT = re.compile(r"\[?(?:no abstract(?: available)?|n/?a)\.?\]?", re.IGNORECASE)
_ARXIV_AS_VENUE = re.compile(r"arxiv\b|corr$", re.IGNORECASE)
_CATEGORY = re.compile(r"[a-z]+(?:-[a-z]+)?(?:\.[A-Za-z-]+)?")
_IDENTIFIER_LINE = re.compile(
    r"^ *(?:_?eprint: *|(?=arxiv|doi:))(.+)", re.IGNORECASE | re.MULTILINE
)
# With the colour code that may follow an escape.
_UNPRINTABLE = re.compile("[\0-\b\x0e-\x1b\x7f\ud800-\udfff\ufeff](?:(?<=\x1b)\\[[0-9;]*m)?")


class WrongFileError(Exception):
    """The whole file is unusable. The message completes a sentence that starts with its name."""


@dataclass(slots=True)
class Skipped:
    place: str
    reason: str


@dataclass(slots=True, kw_only=True)
class RawEntry:
    """Fields as the file gives them."""

    place: str  # where the user finds it: "line 12"
    title: str
    abstract: str = ""
    authors: Sequence[str] = ()
    date: str = ""
    doi: str = ""
    links: Sequence[str] = ()  # fields that may hold this paper's arXiv id or DOI, surest first
    venue: str = ""
    categories: str = ""
    decode: Callable[[str], str] = readable  # reads the format's LaTeX


def to_paper(entry: RawEntry, today: date, day_first: bool | None) -> Paper | Skipped:
    if problem := length_problem(entry.title, entry.abstract):
        return Skipped(entry.place, problem)
    title, abstract = _clean(entry, entry.title), _clean(entry, entry.abstract)
    if not any(map(str.isalnum, title)):
        return Skipped(entry.place, NO_TITLE)
    mentions = (*entry.links, entry.doi, entry.venue)
    arxiv_id = next(filter(None, map(identity.arxiv_id, mentions)), None)
    doi_links = (link for link in entry.links if re.search(r"doi\.org/|^doi:", link, re.IGNORECASE))
    doi = identity.doi(printable(" ".join((entry.doi, *doi_links))))
    if arxiv_id:
        published, precision = first_version_date(entry.date, arxiv_id)
    else:
        published, precision = read_date(entry.date, day_first) or (today, "unknown")
    venue = _clean(entry, entry.venue[:LONGEST_TITLE])
    names = (_name(_clean(entry, author[:LONGEST_TITLE])) for author in entry.authors)
    return Paper(
        id=paper_key(title, published, arxiv_id, doi),
        title=title,
        abstract="" if _NO_ABSTRACT.fullmatch(abstract) else abstract,
        published=published,
        precision=precision,
        authors=tuple(filter(None, names)),
        categories=tuple(filter(_CATEGORY.fullmatch, entry.categories.split())),
        arxiv_id=arxiv_id,
        doi=doi,
        venue="" if _ARXIV_AS_VENUE.match(venue) else venue,
    )


def length_problem(title: str, abstract: str) -> str | None:
    if len(title) > LONGEST_TITLE:
        return f"its title is longer than {LONGEST_TITLE:,} characters"
    if len(abstract) > LONGEST_ABSTRACT:
        return f"its abstract is longer than {LONGEST_ABSTRACT:,} characters"
    return None


def identifier_lines(note: str) -> list[str]:
    """A note may cite other papers; only a line that starts with an identifier is the entry's."""
    return _IDENTIFIER_LINE.findall(note)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def _clean(entry: RawEntry, text: str) -> str:
    """Without the formatting tags and entities that reference managers leave in."""
    text = _FORMATTING.sub("", _PARAGRAPHS.sub(" ", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return one_line(unicodedata.normalize("NFC", entry.decode(printable(text))))


def _name(author: str) -> str:
    """Given names first, from "Family, Given" or "Family, Given, Jr." too."""
    family, *rest = (part.strip() for part in author.split(","))
    name = " ".join(filter(None, (*rest[:1], family, *rest[1:])))
    return "" if name.casefold() in ("others", "et al", "et al.") else name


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
