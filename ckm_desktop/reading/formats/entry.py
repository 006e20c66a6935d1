"""One entry of any file, and the paper that it describes."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper, paper_key
from ckm_desktop.domain.text import one_line
from ckm_desktop.reading.formats.dates import first_version_date, read_date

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
class Entry:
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


def to_paper(entry: Entry, today: date, day_first: bool | None) -> Paper | Skipped:
    if problem := length_problem(entry.title, entry.abstract):
        return Skipped(entry.place, problem)
    title, abstract = _clean(entry, entry.title), _clean(entry, entry.abstract)
    if not any(map(str.isalnum, title)):
        return Skipped(entry.place, NO_TITLE)
    mentions = (*entry.links, entry.doi, entry.venue)
    arxiv_id = next(filter(None, map(identifiers.arxiv_id, mentions)), None)
    doi_links = (link for link in entry.links if re.search(r"doi\.org/|^doi:", link, re.IGNORECASE))
    doi = identifiers.doi(printable(" ".join((entry.doi, *doi_links))))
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


def _clean(entry: Entry, text: str) -> str:
    """Without the formatting tags and entities that reference managers leave in."""
    text = _FORMATTING.sub("", _PARAGRAPHS.sub(" ", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return one_line(unicodedata.normalize("NFC", entry.decode(printable(text))))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def _name(author: str) -> str:
    """Given names first, from "Family, Given" or "Family, Given, Jr." too."""
    family, *rest = (part.strip() for part in author.split(","))
    name = " ".join(filter(None, (*rest[:1], family, *rest[1:])))
    return "" if name.casefold() in ("others", "et al", "et al.") else name
