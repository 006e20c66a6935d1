"""JSON Lines of arXiv records, plain or xz, read a line at a time."""

import codecs
import lzma
import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ckm_desktop.domain import identifiers
from ckm_desktop.domain.paper import Paper, paper_key
from ckm_desktop.reading.formats.dates import month_end, read_date
from ckm_desktop.reading.formats.entry import Skipped, WrongFileError, first_date, text_problem

LONGEST_LINE = 2**20
LARGEST_CORPUS = 4 * 2**30
MOST_EXPANSION = 100  # abstracts shrink to about a fifth
_ALWAYS_ALLOWED = 16 * 2**20
_MOST_BLANK_LINES = 100_000

_AUTHOR_BREAK = re.compile(r"\s*(?:[,;] and |[,;]| and )\s*")
_read_date = lru_cache(maxsize=4096)(read_date)


class _Line(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    title: str | None = None
    abstract: str | None = None
    authors: str | list[str] | None = None
    categories: str | list[str] | None = None
    published: str | None = None
    date_precision: Literal["day", "month", "year", "unknown"] | None = None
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
        raise WrongFileError("is nested too deeply to be a list of papers; choose another file")
    return "it is not a JSON object in UTF-8"


def _paper(line: _Line, place: str, today: date) -> Paper | Skipped:
    # The text stays as arXiv has it, LaTeX included, so that quotations match their source.
    title, abstract = (line.title or "").strip(), (line.abstract or "").strip()
    if problem := text_problem(title, abstract):
        return Skipped(place, problem)
    arxiv_id = identifiers.arxiv_id(line.id or "")
    doi = None if arxiv_id and not line.doi else identifiers.doi(line.doi or line.id or "")
    stated = _read_date(line.published or "")
    if stated and stated[1] == "day" and line.date_precision == "month":
        stated = month_end(stated[0].year, stated[0].month), "month"
    exact = stated and stated[1] != "year"
    published, precision = stated if stated and exact else first_date(stated, arxiv_id, today)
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
