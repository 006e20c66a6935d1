"""The one sentence splitter. It loads no heavy library."""

import re

_SENTENCE_BREAK = re.compile(r"[.!?][\"”)]?(\s+)(?=[\"“(]?[A-Z\d\\$])")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|al|vs|cf|w\.r\.t|a\.k\.a|approx|resp|Fig|Eq|Sec|Dr|No|St)|\b[A-Z]\.[A-Z])\.$"
)


def sentences(text: str) -> list[str]:
    """The text's sentences, each an exact substring of it."""
    found, start = [], 0
    for gap in _SENTENCE_BREAK.finditer(text):
        sentence = text[start : gap.start(1)]
        if not _ABBREVIATION.search(sentence[-10:]):
            found.append(sentence.strip())
            start = gap.end()
    return [*found, rest] if (rest := text[start:].strip()) else found
