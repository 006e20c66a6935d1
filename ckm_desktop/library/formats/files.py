"""Tell which format a file is in, and read it within the limits."""

import json
import pickle
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.paper import Paper
from ckm_desktop.library.formats.entry import (
    TOO_DEEP,
    RawEntry,
    Skipped,
    WrongFileError,
    day_comes_first,
    is_ambiguous,
    printable,
    to_paper,
)
from ckm_desktop.library.formats.records import (
    LARGEST_CORPUS,
    is_record_list,
    read_corpus,
    read_csl,
    read_record_list,
)
from ckm_desktop.library.formats.table import delimiter_of, read_table
from ckm_desktop.notebook.merging import PaperRow, paper_row

LARGEST_BIBLIOGRAPHY = 100 * 2**20
MOST_SKIPPED = 10_000
CHUNK = 300  # papers in one commit

_CORPUS_SUFFIXES = (".jsonl", ".ndjson", ".xz")
_OPENING = 2**18  # characters in which a format must show itself
_JSON = re.compile(r"\s*(?:\{\s*[\"}]|\[\s*[\[\]{])")
_JSON_LINES = re.compile(r"\s*\{.*\}\s*\n\s*\{")
_RIS = re.compile(r"^[ \t]*TY[^\S\n]+[-–]", re.MULTILINE)
_BIBTEX = re.compile(r"^[ \t]*@\w+[ \t]*[{(]", re.MULTILINE)
_CHOOSE = "export BibTeX, RIS, CSL-JSON or CSV from your reference manager"


@dataclass(slots=True)
class ParsedFile:
    """A file that was read to its end. Its papers wait on disk, so that memory stays flat."""

    spool: Path
    cited: bool = False  # from a bibliography
    papers: int = 0
    skipped: list[str] = field(default_factory=list)
    notice: str = ""

    def chunks(self) -> Iterator[list[PaperRow]]:
        with self.spool.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def read_file(path: Path, spool: Path, today: date) -> ParsedFile:
    parsed = ParsedFile(spool)
    try:
        _fill(parsed, path.name, _papers(path, today, parsed))
    except WrongFileError as error:
        raise CkmError(f"{path.name or path} {error}.") from error
    except FileNotFoundError as error:
        raise CkmError(f"There is no file {path}; check its name.") from error
    except OSError as error:
        raise CkmError(
            f"{path} could not be read ({error.strerror}); check its permissions and free space."
        ) from error
    return parsed


def _fill(parsed: ParsedFile, name: str, items: Iterable[Paper | Skipped]) -> None:
    chunk, skipped = [], list[str]()
    with parsed.spool.open("wb") as file:
        for item in items:
            if isinstance(item, Paper):
                chunk.append(paper_row(item, cited=parsed.cited))
                parsed.papers += 1
            elif len(skipped) < MOST_SKIPPED:
                skipped.append(f"{item.place}: {item.reason}")
            else:
                raise WrongFileError(
                    f"has over {MOST_SKIPPED:,} unreadable entries ({skipped[0]}); {_CHOOSE}"
                )
            if len(chunk) == CHUNK:
                pickle.dump(chunk, file)
                chunk = []
        pickle.dump(chunk, file)
    if not parsed.papers:
        raise WrongFileError(f"holds no papers{f' ({skipped[0]})' if skipped else ''}; {_CHOOSE}")
    parsed.skipped = [f"{name}, {line}" for line in skipped]


def _papers(path: Path, today: date, parsed: ParsedFile) -> Iterable[Paper | Skipped]:
    is_corpus = path.suffix.lower() in _CORPUS_SUFFIXES
    largest = LARGEST_CORPUS if is_corpus else LARGEST_BIBLIOGRAPHY
    if path.stat().st_size > largest:
        raise WrongFileError(f"is larger than {largest // 2**20:,} MB; split it into smaller files")
    if not path.is_file():
        raise WrongFileError("is not a file; choose the files themselves")
    if is_corpus or _JSON_LINES.match(text := _text(path)):
        return read_corpus(path, today)
    parsed.cited = True
    entries = list(_entries(text, today))
    dates = [entry.date for entry in entries if isinstance(entry, RawEntry)]
    day_first = day_comes_first(dates)
    if day_first is None and (unclear := next(filter(is_ambiguous, dates), None)):
        parsed.notice = (
            f"{path.name} does not show whether dates such as {unclear} put the day or the month "
            "first, so only their year is certain; write them as 2024-12-31 and import it again."
        )
    return (to_paper(e, today, day_first) if isinstance(e, RawEntry) else e for e in entries)


def _text(path: Path) -> str:
    try:
        return printable(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise WrongFileError(f"is not UTF-8 text; {_CHOOSE}, choosing UTF-8") from error


def _entries(text: str, today: date) -> Iterable[RawEntry | Paper | Skipped]:
    """The content decides, since reference managers save several formats as .txt."""
    opening = text[:_OPENING]
    if _JSON.match(opening):
        document = _json(text)
        return read_record_list(document, today) if is_record_list(document) else read_csl(document)
    if delimiter := delimiter_of(opening):
        return read_table(text, delimiter)
    ris, bibtex = _RIS.search(opening), _BIBTEX.search(opening)
    if ris and not (bibtex and bibtex.start() < ris.start()):
        from ckm_desktop.library.formats.ris import read_ris

        return read_ris(text)
    if bibtex:
        from ckm_desktop.library.formats.bibtex import read_bibtex

        return read_bibtex(text)
    raise WrongFileError(f"is not a list of papers; {_CHOOSE}")


def _json(text: str) -> Any:
    try:
        return json.loads(text, strict=False, parse_int=str)
    except RecursionError as error:
        raise WrongFileError(TOO_DEEP) from error
    except json.JSONDecodeError as error:
        raise WrongFileError(
            f"is not valid JSON at line {error.lineno}; export it again"
        ) from error
