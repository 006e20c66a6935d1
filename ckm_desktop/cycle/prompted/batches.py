"""Papers as numbered sentences, in as few calls as the model's context allows."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line
from ckm_desktop.cycle.engine import Citation, Excerpt
from ckm_desktop.llm.failures import RefusedError
from ckm_desktop.llm.language_model import (
    LanguageModel,
    Request,
    TooLargeError,
    UnusableAnswerError,
    estimate_tokens,
)
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.grounding import fault, unsupported_figures
from ckm_desktop.text.sentences import sentences

MOST_TOKENS = 2400  # of one paper: the longest structured abstract, and its passages
KNOWLEDGE_TOKENS = 4000
TITLE_TOKENS = 40
LONGEST_CLAIM = 400  # characters


def within(lines: Iterable[str], tokens: int) -> list[str]:
    """The leading lines that fit."""
    kept = []
    for line in lines:
        tokens -= estimate_tokens(line) + 2
        if tokens < 0:
            break
        kept.append(line)
    return kept


def sentences_within(excerpt: Excerpt, tokens: int) -> list[str]:
    """The abstract and the passages, in order. If they do not fit, the most telling that do."""
    every = [*sentences(excerpt.paper.abstract), *excerpt.passages]
    if len(within(every, tokens)) == len(every):
        return every
    abstract = parse(excerpt.paper)
    telling = [
        abstract.contribution,
        *abstract.results[:1],
        *abstract.problems[:1],
        *abstract.limitations[:1],
        *abstract.results,
        *abstract.method,
    ]
    # A parsed sentence has lost its heading, such as "RESULTS:".
    first = [line for text in telling if text for line in every if line.endswith(text)]
    kept: list[str] = []
    for line in dict.fromkeys([*first, *every]):
        kept = within([*kept, line], tokens)
    return [line for line in every if line in kept]


class NumberedPapers:
    """Papers as a model sees them, and the check of what it says about them."""

    def __init__(self, shown: Iterable[tuple[Paper, Sequence[str]]]) -> None:
        self.papers: dict[int, Paper] = {}
        self._sentences: dict[int, Sequence[str]] = {}
        for number, (paper, lines) in enumerate(shown, 1):
            self.papers[number], self._sentences[number] = paper, lines

    def __str__(self) -> str:
        return self.written(self.papers)

    def written(self, numbers: Iterable[int]) -> str:
        return "\n\n".join(
            "\n".join(
                [f"Paper {number}: {one_line(self.papers[number].title)}"]
                + [f"{n} {one_line(line)}" for n, line in enumerate(self._sentences[number], 1)]
            )
            for number in numbers
        )

    def citations(self, paper: int, numbers: Iterable[int]) -> tuple[Citation, ...]:
        """A paper's sentences in order, without those that do not exist."""
        wanted = set(numbers)
        shown = enumerate(self._sentences.get(paper, []), 1)
        return tuple(Citation(self.papers[paper].id, line) for n, line in shown if n in wanted)

    def support(self, text: str, cited: Sequence[Citation]) -> tuple[Citation, ...]:
        """What the text cites, or nothing if it has a figure or a reference that is not there.

        Models often take a figure from the next sentence; that sentence is then cited too.
        """
        if not (text and cited):
            return ()
        cited, ids = list(cited), {citation.paper_id for citation in cited}
        numbers = [number for number, paper in self.papers.items() if paper.id in ids]
        missing = unsupported_figures(text, (citation.quote for citation in cited))
        for number in numbers:
            for line in self._sentences[number] if missing else ():
                left = unsupported_figures(text, [line, *(c.quote for c in cited)])
                if left != missing:
                    cited.append(Citation(self.papers[number].id, line))
                    missing = left
        faulty = fault(text, (c.quote for c in cited), (self.papers[n] for n in numbers))
        return () if faulty else tuple(cited)


T = TypeVar("T", bound=BaseModel)

LEAST_ROOM = 300  # tokens of material below which a prompt is pointless
# One paper may upset a model's filter. Failing on this many, and on all, is the model's fault.
FEWEST_TO_BLAME_MODEL = 3
FRUITLESS_CALLS = 6


def require_room(model: LanguageModel, room: int) -> int:
    if room < LEAST_ROOM:
        raise ModelError(
            f"The context of {model.name} ({model.context_tokens:,} tokens) is too small; "
            "raise it to 4,096 or more on its server and in Settings."
        )
    return room


@dataclass(frozen=True)
class BatchTask(Generic[T]):
    model: LanguageModel
    instructions: str
    schema: type[T]
    most_papers: int
    output_per_paper: int
    preamble: Callable[[Sequence[Excerpt], int], str]  # given a batch and its token allowance

    def run(
        self, excerpts: Sequence[Excerpt], others: Sequence[Request[Any]], stage: str, job: Job
    ) -> tuple[list[tuple[NumberedPapers, T]], list[Any]]:
        """Each batch with its answer. A batch that fails is halved; a lone paper is left out.

        The other requests go out with the first batches, and their answers come second.
        """
        size = math.ceil(len(excerpts) / math.ceil(len(excerpts) / self.most_papers))
        waiting = [excerpts[start : start + size] for start in range(0, len(excerpts), size)]
        answered: list[tuple[NumberedPapers, T]] = []
        failures: list[UnusableAnswerError] = []
        other_answers: list[Any] = []
        while waiting:
            batches = [fitted for batch in waiting for fitted in self._fitted(batch)]
            answers = self.model.ask_all([*others, *(last for *_, last in batches)], job, stage)
            other_answers += answers[: len(others)]
            answers, others, waiting = answers[len(others) :], [], []
            for (batch, shown, _), answer in zip(batches, answers, strict=True):
                if not isinstance(answer, UnusableAnswerError):
                    answered.append((shown, answer))
                    continue
                failures.append(answer)
                waiting += _halves(batch) if len(batch) > 1 else []
            # Smaller batches may yet cure an overflow or leave out a refused paper.
            curable = failures and isinstance(failures[-1], TooLargeError | RefusedError)
            patience = FRUITLESS_CALLS * (3 if curable else 1)
            hopeless = not answered and (not waiting or len(failures) >= patience)
            if hopeless and len(excerpts) >= FEWEST_TO_BLAME_MODEL:
                raise failures[-1]
        return answered, other_answers

    def _fitted(
        self, batch: Sequence[Excerpt]
    ) -> list[tuple[Sequence[Excerpt], NumberedPapers, Request[T]]]:
        max_output = self.output_per_paper * (len(batch) + 2)
        room = self.model.room(self.instructions, self.schema, max_output)
        alone = len(batch) == 1
        # The knowledge keeps a share of a small context, or nothing could be confirmed or answered.
        for_knowledge = min(room // 3, KNOWLEDGE_TOKENS)
        each = MOST_TOKENS
        if alone:
            each = min(each, require_room(self.model, room) - for_knowledge - TITLE_TOKENS)
        shown = NumberedPapers((item.paper, sentences_within(item, each)) for item in batch)
        material = f"{self.preamble(batch, for_knowledge)}\n\n{shown}"
        if estimate_tokens(material) > room and not alone:
            return [fitted for half in _halves(batch) for fitted in self._fitted(half)]
        return [(batch, shown, Request(self.instructions, material, self.schema, max_output))]


def _halves(batch: Sequence[Excerpt]) -> list[Sequence[Excerpt]]:
    middle = len(batch) // 2
    return [batch[:middle], batch[middle:]]
