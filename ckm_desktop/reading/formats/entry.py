"""One entry of any file, and the paper that it describes."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.paper import DatePrecision, Paper, paper_key
from ckm_desktop.domain.text import one_line
from ckm_desktop.reading.formats.dates import month_end, read_date

LONGEST_TITLE = 2_000
LONGEST_ABSTRACT = 50_000

_FORMATTING = re.compile(
    r"</?(?:i|b|em|strong|sub|sup|inf|scp?|span)(?: (?:class|style)=\"[^\"<>]*\")?>", re.IGNORECASE
)
_PARAGRAPHS = re.compile(r"</?(?:p|br ?/?|jats:[a-z-]+)>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_NO_ABSTRACT = re.compile(r"\[?(?:no abstract(?: available)?|n/?a)\.?\]?", re.IGNORECASE)
_ARXIV_AS_VENUE = re.compile(r"arxiv\b|corr$", re.IGNORECASE)
_CATEGORY = re.compile(r"[a-z]+(?:-[a-z]+)?(?:\.[A-Za-z-]+)?")
_HELD_BY_ARXIV = timedelta(days=7)  # a paper sent late in one month is numbered in the next


class WrongFileError(Exception):
    """The whole file is unusable. The message completes a sentence that starts with its name."""


@dataclass(slots=True)
class Skipped:
    place: str
    reason: str


@dataclass(slots=True, kw_only=True)
class Entry:
    """Fields as the file gives them, with its own markup already read."""

    place: str  # where the user finds it: "line 12"
    title: str
    abstract: str = ""
    authors: Sequence[str] = ()
    date: str = ""
    doi: str = ""
    links: Sequence[str] = ()  # fields that may hold this paper's arXiv id or DOI, surest first
    venue: str = ""
    categories: str = ""


def to_paper(entry: Entry, today: date) -> Paper | Skipped:
    title, abstract = _clean(entry.title), _clean(entry.abstract)
    if problem := text_problem(title, abstract):
        return Skipped(entry.place, problem)
    arxiv_id = next(filter(None, map(identifiers.arxiv_id, (*entry.links, entry.doi))), None)
    arxiv_id = arxiv_id or identifiers.arxiv_id(entry.venue)
    doi_links = (link for link in entry.links if re.search(r"doi\.org/|^doi:", link, re.IGNORECASE))
    doi = next(filter(None, map(identifiers.doi, (entry.doi, *doi_links))), None)
    published, precision = first_date(read_date(entry.date), arxiv_id, today)
    venue = _clean(entry.venue)
    return Paper(
        id=paper_key(title, published, arxiv_id, doi),
        title=title,
        abstract="" if _NO_ABSTRACT.fullmatch(abstract) else abstract,
        published=published,
        precision=precision,
        authors=tuple(name for author in entry.authors if (name := _name(author))),
        categories=tuple(filter(_CATEGORY.fullmatch, entry.categories.split())),
        arxiv_id=arxiv_id,
        doi=doi,
        venue="" if _ARXIV_AS_VENUE.match(venue) else venue,
    )


def text_problem(title: str, abstract: str) -> str | None:
    if not title:
        return "it has no title"
    if len(title) > LONGEST_TITLE:
        return f"its title is longer than {LONGEST_TITLE:,} characters"
    if len(abstract) > LONGEST_ABSTRACT:
        return f"its abstract is longer than {LONGEST_ABSTRACT:,} characters"
    return None


def first_date(
    stated: tuple[date, DatePrecision] | None, arxiv_id: str | None, today: date
) -> tuple[date, DatePrecision]:
    """Bibliographies often date a revision or a journal copy; an arXiv id tells the first month."""
    if not arxiv_id:
        return stated or (today, "unknown")
    digits = arxiv_id.rpartition("/")[2]
    year, month = int(digits[:2]), min(max(int(digits[2:4]), 1), 12)
    first = date(year + (1900 if year > 90 and "/" in arxiv_id else 2000), month, 1)
    last = month_end(first.year, month)
    if stated and stated[1] == "day" and first - _HELD_BY_ARXIV <= stated[0] <= last:
        return stated
    return last, "month"


def _clean(text: str) -> str:
    """Without the formatting tags and entities that reference managers leave in."""
    text = _FORMATTING.sub("", _PARAGRAPHS.sub(" ", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return one_line(unicodedata.normalize("NFC", text.replace("\0", "")))


def _name(author: str) -> str:
    """Given names first, from "Family, Given" or "Family, Given, Jr." too."""
    family, *rest = (part.strip() for part in _clean(author).split(","))
    name = " ".join(filter(None, (*rest[:1], family, *rest[1:])))
    return "" if name.casefold() in ("others", "et al", "et al.") else name
