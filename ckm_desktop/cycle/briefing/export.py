"""Saving the briefing: as Markdown, or as LaTeX and BibTeX that a basic TeX system compiles."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ckm_desktop.core.briefing import Part, Point, Voice
from ckm_desktop.core.errors import CkmError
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
from ckm_desktop.cycle.briefing.overview import PointSection
from ckm_desktop.library.articles import latex_text, long_table, save_article
from ckm_desktop.library.citations import citation_keys
from ckm_desktop.notebook.files import saving

_SHARES = (10, 18, 17)  # of the line, for the results' columns


def save_document(document: Document, path: Path, *, quotes: bool = False) -> list[Path]:
    """The file's ending chooses the format. Returns the files written."""
    match path.suffix.lower():
        case ".md" | ".markdown" | ".txt":
            with saving(path) as draft:
                draft.write_text(as_markdown(document, quotes=quotes) + "\n", encoding="utf-8")
            return [path]
        case ".tex":
            papers = [document.papers[key] for key in document.references]
            keys = citation_keys(papers)
            blocks = [
                f"\\noindent\\emph{{{latex_text(document.byline)}}}",
                *(block for section in document.sections for block in _section(section, keys)),
            ]
            return save_article(path, document.title, blocks, papers)
        case _:
            raise CkmError(f"End the name of {path} in .md for Markdown, or in .tex for LaTeX.")


def _section(section: PointSection, keys: Mapping[str, str]) -> Iterator[str]:
    yield f"\\section*{{{latex_text(section.heading)}}}"
    if is_table(section):
        yield from (_table(section, keys), f"\\noindent\\emph{{{NO_RANKING}}}")
    elif section.part is Part.SUMMARY:
        yield "\n".join(_paragraph(point, keys) for point in section.points)
    else:
        # Without the braces, a point that begins with a bracket would become the item's label.
        items = (f"\\item{{}} {_paragraph(point, keys)}" for point in section.points)
        yield "\n".join(["\\begin{itemize}", *items, "\\end{itemize}"])


def _table(section: PointSection, keys: Mapping[str, str]) -> str:
    rows = (
        [latex_text(point.heading) + _cite(point.paper_ids, keys), *map(latex_text, cells(point))]
        for point in section.points
    )
    return long_table(dict(zip(COLUMNS, _SHARES, strict=True)), rows)


def _paragraph(point: Point, keys: Mapping[str, str]) -> str:
    texts = [f"\\textbf{{{latex_text(closed(point.heading))}}}"] if point.heading else []
    for sentence, papers in with_references(point):
        if sentence.voice is Voice.INFERRED:
            texts.append(f"\\emph{{{INFERENCE} {latex_text(closed(sentence.text))}}}")
        elif sentence.voice is Voice.QUOTED:
            texts.append(f"``{latex_text(sentence.text)}''{_cite(papers, keys)}")
        else:
            texts.append(f"{latex_text(sentence.text.removesuffix('.'))}{_cite(papers, keys)}.")
    return "\n".join(texts)


def _cite(paper_ids: tuple[str, ...], keys: Mapping[str, str]) -> str:
    return f"~\\cite{{{','.join(keys[key] for key in paper_ids)}}}" if paper_ids else ""
