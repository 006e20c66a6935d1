"""JSON: CSL-JSON, and records of papers as JSON Lines or as `ckm papers --json` prints them."""

import codecs
import lzma
import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ckm_desktop.core.dates import month_of
from ckm_desktop.core.paper import Paper, paper_key
from ckm_desktop.core.strings import shorten
from ckm_desktop.library.formats.entry import (
    NO_TITLE,
    TOO_DEEP,
    Dated,
    RawEntry,
    Skipped,
    WrongFileError,
    first_version_date,
    identifier_lines,
    length_problem,
    read_date,
)
from ckm_desktop.text import identity

LONGEST_LINE = 2**20
LARGEST_CORPUS = 4 * 2**30
MOST_EXPANSION = 100  # abstracts shrink to about a fifth
_ALWAYS_ALLOWED = 16 * 2**20
_MOST_BLANK_LINES = 100_000

_AUTHOR_BREAK = re.compile(r"[,;]|\sand\s")

_NAME_PARTS = ("given", "dropping-particle", "non-dropping-particle", "family", "suffix", "literal")
_SIGNS_OF_A_REFERENCE = {"id", "author", "issued", "abstract", "doi", "container-title"}


class _Line(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    title: str | None = None
    abstract: str | None = None
    authors: str | list[str] | None = None
    categories: str | list[str] | None = None
    published: str | None = None
    date_precision: str | None = None
    text_version: int | None = None
    doi: str | None = None
    venue: str | None = None
    withdrawn: bool | None = None
    sample: bool | None = None
    private: bool | None = None


def read_corpus(path: Path, today: date) -> Iterator[Paper | Skipped]:
    for number, line in _lines(path):
        yield _read(_Line.model_validate_json, line, f"line {number}", today)


def is_record_list(document: object) -> bool:
    """Told from CSL-JSON by a key that it lacks."""
    match document:
        case [{"date_precision": _} | {"categories": _, "published": _}, *_]:
            return True
    return False


def read_record_list(records: list[object], today: date) -> Iterator[Paper | Skipped]:
    for number, record in enumerate(records, 1):
        yield _read(_Line.model_validate, record, f"entry {number}", today)


def read_csl(document: Any) -> Iterator[RawEntry | Skipped]:
    if isinstance(document, dict):
        document = document.get("items", document)
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        fields = {k.strip().lower(): v for k, v in item.items()} if isinstance(item, dict) else {}
        if fields.keys() & _SIGNS_OF_A_REFERENCE:
            yield _entry(number, fields)
        else:
            yield Skipped(f"entry {number}", "it is not a CSL-JSON reference")


def _read(
    parse: Callable[[Any], _Line], record: object, place: str, today: date
) -> Paper | Skipped:
    try:
        return _paper(parse(record), place, today)
    except ValidationError as error:
        return Skipped(place, _reason(error))


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    room = min(max(path.stat().st_size * MOST_EXPANSION, _ALWAYS_ALLOWED), LARGEST_CORPUS)
    blanks = 0
    with lzma.open(path) if path.suffix.lower() == ".xz" else path.open("rb") as file:
        try:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), b""), 1):
                if len(line) == LONGEST_LINE:
                    raise WrongFileError(
                        f"has over 1 MB on line {number}; JSON Lines has one paper on each line"
                    )
                blanks += line.isspace()
                if (room := room - len(line)) < 0 or blanks > _MOST_BLANK_LINES:
                    raise WrongFileError(
                        "expands to far more than a list of papers would; unpack it and check it"
                    )
                if not line.isspace():
                    yield number, line.removeprefix(codecs.BOM_UTF8)
        except (lzma.LZMAError, EOFError) as error:
            raise WrongFileError("is damaged or is not an xz file; download it again") from error


def _reason(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["loc"]:
        return f"its “{problem['loc'][0]}” has the wrong kind of value"
    if "recursion limit" in problem["msg"]:
        raise WrongFileError(TOO_DEEP)
    return "it is not a JSON object in UTF-8"


def _paper(line: _Line, place: str, today: date) -> Paper | Skipped:
    # The text stays as arXiv has it, LaTeX included, so that quotations match their source.
    title, abstract = (line.title or "").strip(), (line.abstract or "").strip()
    if problem := length_problem(title, abstract) if title else NO_TITLE:
        return Skipped(place, problem)
    if line.sample:
        return Skipped(place, "it is the bundled sample's summary, not the paper")
    arxiv_id = identity.arxiv_id(line.id or "")
    doi = None if arxiv_id and not line.doi else identity.doi(line.doi or line.id or "")
    published, precision = _date(line, arxiv_id, today)
    authors, categories = line.authors or [], line.categories or ()
    if isinstance(authors, str):
        authors = list(map(str.strip, _AUTHOR_BREAK.split(authors)))
    return Paper(
        id=paper_key(title, published, arxiv_id, doi),
        title=title,
        abstract=abstract,
        published=published,
        precision=precision,
        authors=tuple(filter(None, authors)),
        categories=tuple(categories.split() if isinstance(categories, str) else categories),
        arxiv_id=arxiv_id,
        doi=doi,
        venue=line.venue or "",
        text_version=line.text_version,
        withdrawn=bool(line.withdrawn),
        private=bool(line.private),
    )


def _date(line: _Line, arxiv_id: str | None, today: date) -> Dated:
    text = line.published or ""
    day, precision = read_date(text) or (today, "unknown")
    if line.date_precision == "unknown":
        day, precision = today, "unknown"
    elif line.date_precision == "year" and precision != "unknown":
        day, precision = date(day.year, 12, 31), "year"
    elif line.date_precision == "month" and precision == "day":
        day, precision = month_of(day).end, "month"
    if arxiv_id and precision in ("year", "unknown"):
        return first_version_date(text, arxiv_id)
    return day, precision


def _entry(number: int, fields: dict[str, Any]) -> RawEntry:
    def field(*names: str) -> str:
        return next(filter(None, (_text(fields.get(name)) for name in names)), "")

    people = fields.get("author") or fields.get("authors") or fields.get("editor") or []
    return RawEntry(
        place=f"entry {number}" + (f" ({shorten(field('id'), 60)})" if field("id") else ""),
        title=field("title"),
        abstract=field("abstract"),
        authors=[_person(person) for person in (people if isinstance(people, list) else [people])],
        date=_issued(fields.get("issued") or fields.get("published")),
        doi=field("doi"),
        links=[
            *map(field, ("url", "number", "archive_location", "volume", "id")),
            *identifier_lines(field("note")),
        ],
        venue=field("container-title", "event-title", "venue"),
    )


def _text(value: Any) -> str:
    """Crossref wraps titles in a list, and any field may be a number."""
    if isinstance(value, list) and value:
        value = value[0]
    return str(value) if isinstance(value, str | int | float) else ""


def _person(person: Any) -> str:
    if isinstance(person, dict):
        return " ".join(_text(person.get(part)) for part in _NAME_PARTS)
    return _text(person)


def _issued(issued: Any) -> str:
    if not isinstance(issued, dict):
        return _text(issued)
    match issued.get("date-parts"):
        case [[_, *_] as parts, *_] | ([str() | int(), *_] as parts):
            return "-".join(_text(part).removesuffix(".0") for part in parts)
    return _text(issued.get("raw") or issued.get("literal"))
