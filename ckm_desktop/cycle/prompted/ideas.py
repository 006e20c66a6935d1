"""An idea's way from a draft to a card: the model's answers, and what code makes of each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from ckm_desktop.core.hypothesis import CARD_FIELDS, Card, Trigger
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import counted, one_line, shorten
from ckm_desktop.cycle.engine import Brief
from ckm_desktop.cycle.prompted.view import Material
from ckm_desktop.hypotheses.checks import card_fault
from ckm_desktop.hypotheses.drafts import CardText, called
from ckm_desktop.llm.failures import UnusableAnswerError
from ckm_desktop.text.grounding import fault

_LONGEST = 700  # characters; a text that runs on would crowd the papers out of the next request

Sentences = Annotated[str, AfterValidator(lambda text: shorten(one_line(text), _LONGEST))]
Score = Annotated[
    int, AfterValidator(lambda score: min(5, max(1, score))), Field(description="1 to 5")
]


def _list(most: int, description: str | None = None) -> Any:
    """The limit stops a small model from looping in a list. A longer answer is still accepted."""
    return Field(description=description, json_schema_extra={"maxItems": most})


class IdeaText(BaseModel):
    # The evidence comes first, so that the model commits to it before it concludes.
    sources: list[str] = _list(4, "ids of listed papers")
    observation: Sentences
    rationale: Sentences
    statement: Sentences
    test: Sentences
    search_terms: list[str] = _list(2)


class Ideas(BaseModel):
    obvious: list[str] = _list(5)
    ideas: list[IdeaText] = _list(10)


class Ruling(StrEnum):
    SOUND = auto()
    ALREADY_DONE = auto()
    REPEAT = auto()
    FLAWED = auto()


class Review(BaseModel):
    idea: int = Field(description="its number")
    objection: Sentences
    improvement: Sentences
    verdict: Ruling
    novelty: Score
    feasibility: Score
    impact: Score


class Reviews(BaseModel):
    reviews: list[Review] = _list(30, "one for each idea")
    ranking: list[int] = _list(30, "numbers of the sound ideas, best first")


class _CardSources(BaseModel):
    sources: list[str] = _list(5, "ids of listed papers")
    claims: list[int] = _list(8)


class WrittenCard(CardText, _CardSources):
    # The last base's fields come first.
    pilot_steps: list[str] = _list(5)
    resources: str = ""
    stop_criteria: str
    trigger: Trigger
    trigger_reason: str


@dataclass(frozen=True, slots=True)
class DraftedIdea:
    """An idea with its papers and, once it has been criticised, its review."""

    idea: IdeaText
    sources: tuple[Paper, ...]
    prior_work: tuple[Paper, ...] = ()  # closest first
    review: Review | None = None

    @classmethod
    def of(cls, card: Card, sources: Iterable[Paper]) -> "DraftedIdea":
        idea = IdeaText(
            sources=[],
            observation=card.problem,
            rationale=card.rationale,
            statement=f"{card.statement} {card.method_delta}",
            test=card.evaluation_plan,
            search_terms=[],
        )
        return cls(idea, tuple(sources))

    def __str__(self) -> str:
        return _labelled(
            {
                "Statement": self.idea.statement,
                "Observation": self.idea.observation,
                "Rationale": self.idea.rationale,
                "Test": self.idea.test,
                "Sources": ", ".join(paper.public_id for paper in self.sources),
                "Closest earlier papers": ", ".join(paper.public_id for paper in self.prior_work),
            }
        )

    @property
    def sketch(self) -> Card:
        """As much of a card as a search or a comparison needs."""
        sources = tuple(paper.id for paper in self.sources)
        return Card(statement=self.idea.statement, problem=self.idea.rationale, sources=sources)

    @property
    def total(self) -> int:
        review = self.review
        return review.novelty + review.feasibility + review.impact if review else 0

    @property
    def commission(self) -> str:
        """What the card's writer is given."""
        task = f"# The idea\n{self}"
        if review := self.review:
            task += f"\n\n# The critic\nObjection: {review.objection}\nAdvice: {review.improvement}"
        return task

    def checked(
        self, brief: Brief, answer: WrittenCard | UnusableAnswerError, view: Material
    ) -> Card | str:
        """The card that was written for it, or else the card's fault."""
        if not isinstance(answer, WrittenCard):
            return "It was not a complete card."
        shown = view.papers
        sources = tuple(shown[key].id if key in shown else key for key in view.ids(answer.sources))
        claims = {c.number: c for c in brief.knowledge.standing if set(c.paper_ids) & set(sources)}
        named = partial(_with_names, papers=shown.values())
        texts: dict[str, Any] = {name: named(text) for name, text in answer.texts().items()}
        card = Card(
            **texts,
            sources=sources,
            claims=tuple(number for number in dict.fromkeys(answer.claims) if number in claims),
            trigger=answer.trigger,
            trigger_reason=named(answer.trigger_reason),
            pilot_steps=tuple(named(step) for step in answer.pilot_steps if step.strip()),
            resources=named(answer.resources),
            stop_criteria=named(answer.stop_criteria),
        )
        quotes = (e.quote for c in claims.values() for e in c.evidence if e.paper_id in sources)
        papers = {paper.id: paper for paper in shown.values()}
        # The user's own idea may have begun with no source.
        return card_fault(card, papers, quotes, needs_source=bool(self.sources)) or card

    def scored(self, card: Card, rivals: int = 0) -> Card:
        """The card with the critic's scores. It has none if the critic passed over the idea."""
        if not (review := self.review):
            return card
        papers = (*self.sources, *self.prior_work)
        judged = f"the draft beside {counted(rivals, 'other')}" if rivals else "the idea"
        reason = [f"A separate review scored {judged}."]
        objection = _with_names(review.objection, papers)
        if objection and not fault(objection, [str(self), *(p.text for p in papers)], papers):
            reason.append(f"Its main objection: {objection}")
        return replace(
            card,
            novelty=review.novelty,
            feasibility=review.feasibility,
            impact=review.impact,
            score_reason=" ".join(reason),
        )


def ranked(group: Sequence[DraftedIdea], answer: Reviews) -> list[DraftedIdea]:
    """With their reviews, in the critic's order. Those that it did not rank follow by score."""
    reviews = {review.idea: review for review in answer.reviews}
    numbered = {n: replace(one, review=reviews.get(n)) for n, one in enumerate(group, 1)}
    by_score = sorted(numbered, key=lambda number: -numbered[number].total)
    return [numbered[n] for n in dict.fromkeys([*answer.ranking, *by_score]) if n in numbered]


def card_in_full(card: Card) -> str:
    names = ("title", "statement", "rationale", *CARD_FIELDS, "resources", "stop_criteria")
    texts = {name: getattr(card, name) for name in names}
    return _labelled({**texts, "pilot_steps": " ".join(card.pilot_steps)})


def _with_names(text: str, papers: Iterable[Paper]) -> str:
    """On one line, with a paper's name where the model wrote its id."""
    for paper in papers:
        if paper.public_id in text:
            written = rf"(?<![\w/.])(?:arXiv: ?)?{re.escape(paper.public_id)}(?:v\d+)?(?![\w/])"
            text = called(paper).join(re.split(written, text))
    return one_line(text)


def _labelled(texts: Mapping[str, str]) -> str:
    return "\n".join(f"{label}: {shorten(text, _LONGEST)}" for label, text in texts.items() if text)
