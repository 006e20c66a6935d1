"""JSON Lines of arXiv records, plain or xz, read a line at a time."""

import codecs
import lzma
import re
from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.paper import Paper, paper_key
from ckm_desktop.reading.formats.dates import first_version_date, month_end, read_date
from ckm_desktop.reading.formats.entry import (
    NO_TITLE,
    TOO_DEEP,
    Skipped,
    WrongFileError,
    length_problem,
)

LONGEST_LINE = 2**20
LARGEST_CORPUS = 4 * 2**30
MOST_EXPANSION = 100  # abstracts shrink to about a fifth
_ALWAYS_ALLOWED = 16 * 2**20
_MOST_BLANK_LINES = 100_000

_AUTHOR_BREAK = re.compile(r"\s*(?:[,;] and |[,;]| and )\s*")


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


def read_corpus(path: Path, today: date) -> Iterator[Paper | Skipped]:
    for number, line in _lines(path):
        place = f"line {number}"
        try:
            yield _paper(_Line.model_validate_json(line), place, today)
        except ValidationError as error:
            yield Skipped(place, _reason(error))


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
    arxiv_id = identifiers.arxiv_id(line.id or "")
    doi = None if arxiv_id and not line.doi else identifiers.doi(line.doi or line.id or "")
    published, precision = read_date(line.published or "") or (today, "unknown")
    if arxiv_id and precision in ("year", "unknown"):
        published, precision = first_version_date(line.published or "", arxiv_id)
    if precision == "day" and line.date_precision == "month":
        published, precision = month_end(published.year, published.month), "month"
    authors, categories = line.authors or (), line.categories or ()
    return Paper(
        id=paper_key(title, published, arxiv_id, doi),
        title=title,
        abstract=abstract,
        published=published,
        precision=precision,
        authors=tuple(
            filter(None, _AUTHOR_BREAK.split(authors) if isinstance(authors, str) else authors)
        ),
        categories=tuple(categories.split() if isinstance(categories, str) else categories),
        arxiv_id=arxiv_id,
        doi=doi,
        text_version=line.text_version,
    )
