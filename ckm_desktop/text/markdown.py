"""Papers, outside text and the user's typing as Markdown in which nothing becomes markup."""

import re

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.text.identity import known_date, surname

_LONGEST_SHORT_TITLE = 32
_NO_AUTHOR = frozenset({"anonymous", "unknown"})
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +")


def escape_markdown(text: str) -> str:
    """One line of Markdown that renders as exactly this text."""
    escaped = _MARKDOWN_SYNTAX.sub(lambda mark: "\\" + mark[0], one_line(text))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def as_text(outside: str) -> str:
    """One line, with its maths readable."""
    return escape_markdown(readable(outside))


def typed_lines(typed: str) -> str:
    """Keeps the lines and lists of what the user typed."""
    lines = []
    for line in map(str.strip, typed.strip().splitlines()):
        marker = found[0] if (found := _BULLET.match(line)) else ""
        lines.append(marker + escape_markdown(line.removeprefix(marker)))
    return re.sub(r"(?<=\S)\n(?=\S)", "  \n", "\n".join(lines))


def linked_title(paper: Paper) -> str:
    return f"[{as_text(paper.title)}]({paper.url})" if paper.url else as_text(paper.title)


def reference(paper: Paper) -> str:
    """Plain text such as "Lanham 2023". With no authors, the title's opening stands in."""
    if paper.authors and paper.authors[0].casefold() not in _NO_AUTHOR:
        name = surname(readable(paper.authors[0]))
    else:
        name = shorten(readable(paper.title).partition(": ")[0], _LONGEST_SHORT_TITLE)
    return f"{name} {known_date(paper)[:4]}".strip()


def cited(paper: Paper) -> str:
    """The linked title, and as much of the date as is known."""
    return f"{linked_title(paper)}, {known_date(paper) or 'undated'}"
