"""The texts of a new card: those that a model writes, and those that code drafts from two papers.

Code names and quotes the papers, and rewords nothing.
"""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from ckm_desktop.core.hypothesis import LONGEST_TITLE, TEXT_FIELDS, Card
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.markdown import reference

_LONGEST_NAME = 32


class CardText(BaseModel):
    # The statement and the title come after the idea, so that the model sums up what it wrote.
    problem: str
    method_delta: str
    rationale: str = ""
    statement: str
    title: str = ""
    target_setting: str
    baseline: str
    expected_observable: str
    evaluation_plan: str
    failure_mode: str

    def texts(self) -> dict[str, str]:
        """Each on one line, by its name in a card."""
        texts = {name: one_line(getattr(self, name)) for name in CardText.model_fields}
        return texts | {"title": shorten(texts["title"], LONGEST_TITLE)}


def called(paper: Paper) -> str:
    """Its method's name, or else a short title, its author and year, or the start of its title."""
    if name := parse(paper).name:
        return name
    heading = _plain(paper.title).partition(": ")[0]
    if len(heading) > _LONGEST_NAME and paper.authors:
        return reference(paper)
    return f"“{shorten(heading, _LONGEST_NAME)}”"


def titled(paper: Paper, name: str = "") -> str:
    """Its name with the title that explains it, such as: Fern (“Pruning the Attention Cache”)."""
    name, title = name or parse(paper).name, _plain(paper.title)
    return f"{name} (“{title.removeprefix(f'{name}: ')}”)" if name else f"“{title}”"


def quoted(paper: Paper, *sentences: str) -> str:
    """The sentences under the paper's name and year; empty if there are none."""
    said = " … ".join(dict.fromkeys(_plain(sentence) for sentence in sentences if sentence))
    return said and f"{reference(paper)}: “{said}”"


def two_paper_card(card: Card, *grounds: tuple[Paper, str]) -> Card:
    """The card, resting on a sentence of each paper. They end its rationale."""
    quotations = (quoted(paper, sentence) for paper, sentence in grounds)
    sources = (*(paper.id for paper, _ in grounds), *card.sources)
    texts: dict[str, Any] = {name: one_line(getattr(card, name)) for name in TEXT_FIELDS}
    texts["title"] = shorten(card.title, LONGEST_TITLE)
    texts["rationale"] = one_line(" ".join([card.rationale, *quotations]))
    return replace(card, **texts, sources=tuple(dict.fromkeys(sources)))


def _plain(text: str) -> str:
    return one_line(readable(text))
