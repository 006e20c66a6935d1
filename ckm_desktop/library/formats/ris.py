"""RIS, as Zotero, EndNote, Scopus and PubMed write it."""

import re
from collections.abc import Iterator
from typing import Any

import rispy

from ckm_desktop.library.formats.entry import RawEntry, identifier_lines, with_year

_TAG = re.compile(r"\s*([A-Z][A-Z0-9])\s+[-–](?:\s|$)")
_REPEATED = [*rispy.LIST_TYPE_TAGS, "AB", "N2"]


def read_ris(text: str) -> Iterator[RawEntry]:
    """rispy is given one record at a time, since it silently drops one that lacks TY or ER."""
    for number, lines in _records(text):
        record = "\n".join(["TY  - GEN", *lines, "ER  - "])
        yield _entry(f"line {number}", rispy.loads(record, list_tags=_REPEATED)[0])


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    start, lines = 0, list[str]()
    for number, line in enumerate([*text.split("\n"), "ER  -"], 1):
        tag = _TAG.match(line)
        if start and tag and tag[1] in ("TY", "ER"):
            yield start, lines
            start, lines = 0, []
        if tag and tag[1] != "ER":
            start = start or number
            lines.append(f"{tag[1]}  - {line[tag.end() :]}")
        elif start and line.strip():
            lines.append(line)


def _entry(place: str, record: dict[str, Any]) -> RawEntry:
    def field(*names: str) -> str:
        value = next(filter(None, map(record.get, names)), "")
        return value if isinstance(value, str) else "\n".join(value)

    year = field("year", "publication_year")
    return RawEntry(
        place=place,
        title=field("title", "primary_title", "short_title"),
        abstract=field("abstract", "notes_abstract"),
        authors=field("authors", "first_authors").split("\n"),
        date=with_year(field("date"), year) or year,
        doi=field("doi"),
        links=[
            *record.get("urls", ()),
            *map(field, ("note", "accession_number", "volume", "number", "file_attachments1")),
            *identifier_lines(field("notes")),
        ],
        venue=field("journal_name", "alternate_title3", "secondary_title", "alternate_title2"),
    )
