"""CSL-JSON, as Zotero and Crossref write it."""

from collections.abc import Iterator
from typing import Any

from ckm_desktop.domain.text import shorten
from ckm_desktop.reading.formats.entry import Entry, Skipped, identifier_lines

_NAME_PARTS = ("given", "dropping-particle", "non-dropping-particle", "family", "suffix", "literal")
_SIGNS_OF_A_REFERENCE = {"id", "author", "issued", "abstract", "doi", "container-title"}


def read_csl(document: Any) -> Iterator[Entry | Skipped]:
    if isinstance(document, dict):
        document = document.get("items", document)
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        fields = {k.strip().lower(): v for k, v in item.items()} if isinstance(item, dict) else {}
        if fields.keys() & _SIGNS_OF_A_REFERENCE:
            yield _entry(number, fields)
        else:
            yield Skipped(f"entry {number}", "it is not a CSL-JSON reference")


def _entry(number: int, fields: dict[str, Any]) -> Entry:
    def field(*names: str) -> str:
        return next(filter(None, (_text(fields.get(name)) for name in names)), "")

    people = fields.get("author") or fields.get("authors") or fields.get("editor") or []
    return Entry(
        place=f"entry {number}" + (f" ({shorten(field('id'), 60)})" if field("id") else ""),
        title=field("title"),
        abstract=field("abstract"),
        authors=[_person(person) for person in (people if isinstance(people, list) else [people])],
        date=_date(fields.get("issued") or fields.get("published")),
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


def _date(issued: Any) -> str:
    if not isinstance(issued, dict):
        return _text(issued)
    match issued.get("date-parts"):
        case [[_, *_] as parts, *_] | ([str() | int(), *_] as parts):
            return "-".join(_text(part).removesuffix(".0") for part in parts)
    return _text(issued.get("raw") or issued.get("literal"))
