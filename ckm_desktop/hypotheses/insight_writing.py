"""Samples of an insight from a language model, and the choice among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby

from pydantic import BaseModel, Field, field_validator

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.hypotheses.drafts import CardText
from ckm_desktop.hypotheses.matcher import PreparedCard
from ckm_desktop.hypotheses.pairs import Parents
from ckm_desktop.llm.language_model import LanguageModel, Request, UnusableAnswerError
from ckm_desktop.llm.request import PlainAnswer
from ckm_desktop.text.abstract import Abstract, is_boilerplate, parse
from ckm_desktop.text.roles import SentenceRole
from ckm_desktop.text.sentences import sentences
from ckm_desktop.text.weighting import word_similarity
from ckm_desktop.text.words import words
from ckm_desktop.workspace import Workspace

_SHORTEST_QUOTATION = 4  # words
_HEADING = re.compile(r"^\w+: ")  # of the summary that the model read

_LONGEST_ABSTRACT = 3_500  # characters; two of them and an answer fit 4,096 tokens
_LONGEST_TITLE = 300
_HEADINGS = {
    SentenceRole.OBJECTIVE: "Mechanism",
    SentenceRole.METHOD: "Mechanism",
    SentenceRole.RESULT: "Finding",
}

TEMPERATURE = 0.6
_JSON_TOKENS = 1_000
_PROSE_TOKENS = 1_600  # GIANTS-4B was trained to reason and answer within 1,296
_FEWEST_WORDS = 12
_LONGEST_INSIGHT, _LONGEST_FIELD = 3_000, 500
_TAGGED = re.compile(r"<insight>((?:(?!<insight>).)*?)(?:</insight>|\Z)", re.DOTALL | re.IGNORECASE)
_REMINDER = "\n\nEnd your answer with the insight inside <insight></insight>."
_STAGE = "Writing insights"

NEAR_COPY = 0.5  # the copied share from which a sample is left out
_RUN = 4  # words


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


@dataclass(frozen=True, slots=True)
class Rated:
    candidate: Candidate
    closeness: float  # the cosine to the parent that it is further from
    copied: float  # the share of its four-word runs that a parent has too

    @property
    def merit(self) -> float:
        return self.closeness - self.copied

    @property
    def misquotations(self) -> int:
        return sum(q.grounding is Grounding.REPLACED for q in self.candidate.quotations)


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


@dataclass(frozen=True, slots=True)
class PaperSummary:
    abstract: Abstract

    @property
    def contribution(self) -> tuple[str, ...]:
        return self.abstract.own_work

    @property
    def material(self) -> str:
        """Without the date or the authors, which would help a model recall what came next."""
        abstract = self.abstract
        headings = {text: _HEADINGS.get(role, "Background") for text, role in abstract.sentences}
        headings |= dict.fromkeys(abstract.problems, "Problem")
        headings |= dict.fromkeys(abstract.limitations, "Limitation")
        headings |= dict.fromkeys(abstract.method, "Mechanism")
        # The sentences stay in order, so that "it" and "this" keep their sense.
        runs = groupby((text for text in headings if not is_boilerplate(text)), headings.get)
        lines = [f"Title: {shorten(abstract.paper.title, _LONGEST_TITLE)}"]
        lines += [f"{heading}: {' '.join(run)}" for heading, run in runs]
        return "\n".join(map(one_line, lines))


def write_samples(
    model: LanguageModel, parents: Parents, samples: int, job: Job
) -> list[Candidate | UnusableAnswerError]:
    """One for each sample. Saved answers are reused, so asking for more pays only for the rest."""
    first, second = (summary(paper).material for paper in parents)
    material = f"First paper\n{first}\n\nSecond paper\n{second}"
    if "giants" in model.name.casefold():
        return _in_prose(model, parents, material, samples, job)
    fields = ", ".join(name for name in CARD_FIELDS if name != "method_delta")
    instructions = prompt("insight").format(fields=fields)
    request = Request(instructions, material, InsightDraft, _JSON_TOKENS, TEMPERATURE)
    answers = model.ask_all([replace(request, sample=n) for n in range(samples)], job, _STAGE)
    return [
        _from_draft(answer, parents, n) if isinstance(answer, InsightDraft) else answer
        for n, answer in enumerate(answers)
    ]


def best_first(
    workspace: Workspace, parents: Parents, candidates: Sequence[Candidate], job: Job
) -> list[Rated]:
    """Those that quote truly come first. A text that was written twice is listed once."""
    distinct = list({candidate.text: candidate for candidate in reversed(candidates)}.values())
    texts = [candidate.text for candidate in distinct]
    sources = [paper.text for paper in parents]
    if (vectors := workspace.vectors.of_texts([*sources, *texts], job)) is not None:
        cosines = vectors[2:] @ vectors[:2].T
    else:
        cosines = workspace.compute.run(job, word_similarity, texts, sources)
    rated = [
        Rated(candidate, float(row.min()), copied_share(candidate.text, parents))
        for candidate, row in zip(distinct, cosines, strict=True)
    ]
    return sorted(rated, key=lambda one: (one.misquotations, -one.merit, one.candidate.sample))


def summary(paper: Paper) -> PaperSummary:
    return PaperSummary(parse(replace(paper, abstract=paper.abstract[:_LONGEST_ABSTRACT])))


def quotation(parent: Paper, card: Card, claimed: str | None) -> Quotation:
    """The whole sentences that hold the claimed words, or else the sentence closest to the card."""
    if claimed and (found := _passage(parent.abstract, claimed)):
        return Quotation(found, Grounding.QUOTED)
    grounding = Grounding.CHOSEN if claimed is None else Grounding.REPLACED
    return Quotation(PreparedCard(card).quote(parent), grounding)


def copied_share(text: str, parents: Parents) -> float:
    runs, known = _runs(text), {run for paper in parents for run in _runs(paper.text)}
    return sum(run in known for run in runs) / max(len(runs), 1)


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
        request = Request("", question, PlainAnswer, _PROSE_TOKENS, TEMPERATURE)
        wanted = [n for n in range(samples) if found[n] is untagged]
        answers = model.ask_all([replace(request, sample=n) for n in wanted], job, _STAGE)
        for n, answer in zip(wanted, answers, strict=True):
            if not isinstance(answer, PlainAnswer):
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


def _runs(text: str) -> list[tuple[str, ...]]:
    said = words(readable(text))
    return [tuple(said[start : start + _RUN]) for start in range(len(said) - _RUN + 1)]
