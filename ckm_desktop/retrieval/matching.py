"""The local matcher: how likely a paper is to have done what a hypothesis proposes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import sentences


@dataclass(frozen=True, slots=True)
class Overlap:
    paper: Paper
    score: float
    quote: str


def key_words(card: Card, limit: int) -> list[str]:
    return sorted(_words(card.text), key=len, reverse=True)[:limit]


def overlaps(
    card: Card, papers: Sequence[Paper], vectors: object, job: Job, limit: int | None = None
) -> list[Overlap]:
    wanted = _words(card.text)
    found = [
        Overlap(
            paper,
            len(wanted & _words(paper.text)) / max(len(wanted), 1),
            max(sentences(paper.text), key=lambda line: len(wanted & _words(line))),
        )
        for paper in papers
    ]
    return sorted(found, key=lambda overlap: -overlap.score)[:limit]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.casefold()))
