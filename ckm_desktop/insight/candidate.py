"""One anticipated insight, and the words of each parent that it rests on."""

import re
from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import sentences
from ckm_desktop.retrieval.matching import Question
from ckm_desktop.retrieval.words import words

_SHORTEST_QUOTATION = 4  # words
_HEADING = re.compile(r"^\w+: ")  # of the summary that the model read


class Grounding(StrEnum):
    QUOTED = "quoted"  # by the insight's author, and found in the abstract
    CHOSEN = "chosen"  # by shared words, because the author gives no quotations
    REPLACED = "replaced"  # by shared words, because the author's is not in the abstract

    @property
    def remark(self) -> str:
        return {
            Grounding.QUOTED: "Checked against the abstract.",
            Grounding.CHOSEN: "The abstract's closest sentence; this model gives no quotations.",
            Grounding.REPLACED: "The closest sentence; the model's own quotation failed the check.",
        }[self]


@dataclass(frozen=True, slots=True)
class Quotation:
    text: str  # always an exact copy from the parent's abstract
    grounding: Grounding


@dataclass(frozen=True, slots=True)
class Candidate:
    card: Card  # its method delta is the insight
    quotations: tuple[Quotation, Quotation]  # in the parents' order
    sample: int

    @property
    def text(self) -> str:
        return self.card.method_delta


def quotation(parent: Paper, card: Card, claimed: str | None) -> Quotation:
    """The whole sentences that hold the claimed words, or else the sentence closest to the card."""
    if claimed and (found := _passage(parent.abstract, claimed)):
        return Quotation(found, Grounding.QUOTED)
    grounding = Grounding.CHOSEN if claimed is None else Grounding.REPLACED
    return Quotation(Question(card).quote(parent), grounding)


def _passage(abstract: str, claimed: str) -> str:
    """Models change case, punctuation and the spelling of maths, so only the words must match."""
    wanted = _spaced(_HEADING.sub("", claimed))
    if len(wanted.split()) < _SHORTEST_QUOTATION and wanted != _spaced(abstract):
        return ""
    parts = sentences(abstract)
    for length in (1, 2, 3):
        for run in (parts[start : start + length] for start in range(len(parts) - length + 1)):
            if wanted in _spaced(" ".join(run)):
                start = abstract.index(run[0])
                return abstract[start : abstract.index(run[-1], start) + len(run[-1])]
    return ""


def _spaced(text: str) -> str:
    return f" {' '.join(words(readable(text)))} "
