"""Samples of an insight from a language model."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel, Field, field_validator

from ckm_desktop.bundled import prompt
from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import one_line, sentences, shorten
from ckm_desktop.insight.candidate import Candidate, quotation
from ckm_desktop.insight.pairs import Parents
from ckm_desktop.insight.summaries import summary
from ckm_desktop.models.language_model import LanguageModel, Request, UnusableAnswerError
from ckm_desktop.models.request import Prose
from ckm_desktop.triage.answers import CardText

TEMPERATURE = 0.6
_JSON_TOKENS = 1_000
_PROSE_TOKENS = 1_600  # GIANTS-4B was trained to reason and answer within 1,296
_FEWEST_WORDS = 12
_LONGEST_INSIGHT, _LONGEST_FIELD = 3_000, 500
_TAGGED = re.compile(r"<insight>((?:(?!<insight>).)*?)(?:</insight>|\Z)", re.DOTALL | re.IGNORECASE)
_REMINDER = "\n\nEnd your answer with the insight inside <insight></insight>."
_STAGE = "Writing insights"


class _Grounds(BaseModel):
    reasoning: str
    first_quotation: str
    second_quotation: str


class InsightDraft(CardText, _Grounds):
    # The last base's fields come first, so the model commits to its evidence before it writes.
    method_delta: str = Field(alias="insight")

    @field_validator("method_delta")
    @classmethod
    def _is_substantial(cls, text: str) -> str:
        if len(text.split()) < _FEWEST_WORDS:
            raise ValueError("write three to ten sentences")
        return text


def write_samples(
    model: LanguageModel, parents: Parents, samples: int, job: Job
) -> list[Candidate | UnusableAnswerError]:
    """One for each sample. Saved answers are reused, so asking for more pays only for the rest."""
    first, second = (summary(paper).material for paper in parents)
    material = f"First paper\n{first}\n\nSecond paper\n{second}"
    if "giants" in model.name.casefold():
        return _in_prose(model, parents, material, samples, job)
    request = Request(prompt("insight"), material, InsightDraft, _JSON_TOKENS, TEMPERATURE)
    answers = model.ask_all([replace(request, sample=n) for n in range(samples)], job, _STAGE)
    return [
        _from_draft(answer, parents, n) if isinstance(answer, InsightDraft) else answer
        for n, answer in enumerate(answers)
    ]


def _in_prose(
    model: LanguageModel, parents: Parents, material: str, samples: int, job: Job
) -> list[Candidate | UnusableAnswerError]:
    """As GIANTS-4B was trained: one message, and an answer in tags that no grammar constrains."""
    untagged = UnusableAnswerError(
        f"{model.name} twice answered without an insight in <insight> tags; "
        "check that the server uses the model's own chat template."
    )
    found: list[Candidate | UnusableAnswerError] = [untagged] * samples
    for reminder in ("", _REMINDER):
        question = f"{prompt('insight_prose')}\n\n{material}{reminder}"
        request = Request("", question, Prose, _PROSE_TOKENS, TEMPERATURE)
        wanted = [n for n in range(samples) if found[n] is untagged]
        answers = model.ask_all([replace(request, sample=n) for n in wanted], job, _STAGE)
        for n, answer in zip(wanted, answers, strict=True):
            if not isinstance(answer, Prose):
                found[n] = answer
            elif text := _tagged_insight(answer.text):
                found[n] = _candidate(parents, n, text, {}, (None, None))
    return found


def _tagged_insight(answer: str) -> str:
    """The reasoning may rehearse the tags, so only what follows it counts."""
    after_reasoning = answer.rpartition("</think>")[2]
    tagged = None if "<think>" in after_reasoning else _TAGGED.search(after_reasoning)
    text = tagged[1].replace("**", "") if tagged else ""
    return text if len(text.split()) >= _FEWEST_WORDS else ""


def _from_draft(draft: InsightDraft, parents: Parents, sample: int) -> Candidate:
    fields = draft.texts()
    claimed = draft.first_quotation, draft.second_quotation
    return _candidate(parents, sample, fields.pop("method_delta"), fields, claimed)


def _candidate(
    parents: Parents,
    sample: int,
    insight: str,
    fields: dict[str, str],
    claimed: Sequence[str | None],
) -> Candidate:
    text = shorten(one_line(insight), _LONGEST_INSIGHT)
    given = {name: value for name, value in fields.items() if value.strip()}
    written = {"statement": sentences(text)[0], **given}
    short = {name: shorten(one_line(value), _LONGEST_FIELD) for name, value in written.items()}
    card = Card(method_delta=text, **short)  # type: ignore[arg-type]
    first, second = (quotation(p, card, said) for p, said in zip(parents, claimed, strict=True))
    return Candidate(card, (first, second), sample)
