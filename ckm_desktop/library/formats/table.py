"""Zotero's CSV, also after a spreadsheet has saved it."""

import csv
import html
import io
import re
from collections.abc import Iterator
from itertools import islice

from ckm_desktop.library.formats.entry import (
    RawEntry,
    Skipped,
    WrongFileError,
    identifier_lines,
    with_year,
)

# Zotero's heading comes first; the others are Scopus's and those that people type.
_HEADINGS = {
    "title": ("title",),
    "abstract": ("abstractnote", "abstract"),
    "authors": ("author", "authors"),
    "editors": ("editor",),
    "date": ("date", "published"),
    "year": ("publicationyear", "year"),
    "doi": ("doi",),
    "url": ("url", "link"),
    "id": ("number", "arxivid", "id"),
    "extra": ("extra",),
    "venue": ("publicationtitle", "sourcetitle", "journal"),
}
_SIGNS_OF_PAPERS = {"abstract", "authors", "doi"}
_ROWS_ABOVE_HEADER = 20

csv.field_size_limit(2**24)  # Zotero puts all of an item's notes in one cell


def delimiter_of(opening: str) -> str | None:
    """The one that gives the text a header row with a paper's fields, if any does."""
    for delimiter in ",;\t|":
        if any(map(_columns, islice(_rows(opening, delimiter), _ROWS_ABOVE_HEADER))):
            return delimiter
    return None


def read_table(text: str, delimiter: str) -> Iterator[RawEntry | Skipped]:
    header: list[str] = []
    columns: dict[str, int] = {}
    try:
        for number, row in enumerate(_rows(text, delimiter), 1):
            if not columns:
                header, columns = row, _columns(row)
            elif any(map(str.strip, row[len(header) :])):
                yield Skipped(f"row {number}", "it has more cells than the header")
            elif len(row) < len(header) and "\n" in "".join(row[-1:]):
                yield Skipped(f"row {number}", "a quote in it is never closed")
            elif row != header and any(map(str.strip, row)):
                cells = {name: row[at] for name, at in columns.items() if at < len(row)}
                yield _entry(f"row {number}", dict.fromkeys(_HEADINGS, "") | cells)
    except csv.Error as error:
        raise WrongFileError("has a cell that never ends; look for a missing quote") from error


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _columns(row: list[str]) -> dict[str, int]:
    headings = [re.sub(r"[\W_]+", "", cell).casefold() for cell in row]
    columns = {
        name: headings.index(spelling)
        for name, spellings in _HEADINGS.items()
        for spelling in reversed(spellings)
        if spelling in headings
    }
    return columns if "title" in columns and columns.keys() & _SIGNS_OF_PAPERS else {}


def _entry(place: str, cells: dict[str, str]) -> RawEntry:
    return RawEntry(
        place=place,
        title=cells["title"],
        abstract=cells["abstract"],
        authors=html.unescape(cells["authors"] or cells["editors"]).split(";"),
        date=with_year(cells["date"], cells["year"]),
        doi=cells["doi"],
        links=[cells["url"], cells["id"], *identifier_lines(cells["extra"])],
        venue=cells["venue"],
    )
