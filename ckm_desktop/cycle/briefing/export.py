"""Saving the briefing: as Markdown, or as LaTeX and BibTeX that a basic TeX system compiles."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from ckm_desktop.core.briefing import Part, Point, Voice
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.latex import readable, to_latex
from ckm_desktop.core.strings import file_stem, one_line
from ckm_desktop.cycle.briefing.documents import (
    COLUMNS,
    INFERENCE,
    NO_RANKING,
    Document,
    as_markdown,
    cells,
    closed,
    is_table,
    with_references,
)
from ckm_desktop.cycle.briefing.overview import Section
from ckm_desktop.library.citations import bibtex, citation_keys
from ckm_desktop.notebook.files import saving

_BIB_HEADER = "% The sources of a briefing. CKM Desktop replaces this file at each export.\n\n"
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage{amssymb}
\usepackage{array}
\usepackage[margin=2.5cm]{geometry}
\usepackage{longtable}"""
_WIDTHS = (0.2, 0.36, 0.34)  # of the results' columns, as shares of the line


def save_briefing(document: Document, path: Path, *, quotes: bool = False) -> list[Path]:
    """The file's ending chooses the format. Returns the files written."""
    match path.suffix.lower():
        case ".md" | ".markdown" | ".txt":
            texts = {path: as_markdown(document, quotes=quotes) + "\n"}
        case ".tex":
            bibliography = _bibliography_beside(path)
            article, entries = as_latex(document, bibliography.stem)
            texts = {path: article, bibliography: _BIB_HEADER + entries}
        case _:
            raise CkmError(f"End the name of {path} in .md for Markdown, or in .tex for LaTeX.")
    for target, text in texts.items():
        with saving(target) as draft:
            draft.write_text(text, encoding="utf-8")
    return list(texts)


def _bibliography_beside(article: Path) -> Path:
    """BibTeX takes no spaces or commas in a name, and a file of the user's must not be replaced."""
    stem = file_stem(article.stem.encode("ascii", "ignore").decode())
    paths = (article.with_name(f"{stem}-{n}.bib" if n > 1 else f"{stem}.bib") for n in count(1))
    return next(path for path in paths if not os.path.lexists(path) or _is_exported(path))


def _is_exported(path: Path) -> bool:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(len(_BIB_HEADER)) == _BIB_HEADER
    except OSError:
        return False


def as_latex(document: Document, bibliography: str) -> tuple[str, str]:
    """The article, and the text of the `.bib` file whose name, without that ending, is given."""
    papers = [document.papers[key] for key in document.references]
    keys, entries = citation_keys(papers), bibtex(papers)
    blocks = [
        f"\\title{{{_text(document.title)}}}\n\\author{{}}\n\\date{{}}",
        "\\begin{document}\n\\maketitle",
        f"\\noindent\\emph{{{_text(document.byline)}}}",
        *(block for section in document.sections for block in _section(section, keys)),
    ]
    if papers:
        blocks.append(f"\\bibliographystyle{{plain}}\n\\bibliography{{{bibliography}}}")
    body = "\n\n".join([*blocks, "\\end{document}"])
    return "\n".join([_PREAMBLE, *_stand_ins(body + entries), "", body, ""]), entries


def _section(section: Section, keys: Mapping[str, str]) -> Iterator[str]:
    yield f"\\section*{{{_text(section.heading)}}}"
    if is_table(section):
        yield from (_table(section, keys), f"\\noindent\\emph{{{NO_RANKING}}}")
    elif section.part is Part.SUMMARY:
        yield "\n".join(_paragraph(point, keys) for point in section.points)
    else:
        # Without the braces, a point that begins with a bracket would become the item's label.
        items = (f"\\item{{}} {_paragraph(point, keys)}" for point in section.points)
        yield "\n".join(["\\begin{itemize}", *items, "\\end{itemize}"])


def _table(section: Section, keys: Mapping[str, str]) -> str:
    columns = "".join(f">{{\\raggedright\\arraybackslash}}p{{{w}\\linewidth}}" for w in _WIDTHS)
    lines = [f"\\begin{{longtable}}{{{columns}}}", " & ".join(COLUMNS) + " \\\\ \\hline \\endhead"]
    for point in section.points:
        row = [_text(point.heading) + _cite(point.paper_ids, keys), *map(_text, cells(point))]
        lines.append(" & ".join(f"{{{cell}}}" for cell in row) + " \\\\[4pt]")
    return "\n".join([*lines, "\\end{longtable}"])


def _paragraph(point: Point, keys: Mapping[str, str]) -> str:
    texts = [f"\\textbf{{{_text(closed(point.heading))}}}"] if point.heading else []
    for sentence, papers in with_references(point):
        if sentence.voice is Voice.INFERRED:
            texts.append(f"\\emph{{{INFERENCE} {_text(closed(sentence.text))}}}")
        elif sentence.voice is Voice.QUOTED:
            texts.append(f"``{_text(sentence.text)}''{_cite(papers, keys)}")
        else:
            texts.append(f"{_text(sentence.text.removesuffix('.'))}{_cite(papers, keys)}.")
    return "\n".join(texts)


def _cite(paper_ids: tuple[str, ...], keys: Mapping[str, str]) -> str:
    return f"~\\cite{{{','.join(keys[key] for key in paper_ids)}}}" if paper_ids else ""


def _text(outside: str) -> str:
    return to_latex(one_line(readable(outside)))


def _stand_ins(source: str) -> Iterator[str]:
    """pdfLaTeX stops at a character that it has no glyph for. Other engines set it themselves."""
    yield "\\ifdefined\\DeclareUnicodeCharacter"
    for character in sorted(set(re.findall(r"[^\0-\x7f]", source))):
        yield f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{?}}"
    yield "\\fi"
