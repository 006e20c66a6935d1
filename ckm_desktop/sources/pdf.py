"""A paper's PDF as text. These functions hold the GIL: run them through `Compute`."""

import re
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from pathlib import Path

import pypdfium2
from dateutil.parser import parse as parse_date

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.paper import MAX_FILE_BYTES, FullText, Section, body_of
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.text import identity

MAX_PAGES = 1000
PAGES_READ = 40

_PDFIUM = threading.Lock()  # the library is not thread-safe
_STAMP = re.compile(r"arXiv:\S+?v(\d+)\s+(?:\[[\w.-]+\]\s+)?(\d{1,2} [A-Z][a-z]{2} \d{4})")
_NAMED = (
    "abstract|introduction|background|related work|methods?|results|discussion|conclusions?"
    "|limitations|references|bibliography|acknowledge?ments?"
)
_HEADING = re.compile(
    rf"(?:(?:\d{{1,2}}|[IVX]{{1,4}})\.?\s+(?=[A-Z][A-Za-z]{{2}})([^.,\d]{{4,60}})|((?i:{_NAMED})))"
)
_RUN_IN_ABSTRACT = re.compile(r"^(abstract)\s*[—–.:]\s*", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Pdf:
    title: str
    abstract: str
    body: FullText
    arxiv_id: str | None  # from arXiv's stamp
    first_submitted: date | None  # known only from the stamp of a first version
    doi: str | None  # the first on the first page, which may be a cited paper's
    first_page: str


def read_pdf_file(path: Path) -> Pdf:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CkmError(
                f"{path.name} is over {MAX_FILE_BYTES // 10**6} MB; add it by arXiv id or DOI."
            )
        return read_pdf(path.read_bytes(), path.name)
    except OSError as error:
        raise CkmError(f"{path} cannot be read ({error.strerror}); check the path.") from error


def read_pdf(content: bytes, name: str) -> Pdf:
    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(content)) as document:
                if len(document) > MAX_PAGES:
                    raise CkmError(f"{name} has over {MAX_PAGES:,} pages; add it by id or DOI.")
                pages = [document[n].get_textpage() for n in range(min(len(document), PAGES_READ))]
                texts = [_plain(page.get_text_range()) for page in pages]
                title = _largest_text(pages[0])
        except (pypdfium2.PdfiumError, IndexError) as error:
            raise CkmError(
                f"{name} is damaged, locked or not a PDF; add the paper by arXiv id or DOI."
            ) from error
    stamp = _STAMP.search(texts[0])
    sections = _sections(_STAMP.sub("", "\n".join(texts)))
    abstract = next((part.text for part in sections if part.heading.lower() == "abstract"), "")
    return Pdf(
        title=title,
        abstract=shorten(abstract, 3000),
        body=body_of(sections),
        arxiv_id=identity.arxiv_id(stamp[0]) if stamp else None,
        first_submitted=_day(stamp[2]) if stamp and stamp[1] == "1" else None,
        doi=identity.doi(texts[0]),
        first_page=texts[0],
    )


def _day(text: str) -> date | None:
    with suppress(ValueError):
        return parse_date(text).date()
    return None


def _plain(text: str) -> str:
    """PDFium marks a hyphen at a line's end with a non-character, and joins the lines."""
    return re.sub("[\x00-\x09\x0b-\x1f\ufffe\ud800-\udfff]", "", text)


def _largest_text(page: pypdfium2.PdfTextPage) -> str:
    """The title: the first long run of the largest type. arXiv's margin stamp is larger still."""
    text = page.get_text_range()[:1500]
    pieces = [
        (round(pypdfium2.raw.FPDFText_GetFontSize(page, word.start())), word[0])
        for word in re.finditer(r"\S+", text)
    ]
    runs = [
        (size, run)
        for size, group in groupby(pieces, key=lambda piece: piece[0])
        if len(run := _plain(" ".join(word for _, word in group))) >= 10 and not _STAMP.search(run)
    ]
    largest = max(runs, key=lambda pair: pair[0], default=(0, ""))[1]
    # With one type size throughout, the first line is the best guess.
    return largest if len(largest) <= 300 else one_line(_plain(text).strip().partition("\n")[0])


def _sections(text: str) -> list[Section]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in map(str.strip, _RUN_IN_ABSTRACT.sub("\\1\n", text).split("\n")):
        if heading := _HEADING.fullmatch(line):
            sections.append((heading[1] or heading[2], []))
        else:
            sections[-1][1].append(line)
    return [Section(heading, one_line(" ".join(lines))) for heading, lines in sections]
