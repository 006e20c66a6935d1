"""What the judge is shown, with nothing that names its origin, and the scores that come back."""

import random
import re
from functools import cache

from pydantic import BaseModel, Field, create_model

from benchmarks.writing.writers import TEXTS, instructions
from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import one_line
from ckm_desktop.llm.language_model import Request

QUESTIONS = {
    "field": "The field in ten minutes",
    "disagreements": "Where papers disagree",
    "open_problems": "Open problems",
    "looking_up": "Looking up a paper",
}
TOKENS_A_CARD, TOKENS_A_WRITE_UP, TOKENS_A_STATEMENT = 200, 800, 70
_BRACKETED_IDS = re.compile(r" ?\[[^\]]*\d{4}[^\]]*\]")
_SCORE = (int, Field(ge=1, le=5))

Worth = create_model("Worth", reason=str, worth=_SCORE)
Usefulness = create_model("Usefulness", reasons=str, **dict.fromkeys(QUESTIONS, _SCORE))


class Support(BaseModel):
    fault: str
    supported: bool


def card_text(card, papers):
    """One format for every writer: no score, trigger, claim number or paper id."""
    texts = {name: getattr(card, name) for name in TEXTS} | {
        "title": card.heading,
        "pilot_steps": " ".join(f"({n}) {step}" for n, step in enumerate(card.pilot_steps, 1)),
        "sources": "; ".join(f"“{paper.title}”" for paper in papers.many(card.sources)),
    }
    return "\n".join(
        f"{name.replace('_', ' ').capitalize()}: {_plain(text)}"
        for name, text in texts.items()
        if text
    )


def judge_blind(model, abstracts, cards, write_ups, job):
    """Both are lists of a writer's name and a text. Returns each with the judge's scores."""
    cards, write_ups = _shuffled(cards, abstracts), _shuffled(write_ups, abstracts)
    requests = [
        _request("cards", abstracts, "idea", cards, Worth, TOKENS_A_CARD),
        _request("write_ups", abstracts, "write_up", write_ups, Usefulness, TOKENS_A_WRITE_UP),
    ]
    worth, usefulness = model.ask_all(requests, job, "Judging blind")
    return _scored(cards, worth), _scored(write_ups, usefulness)


def judge_support(model, statements, job):
    """Asked last and apart, because it shows which write-up is the app's."""

    def shown(statement):
        quotations = (f"{one_line(title)}: “{quote}”" for title, quote in statement.quotations)
        return "\n- ".join([statement.text, *quotations])

    items = [(statement.kind, shown(statement)) for statement in statements]
    job.report("Judging support")
    request = _request("support", "", "statement", items, Support, TOKENS_A_STATEMENT)
    return _scored(items, model.ask(request, job))


def _plain(text):
    return one_line(_BRACKETED_IDS.sub("", readable(text)))


def _shuffled(items, seed):
    return random.Random(seed).sample(items, len(items))


def _request(task, preface, label, items, verdict, tokens_each):
    numbered = (f"===== {label}_{n} =====\n{text}" for n, (_, text) in enumerate(items, 1))
    material = "\n\n".join([preface, *numbered]).strip()
    schema = _schema(label, len(items), verdict)
    return Request(
        instructions(task), material, schema, tokens_each * (len(items) + 1), 0, reasoning="high"
    )


@cache
def _schema(label, count, verdict):
    """A field for each item, because a model can leave one out of a list."""
    fields = {f"{label}_{n}": verdict for n in range(1, count + 1)}
    return create_model(f"{verdict.__name__}Scores", **fields)


def _scored(items, answer):
    if isinstance(answer, Exception):
        raise answer
    verdicts = answer.model_dump().values()
    return [
        {"of": origin, **verdict, "text": text}
        for (origin, text), verdict in zip(items, verdicts, strict=True)
    ]
