"""LaTeX articles with their BibTeX beside them, which a basic TeX system compiles."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from ckm_desktop.core.latex import readable, to_latex
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import file_stem, one_line
from ckm_desktop.library.citations import bibtex
from ckm_desktop.notebook.files import saving

_BIB_HEADER = "% The sources of an article. CKM Desktop replaces this file at each export.\n\n"
_PACKAGES = ("amssymb", "array", "longtable")


def latex_text(outside: str) -> str:
    return to_latex(one_line(readable(outside)))


def long_table(shares: Mapping[str, int], rows: Iterable[Sequence[str]]) -> str:
    """A table as wide as the page. Each heading has its share of the width; cells are LaTeX."""
    widths = (f"{share / sum(shares.values()):.3f}\\linewidth" for share in shares.values())
    columns = "".join(
        f">{{\\raggedright\\arraybackslash}}p{{\\dimexpr{width}-2\\tabcolsep}}" for width in widths
    )
    lines = [f"\\begin{{longtable}}{{{columns}}}", " & ".join(shares) + " \\\\ \\hline \\endhead"]
    # Without the braces, a bracket that opens a row would belong to the row before.
    lines += [" & ".join(f"{{{cell}}}" for cell in row) + " \\\\[4pt]" for row in rows]
    return "\n".join([*lines, "\\end{longtable}"])


def save_article(
    path: Path,
    title: str,
    blocks: Iterable[str],
    papers: Sequence[Paper],
    *,
    landscape: bool = False,
) -> list[Path]:
    """The blocks are LaTeX that cites the papers by `citation_keys`. Returns the files written."""
    bibliography, entries = _bibliography_beside(path), bibtex(papers)
    parts = [
        f"\\title{{{latex_text(title)}}}\n\\author{{}}\n\\date{{}}",
        "\\begin{document}\n\\maketitle",
        *blocks,
    ]
    if papers:
        parts.append(f"\\bibliographystyle{{plain}}\n\\bibliography{{{bibliography.stem}}}")
    body = "\n\n".join([*parts, "\\end{document}"])
    preamble = [
        "\\documentclass[11pt]{article}",
        f"\\usepackage[{'landscape,margin=1.5cm' if landscape else 'margin=2.5cm'}]{{geometry}}",
        *(f"\\usepackage{{{package}}}" for package in _PACKAGES),
        *_stand_ins(body + entries),
    ]
    texts = {path: "\n".join([*preamble, "", body, ""]), bibliography: _BIB_HEADER + entries}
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


def _stand_ins(source: str) -> Iterator[str]:
    """pdfLaTeX stops at a character that it has no glyph for. Other engines set it themselves."""
    yield "\\ifdefined\\DeclareUnicodeCharacter"
    for character in sorted(set(re.findall(r"[^\0-\x7f]", source))):
        yield f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{?}}"
    yield "\\fi"
