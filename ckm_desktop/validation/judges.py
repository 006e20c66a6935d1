"""What the two judges are shown, and how their answers become judgements."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel, create_model

from ckm_desktop.bundled import prompt
from ckm_desktop.domain.hypothesis import CARD_FIELDS, Card
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import one_line, shorten
from ckm_desktop.domain.verdict import Judgement
from ckm_desktop.insight.judge import Similarity, as_judgement
from ckm_desktop.models.language_model import LanguageModel, Request, estimate_tokens

_TOKENS_PER_ANSWER = 150
_FINAL_TOKENS = 500
_LONGEST_TEXT = 6000  # characters of a card or a paper; a long abstract and its body fit
_CHARACTERS_PER_TOKEN = 3  # fewer than English has, so that a shortened paper fits


class Alignment(Similarity):
    pass  # the model sees the schema's name


def card_material(card: Card) -> str:
    fields = {"statement": "Hypothesis", **CARD_FIELDS}
    lines = (
        f"{heading}: {one_line(text)}"
        for name, heading in fields.items()
        if (text := getattr(card, name))
    )
    return shorten("\n".join(lines), _LONGEST_TEXT)


def paper_material(paper: Paper, body: str = "") -> str:
    """Without its date, so that a judge treats earlier and later papers alike."""
    parts = {"Title": paper.title, "Abstract": paper.abstract, "Opening of the body": body}
    lines = (f"{heading}: {one_line(text)}" for heading, text in parts.items() if text)
    return shorten("\n".join(lines), _LONGEST_TEXT)


def screen(
    model: LanguageModel, shortlists: Sequence[tuple[Card, Sequence[str]]], job: Job
) -> list[list[Judgement]]:
    """The pre-filter's score for each paper of each shortlist, in one call per shortlist."""
    requests = [_screening_request(model, card, papers) for card, papers in shortlists]
    answers = model.ask_all(requests, job, "Screening shortlisted papers")
    return [
        [as_judgement(model, getattr(answer, name, answer)) for name in request.schema.model_fields]
        for request, answer in zip(requests, answers, strict=True)
    ]


def confirm(model: LanguageModel, pairs: Sequence[tuple[Card, str]], job: Job) -> list[Judgement]:
    """The final judge's score for each pair."""
    instructions = f"{prompt('match_rubric')}\n\n{prompt('match_judge')}"
    requests = [
        Request(instructions, f"{card_material(card)}\n\n{paper}", Alignment, _FINAL_TOKENS, 0)
        for card, paper in pairs
    ]
    return [
        as_judgement(model, answer) for answer in model.ask_all(requests, job, "Judging matches")
    ]


def _screening_request(model: LanguageModel, card: Card, papers: Sequence[str]) -> Request[Any]:
    instructions = f"{prompt('match_rubric')}\n\n{prompt('match_prefilter')}"
    schema, output = _screening(len(papers)), _TOKENS_PER_ANSWER * (len(papers) + 1)
    hypothesis = card_material(card)
    room = model.room(instructions, schema, output) - estimate_tokens(hypothesis)
    each = max(room * _CHARACTERS_PER_TOKEN // len(papers), 200)
    numbered = (f"Paper {n}\n{shorten(paper, each)}" for n, paper in enumerate(papers, 1))
    return Request(instructions, "\n\n".join([hypothesis, *numbered]), schema, output, 0)


@cache
def _screening(papers: int) -> type[BaseModel]:
    """A field for each paper, because a model can leave an item out of a list."""
    fields: dict[str, Any] = {f"paper_{n}": Alignment for n in range(1, papers + 1)}
    return create_model("Screening", **fields)
