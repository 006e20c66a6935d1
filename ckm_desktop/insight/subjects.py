"""What two papers are both about."""

import math
import re
from collections.abc import Iterator
from itertools import groupby

from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.retrieval.phrases import key_phrases
from ckm_desktop.retrieval.rarity import rarity
from ckm_desktop.retrieval.words import stemmed, terms

_KEY_PHRASES = 2_000  # all of them
_MOST_WORDS = 4
_MODIFIER = re.compile(r"(?:[^e]ed|ive|ous|ly|ble|less|ical|-aware|-free|-level)$", re.IGNORECASE)
_WORD_OR_BREAK = re.compile(r"\w+(?:-\w+)*|[^\w\s]")


def shared_subjects(first: Paper, second: Paper, limit: int) -> list[str]:
    """Phrases that both use, most telling first and with no word twice.

    One of the titles must end a phrase with it, which tells a subject from a turn of speech.
    """
    telling = set(map(stemmed, key_phrases([(first, 1), (second, 1)], _KEY_PHRASES)))
    ours, theirs = (_phrases(paper, telling) for paper in (first, second))

    titled = [
        f" {stemmed(' '.join(run))}"
        for paper in (first, second)
        for run in _runs(readable(paper.title), telling)
        if not _MODIFIER.search(run[-1])
    ]

    def weight(key: str) -> float:
        uses = math.sqrt(len(ours[key]) * len(theirs[key]))
        return math.log1p(uses) * sum(map(rarity, terms(ours[key][0])))

    def is_shared(key: str) -> bool:
        fewer = min(len(ours[key]), len(theirs.get(key, ())))
        is_titled = any(ending.endswith(f" {key}") for ending in titled)
        return is_titled and fewer > (0 if " " in key else 1)

    chosen: dict[str, str] = {}
    for key in sorted(filter(is_shared, ours), key=weight, reverse=True):
        if not set(key.split()) & set(" ".join(chosen).split()):
            chosen[key] = min(ours[key] + theirs[key], key=lambda s: sum(map(str.isupper, s)))
    return list(chosen.values())[:limit]


def _phrases(paper: Paper, telling: set[str]) -> dict[str, list[str]]:
    """Each use of each phrase, by its stems."""
    uses: dict[str, list[str]] = {}
    for run in _runs(readable(paper.text), telling):
        for start in range(len(run)):
            for end in range(start + 1, min(start + _MOST_WORDS, len(run)) + 1):
                phrase = " ".join(run[start:end])
                uses.setdefault(stemmed(phrase), []).append(phrase)
    return uses


def _runs(text: str, telling: set[str]) -> Iterator[list[str]]:
    def tells(word: str) -> bool:
        return any(part in telling for part in stemmed(word).split())

    return (list(run) for kept, run in groupby(_WORD_OR_BREAK.findall(text), tells) if kept)
