"""Sentences, and outside text made safe for Markdown and file names."""

import re

_SENTENCE_BREAK = re.compile(r"[.!?][\"”)]?(\s+)(?=[\"“(]?[A-Z\d\\$])")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|al|vs|cf|w\.r\.t|a\.k\.a|approx|resp|Fig|Eq|Sec|Dr|No|St)|\b[A-Z]\.[A-Z])\.$"
)
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[\d¹²³]")


def one_line(text: str) -> str:
    return " ".join(text.split())


def sentences(text: str) -> list[str]:
    """The text's sentences, each an exact substring of it."""
    found, start = [], 0
    for gap in _SENTENCE_BREAK.finditer(text):
        sentence = text[start : gap.start(1)]
        if not _ABBREVIATION.search(sentence[-10:]):
            found.append(sentence.strip())
            start = gap.end()
    return [*found, rest] if (rest := text[start:].strip()) else found


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rsplit(" ", 1)[0] + "…"


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def dollars(amount: float) -> str:
    return f"${amount:,.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def escape_markdown(text: str) -> str:
    """One line of Markdown that renders as exactly this text."""
    escaped = _MARKDOWN_SYNTAX.sub(lambda mark: "\\" + mark[0], one_line(text))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def file_stem(text: str) -> str:
    """A short file name that is legal on every system and cannot name a path."""
    stem = "-".join(re.findall(r"[^\W_]+", text.casefold()))[:50].strip("-") or "untitled"
    return f"{stem}-file" if _WINDOWS_DEVICES.fullmatch(stem) else stem
