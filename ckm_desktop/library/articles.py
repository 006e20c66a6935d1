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
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f]")
_CHARACTER_COMMAND = re.compile(r"\{(?:\\\W)?\\(?!raggedright|ensuremath)([A-Za-z]+)")
# The commands of the T1 encoding, whose fonts a basic TeX system lacks.
_LIKENESSES = {
    **{name: name for name in ("DJ", "dj", "NG", "ng", "TH", "th")},
    "DH": "D",
    "dh": "d",
    "k": "\\c",
    "guillemotleft": "``",
    "guillemotright": "''",
    "guilsinglleft": "`",
    "guilsinglright": "'",
    "quotedblbase": ",,",
    "quotesinglbase": ",",
}


def latex_text(outside: str) -> str:
    return to_latex(_CONTROL_CHARACTERS.sub("", one_line(readable(outside))))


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
    bibliography, entries = _bibliography_beside(path), _CONTROL_CHARACTERS.sub("", bibtex(papers))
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
    """LaTeX stops at a letter that its basic fonts lack, so each gets a likeness or a "?"."""
    for name in sorted(set(_CHARACTER_COMMAND.findall(source))):
        if name in _LIKENESSES:
            yield f"\\DeclareTextCommand{{\\{name}}}{{OT1}}{{{_LIKENESSES[name]}}}"
        else:
            yield f"\\providecommand{{\\{name}}}{{?}}"
    if "{\\|}" in source:
        yield "\\renewcommand{\\|}{\\ensuremath{\\Vert}}"
    # XeLaTeX and LuaLaTeX have no such command, and set these characters themselves.
    if characters := sorted(set(re.findall(r"[^\n -~]", source))):
        yield "\\ifdefined\\DeclareUnicodeCharacter"
        yield from (f"\\DeclareUnicodeCharacter{{{ord(each):04X}}}{{?}}" for each in characters)
        yield "\\fi"
