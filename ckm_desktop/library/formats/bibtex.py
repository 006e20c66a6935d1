"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator

from bibtexparser import model
from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names

from ckm_desktop.core.latex import from_latex, readable
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.library.formats.entry import (
    LONGEST_ABSTRACT,
    TOO_DEEP,
    RawEntry,
    Skipped,
    WrongFileError,
    identifier_lines,
    with_year,
)

_OVER_NESTED = re.compile(r"\{(?:[^{}]*+\{){49}")
_VALUE_MARK = re.compile(r'\\.|[{}"#%]')
_TROUBLESOME_COMMENT = re.compile(r"(?:^|[,}\"])[ \t]*%[^\n,=]*+[,=]", re.MULTILINE)
_STRUCTURE = re.compile(r'\\.|[{}"%]|^[ \t]*@\w+\s*(?=\{)', re.MULTILINE)
_LINKS = ("eprint", "arxivid", "arxiv", "url", "ee", "volume", "number", "eid", "howpublished")
_VENUES = ("journal", "journaltitle", "booktitle", "school", "institution")
_INHERITED = ("year", "month", "date", "booktitle")
_NOT_PAPERS = ("set", "xdata")

# Each failed block is reported to the user instead.
logging.getLogger("bibtexparser").addHandler(logging.NullHandler())


def read_bibtex(text: str) -> Iterator[RawEntry | Skipped]:
    if _OVER_NESTED.search(text):
        raise WrongFileError(TOO_DEEP)
    strings: dict[str, str] = {}
    entries: list[tuple[str, dict[str, str]]] = []
    by_key = {}
    for block in parse_string(_without_comments(text), parse_stack=[]).blocks:
        place = f"line {(block.start_line or 0) + 1}"
        # A repeated key or field troubles LaTeX, but the paper is still all there.
        while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        if isinstance(block, model.String):
            strings[block.key.lower()] = _value(block.value, strings)
        elif isinstance(block, model.Entry) and block.entry_type.lower() not in _NOT_PAPERS:
            fields = {_name(f.key): _value(f.value, strings) for f in reversed(block.fields)}
            entries.append((f"{place} ({shorten(block.key, 60)})", fields))
            by_key[block.key.lower()] = fields
        elif isinstance(block, model.ParsingFailedBlock):
            opening = shorten(one_line((block.raw or "")[:200].partition(",")[0]), 60)
            yield Skipped(f"{place} ({opening})", "a brace, quote or comma is missing or misplaced")
    for place, fields in entries:
        parent = by_key.get(fields.get("crossref", "").lower(), {})
        yield _entry(place, {name: parent[name] for name in _INHERITED if name in parent} | fields)


def _without_comments(text: str) -> str:
    """The parser takes a comma or an `=` in a comment between fields for syntax."""
    if not _TROUBLESOME_COMMENT.search(text):
        return text
    kept, start, position, depth, quoted = [], 0, 0, 0, False
    while mark := _STRUCTURE.search(text, position):
        position = mark.end()
        if mark[0].lstrip().startswith("@"):
            depth, quoted = 0, False  # a faulty entry must not put the next one out of step
        elif mark[0] == "%" and depth <= 1 and not quoted:
            end = text.find("\n", position)
            position = len(text) if end < 0 else end
            if depth:
                kept.append(text[start : mark.start()])
                start = position
        else:
            depth = max(0, depth + (mark[0] == "{") - (mark[0] == "}"))
            quoted ^= mark[0] == '"' and depth == 1
    return "".join((*kept, text[start:]))


def _name(key: str) -> str:
    """The parser takes a comment on the lines before a field for part of its name."""
    return key.rpartition("\n")[2].strip().lower()


def _value(source: str, strings: dict[str, str]) -> str:
    """A field's text: its parts between each `#`, unwrapped or looked up among the strings."""
    parts, start, depth, quoted = [], 0, 0, False
    for mark in _VALUE_MARK.finditer(source) if "#" in source or "%" in source else ():
        depth += (mark[0] == "{") - (mark[0] == "}")
        quoted ^= mark[0] == '"' and depth == 0
        if depth or quoted:
            continue
        if mark[0] == "%":  # a comment after the last field
            source = source[: mark.start()]
            break
        if mark[0] == "#":
            parts.append(source[start : mark.start()])
            start = mark.end()
    value = ""
    for part in map(str.strip, (*parts, source[start:])):
        value += part[1:-1] if part.startswith(("{", '"')) else strings.get(part.lower(), part)
        if parts and len(value) > LONGEST_ABSTRACT:  # strings made of strings can double forever
            raise WrongFileError("has a string that expands beyond any field; choose another file")
    return value


def _entry(place: str, fields: dict[str, str]) -> RawEntry:
    def field(*names: str) -> str:
        return next(filter(None, map(fields.get, names)), "")

    def verbatim(text: str) -> str:
        return re.sub(r"\\url|[\\{}]", "", text)

    names = split_multiple_persons_names(one_line(field("author", "editor")))
    day = field("date") or verbatim(f"{field('month')} {field('day')}")
    return RawEntry(
        place=place,
        title=": ".join(filter(None, (field("title"), field("subtitle")))),
        abstract=field("abstract"),
        authors=list(map(_author, names)),
        date=with_year(day, field("year")),
        doi=verbatim(field("doi")),
        links=[
            *(verbatim(fields[name]) for name in _LINKS if name in fields),
            *identifier_lines(verbatim(field("note"))),
        ],
        venue=field(*_VENUES),
        categories=field("primaryclass", "eprintclass"),
        decode=_decode,
    )


def _decode(field: str) -> str:
    """Zotero escapes the formulas of an arXiv abstract, which leaves a second layer to read."""
    return readable(from_latex(field))


def _author(name: str) -> str:
    if name.startswith(("family=", "given=")):  # BibLaTeX's extended form
        parts = dict(re.findall(r"(\w+)=([^,]*)", name))
        return " ".join(parts.get(part, "") for part in ("given", "prefix", "family", "suffix"))
    # BibTeX alone puts the suffix in the middle: "Family, Jr., Given".
    return re.sub(r"^([^,{]+),([^,]+),([^,]+)$", r"\1,\3,\2", name)
