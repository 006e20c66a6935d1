"""A language model drafts many ideas, criticises them beside prior art, and writes up the best.

That is three rounds of calls. A card that fails the checks is sent back once, in a fourth.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.hypothesis import Card
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.turns import in_turns
from ckm_desktop.cycle.engine import Brief, Proposals, Signal
from ckm_desktop.cycle.prompted import responses
from ckm_desktop.cycle.prompted.batches import require_room
from ckm_desktop.cycle.prompted.ideas import (
    DraftedIdea,
    Ideas,
    Reviews,
    Ruling,
    WrittenCard,
    card_in_full,
    ranked,
)
from ckm_desktop.cycle.prompted.view import (
    Line,
    Material,
    abstracts,
    claim_lines,
    earlier_hypotheses,
    fitted,
    notebook_view,
    signal_lines,
)
from ckm_desktop.hypotheses.cards import without_repeats
from ckm_desktop.hypotheses.checks import restated
from ckm_desktop.hypotheses.prior_work import prior_work_of_drafts
from ckm_desktop.llm.failures import TooLargeError, UnusableAnswerError
from ckm_desktop.llm.language_model import LanguageModel
from ckm_desktop.llm.request import Effort, Request
from ckm_desktop.workspace import Workspace

T = TypeVar("T", bound=BaseModel)

ANGLES = (
    "Start from an overlooked cost. Follow where the time, money, error or harm really goes when "
    "these methods are used as intended. What does a reported gain leave out, or move elsewhere? "
    "What is treated as free or constant, but depends on a choice that could be made differently?",
    "Start from an unused signal. What do these methods or studies already compute, measure or "
    "record, and then discard or average away? Which decision that is now made blind could it "
    "inform, and why should it carry that information?",
    "Start from a wrong assumption. What do most of these papers take for granted, about their "
    "objective, their measure or the cause of their effect, that some result here puts in doubt? "
    "Where results disagree, what hidden variable would make both true? What should then change?",
)
DRAFTS_PER_CARD = 4
MOST_IDEAS_PER_CALL = 10
TOKENS_PER_IDEA, TOKENS_PER_REVIEW, TOKENS_PER_CARD, TOKENS_FOR_CHANGES = 330, 200, 1100, 900
ROOM_PER_IDEA = 1100  # to review one beside its sources and prior work
NOTEBOOK_TOKENS = 32_000  # whatever the context, so that the cost stays flat
CLAIMS_PER_CARD = 16
CONTEXT_TO_MEND = 8192


@dataclass(frozen=True)
class _Question(Generic[T]):
    """A request whose material is made to fit the room that the model has."""

    prompt: str
    schema: type[T]
    max_output: int
    reasoning: Effort
    view: Callable[[int], Material]
    sample: int = 0


class PromptedGenerator:
    def __init__(self, workspace: Workspace, model: LanguageModel) -> None:
        self.name = model.name
        self._workspace = workspace
        self._model = model
        self._own_words = model.disclosure().unrestricted

    def detect(self, brief: Brief, job: Job) -> list[Signal]:
        view = partial(notebook_view, brief, own_words=self._own_words)
        question = _Question("detect", responses.DetectedChanges, TOKENS_FOR_CHANGES, "low", view)
        [(answer, _)] = _answered(self._ask([question], job, "Looking for what changed"))
        known = brief.knowledge.by_number()
        return [
            Signal(change.trigger, claims, one_line(change.description))
            for change in answer.changes
            if (claims := tuple(number for number in change.claims if number in known))
        ]

    def propose(self, brief: Brief, count: int, job: Job) -> Proposals:
        drafts, faults = self._draft(brief, count, job)
        if faults and not drafts:
            drafts, faults = self._draft(brief, count, job, _rejection(faults[0]))
        drafts = self._with_prior_work(brief, self._fresh(brief, drafts, job), job)
        best = self._review(brief, drafts, job)[:count]
        written = self._write(brief, [(one, one.commission) for one in best], job)
        cards = tuple(
            candidate.scored(card, rivals=len(drafts) - 1)
            for card, candidate in zip(written, best, strict=True)
            if isinstance(card, Card)
        )
        # A faulty draft counts only if it cost the user a card.
        return Proposals(cards, len(best) - len(cards) + min(len(faults), count - len(best)))

    def refine(self, brief: Brief, card: Card, instruction: str, job: Job) -> Card:
        """The card as the user asks for it. The critic scores it, but cannot reject it."""
        task = f"# The card\n{card_in_full(card)}\n\n# The researcher asks\n{instruction}"
        [refined] = self._write(brief, [(self._candidate(brief, card, job), task)], job)
        if not isinstance(refined, Card):
            raise ModelError(
                f"{self.name} twice wrote a card that failed the checks; reword the instruction "
                f"and try again. {refined}"
            )
        [[reviewed]] = self._reviewed(brief, [[self._candidate(brief, refined, job)]], job)
        return reviewed.scored(refined)

    def develop(self, brief: Brief, card: Card, job: Job) -> Card | None:
        """A given idea, criticised and written up. None if the result fails the checks."""
        [[reviewed]] = self._reviewed(brief, [[self._candidate(brief, card, job)]], job)
        [written] = self._write(brief, [(reviewed, reviewed.commission)], job)
        return reviewed.scored(written) if isinstance(written, Card) else None

    def _draft(
        self, brief: Brief, count: int, job: Job, complaint: str = ""
    ) -> tuple[list[DraftedIdea], list[str]]:
        """The drafts that rest on listed papers and restate none, and the faults of the others."""
        wanted = DRAFTS_PER_CARD * count
        fitting = max(1, self._model.context_tokens // (6 * TOKENS_PER_IDEA))
        each = min(math.ceil(wanted / len(ANGLES)), fitting, MOST_IDEAS_PER_CALL)
        calls = max(len(ANGLES), math.ceil(2 * count / each))

        def question(number: int) -> _Question[Ideas]:
            angle = ANGLES[number % len(ANGLES)]
            closing = f"# Your task\n{_lines(angle, brief.focus, complaint)}\nIdeas wanted: {each}"
            view = partial(
                notebook_view,
                brief,
                own_words=self._own_words,
                closing=closing,
                part=number,
                parts=calls,
            )
            return _Question(
                "draft_ideas", Ideas, TOKENS_PER_IDEA * each + 100, "medium", view, number
            )

        answers = self._ask(list(map(question, range(calls))), job, "Drafting ideas")
        drafts, faults = [], []
        for answer, view in _answered(answers):
            for idea in answer.ideas[:each]:
                cited = view.ids(idea.sources)
                sources = tuple(view.papers[key] for key in cited if key in view.papers)
                if not sources or not idea.statement:
                    example = next(iter(view.papers), "")
                    faults.append(f"An idea needs a statement, and sources such as {example}.")
                elif paper := restated(idea.statement, sources):
                    faults.append(f"An idea restated what {paper.public_id} has already done.")
                else:
                    drafts.append(DraftedIdea(idea, sources))
        return drafts, faults

    def _fresh(self, brief: Brief, drafts: Sequence[DraftedIdea], job: Job) -> list[DraftedIdea]:
        """Without those that cite a dismissed paper or repeat another, before any is paid for."""
        dismissed = self._workspace.notebook.reading.dismissed(brief.topic.id)
        by_sketch = {d.sketch: d for d in drafts if dismissed.isdisjoint(d.sketch.sources)}
        earlier = [hypothesis.card for hypothesis in (*brief.earlier, *brief.elsewhere)]
        kept = without_repeats(by_sketch, earlier, len(drafts), self._workspace, job)
        return [by_sketch[sketch] for sketch in kept]

    def _with_prior_work(
        self, brief: Brief, drafts: Sequence[DraftedIdea], job: Job
    ) -> list[DraftedIdea]:
        searches = [(draft.sketch, draft.idea.search_terms) for draft in drafts]
        as_of = brief.window.span.end
        found = prior_work_of_drafts(self._workspace, brief.topic, searches, as_of, job)
        disclosure = self._model.disclosure()
        return [
            replace(draft, prior_work=tuple(disclosure.papers(papers)))
            for draft, papers in zip(drafts, found, strict=True)
        ]

    def _review(self, brief: Brief, drafts: Sequence[DraftedIdea], job: Job) -> list[DraftedIdea]:
        """Those that the critic does not reject, best first.

        A small context compares them in groups, whose winners are then ordered by their scores.
        """
        room = self._model.room(prompt("review_ideas"), Reviews, 0)
        at_once = max(2, min(room, NOTEBOOK_TOKENS) // (ROOM_PER_IDEA + TOKENS_PER_REVIEW))
        calls = math.ceil(len(drafts) / at_once)
        groups = self._reviewed(brief, [drafts[n::calls] for n in range(calls)], job)
        placed = [
            (draft.review is None, place, -draft.total, draft)
            for group in groups
            for place, draft in enumerate(group)
            if draft.review is None or draft.review.verdict is Ruling.SOUND
        ]
        return [draft for *_, draft in sorted(placed, key=lambda entry: entry[:-1])]

    def _reviewed(
        self, brief: Brief, groups: Sequence[Sequence[DraftedIdea]], job: Job
    ) -> list[list[DraftedIdea]]:
        """Each group with its reviews, in the critic's order."""

        def question(group: Sequence[DraftedIdea]) -> _Question[Reviews]:
            sections = {
                "Sources": abstracts(in_turns(draft.sources for draft in group)),
                "Earlier papers": abstracts(in_turns(draft.prior_work for draft in group)),
                **earlier_hypotheses(brief, own_words=self._own_words),
            }
            ideas = (f"# Idea {number}\n{draft}" for number, draft in enumerate(group, 1))
            view = partial(fitted, brief, sections, closing=_lines(*ideas, brief.focus, gap=2))
            output = TOKENS_PER_REVIEW * len(group) + 100
            return _Question("review_ideas", Reviews, output, "low", view)

        answers = self._ask(list(map(question, groups)), job, "Criticising the ideas")
        if not all(isinstance(answer, Reviews) for answer, _ in answers):
            job.notice(f"{self.name} gave no usable review of some ideas, so they have no scores.")
        return [
            ranked(group, answer) if isinstance(answer, Reviews) else list(group)
            for group, (answer, _) in zip(groups, answers, strict=True)
        ]

    def _write(
        self, brief: Brief, tasks: Sequence[tuple[DraftedIdea, str]], job: Job
    ) -> list[Card | str]:
        """For each task its card, or else the fault that it still had when it was sent back."""
        questions = [self._card_question(brief, *task) for task in tasks]
        answers = self._ask(questions, job, "Writing the cards")
        _answered(answers)
        cards = [
            one.checked(brief, *answer) for (one, _), answer in zip(tasks, answers, strict=True)
        ]
        again = {
            number: self._card_question(
                brief, candidate, _lines(task, self._rejected(answers[number][0], complaint), gap=2)
            )
            for number, (candidate, task) in enumerate(tasks)
            if isinstance(complaint := cards[number], str)
        }
        repairs = self._ask(list(again.values()), job, "Correcting the cards")
        for number, answer in zip(again, repairs, strict=True):
            cards[number] = tasks[number][0].checked(brief, *answer)
        return cards

    def _rejected(self, answer: WrittenCard | UnusableAnswerError, complaint: str) -> str:
        """A model that sees its own card can mend the one fault without making another."""
        if not isinstance(answer, WrittenCard) or self._model.context_tokens < CONTEXT_TO_MEND:
            return _rejection(complaint)
        card = shorten(answer.model_dump_json(), 6 * TOKENS_PER_CARD)
        return f"{_rejection(complaint)} Correct that, and keep the rest of it:\n{card}"

    def _card_question(
        self, brief: Brief, candidate: DraftedIdea, task: str
    ) -> _Question[WrittenCard]:
        sources = {paper.id for paper in candidate.sources}
        claims = [c for c in brief.knowledge.standing if not sources.isdisjoint(c.paper_ids)]
        claims = claims[-CLAIMS_PER_CARD:]
        numbers = {claim.number for claim in claims}
        signals = [signal for signal in brief.signals if not numbers.isdisjoint(signal.claims)]
        sections: dict[str, list[Line]] = {
            "Sources": abstracts(candidate.sources),
            "Closest earlier papers": abstracts(candidate.prior_work),
            "Claims": claim_lines(brief, claims, own_words=self._own_words),
            "Detected changes": signal_lines(signals),
        }
        view = partial(fitted, brief, sections, closing=task)
        return _Question("write_card", WrittenCard, TOKENS_PER_CARD, "low", view)

    def _candidate(self, brief: Brief, card: Card, job: Job) -> DraftedIdea:
        sources = self._workspace.notebook.papers.many(card.sources)
        return self._with_prior_work(brief, [DraftedIdea.of(card, sources)], job)[0]

    def _ask(
        self, questions: Sequence[_Question[T]], job: Job, stage: str
    ) -> list[tuple[T | UnusableAnswerError, Material]]:
        """Each answer with what the model saw. What proves too large is asked again, in brief."""

        def request(question: _Question[T], share: int) -> tuple[Request[T], Material]:
            instructions, schema, output = (
                prompt(question.prompt),
                question.schema,
                question.max_output,
            )
            room = require_room(self._model, self._model.room(instructions, schema, output))
            view = question.view(min(room, NOTEBOOK_TOKENS) // share)
            asked = Request(instructions, view.text, schema, output, sample=question.sample)
            if share == 1:
                return replace(asked, reasoning=question.reasoning), view
            return replace(asked, max_output=output * 3 // 2), view

        results: dict[int, tuple[T | UnusableAnswerError, Material]] = {}
        waiting: Sequence[int] = range(len(questions))
        for share in (1, 2):
            made = [request(questions[number], share) for number in waiting]
            answers = self._model.ask_all([asked for asked, _ in made], job, stage)
            for number, answer, (_, view) in zip(waiting, answers, made, strict=True):
                results[number] = answer, view
            waiting = [n for n in waiting if isinstance(results[n][0], TooLargeError)]
        return list(results.values())


def _answered(
    answers: Sequence[tuple[T | UnusableAnswerError, Material]],
) -> list[tuple[T, Material]]:
    """The usable ones. If there is none, the window stops, so that it can be run again."""
    usable = [(one, view) for one, view in answers if not isinstance(one, UnusableAnswerError)]
    if answers and not usable and isinstance(error := answers[0][0], UnusableAnswerError):
        raise error
    return usable


def _rejection(complaint: str) -> str:
    return f"A first answer was rejected. {complaint}"


def _lines(*texts: str, gap: int = 1) -> str:
    return ("\n" * gap).join(filter(None, texts))
