"""Papers as numbered sentences, in as few calls as the model's context allows."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.engine import Citation, Excerpt
from ckm_desktop.llm.failures import RefusedError
from ckm_desktop.llm.language_model import (
    LanguageModel,
    Request,
    TooLargeError,
    UnusableAnswerError,
    estimate_tokens,
)
from ckm_desktop.text.abstract import is_boilerplate, leaves_open
from ckm_desktop.text.roles import Role, roles
from ckm_desktop.text.sentences import sentences

_OPENER = re.compile(
    r"^(?:(?:In this (?:paper|work|study|article)|To this end|In light of this|In response"
    r"|To (?:address|tackle|solve|overcome|bridge|fill|mitigate) (?:this|these|the)(?: \w+)?"
    r"|Specifically|In particular|Furthermore|Moreover|Additionally|In addition|Besides|Therefore"
    r"|Finally|Notably|Here|Thus), )+"
)
_BUILDS = re.compile(
    r"\b[Ww]e (?:\w+ )?(?:propose|introduce|present|construct|build|create|curate|collect)\b"
)
_NAMES_IDEA = re.compile(r"\b(?:key|core|main|central) (?:idea|insight|design|innovation)")
_STATES_FIGURE = re.compile(r"\d\\?%|\d\.\d")


def without_opener(sentence: str) -> str:
    return _OPENER.sub("", sentence)


def abridged(abstract: str, tokens: int) -> list[str]:
    """The proposal, its mechanism and its result at any length, then what else fits; in order."""
    parts = sentences(abstract)
    labels = roles(parts)

    def where(*wanted: Role) -> list[int]:
        found = (n for n, role in enumerate(labels) if role in wanted)
        return [n for n in found if not is_boilerplate(parts[n])]

    own = where(Role.OBJECTIVE, Role.METHOD, Role.RESULT)
    if not own:
        return parts
    proposals = [n for n in own if labels[n] is Role.OBJECTIVE or _BUILDS.search(parts[n])] or own
    mechanism = [n for n in where(Role.METHOD) if n > proposals[0] and n not in proposals[:2]]
    mechanism.sort(key=lambda n: not _NAMES_IDEA.search(parts[n]))
    results = sorted(where(Role.RESULT), key=lambda n: not _STATES_FIGURE.search(parts[n]))
    kept = {*proposals[:2], *mechanism[:1], *(results or own[::-1])[:1]}
    # With its own work in a sentence or two, the rest of the abstract is the contribution.
    setting = where(Role.BACKGROUND) if len(own) < 3 else []
    sizes = [estimate_tokens(without_opener(part)) for part in parts]
    problem = where(Role.BACKGROUND)[-1:]
    left_open = [n for n in own if leaves_open(parts[n])]
    for n in (*left_open, *mechanism[:2], *problem, *results, *own, *setting):
        if sum(sizes[m] for m in {*kept, n}) <= tokens:
            kept.add(n)
    return [parts[n] for n in sorted(kept)]


MOST_TOKENS = 900  # of one paper: a long abstract and its passages


def within(lines: Iterable[str], tokens: int) -> list[str]:
    """The leading lines that fit."""
    kept = []
    for line in lines:
        tokens -= estimate_tokens(line) + 2
        if tokens < 0:
            break
        kept.append(line)
    return kept


class NumberedPapers:
    def __init__(self, excerpts: Sequence[Excerpt], abstract_tokens: int, tokens_each: int) -> None:
        self.papers = {number: item.paper for number, item in enumerate(excerpts, 1)}
        self._sentences = {
            number: within(
                [*abridged(item.paper.abstract, abstract_tokens), *item.passages],
                tokens_each - estimate_tokens(item.paper.title),
            )
            for number, item in enumerate(excerpts, 1)
        }

    def __str__(self) -> str:
        return "\n\n".join(
            "\n".join(
                [f"Paper {number}: {paper.title}"]
                + [f"{n} {without_opener(s)}" for n, s in enumerate(self._sentences[number], 1)]
            )
            for number, paper in self.papers.items()
        )

    def citation(self, paper: int, sentence: int) -> Citation | None:
        shown = self._sentences.get(paper, [])
        if 1 <= sentence <= len(shown):
            return Citation(self.papers[paper].id, shown[sentence - 1])
        return None

    def citations(self, references: Iterable[str]) -> tuple[Citation, ...]:
        """The sentences that references such as "3.2" name, without those that do not exist."""
        numbers = (re.search(r"(?<!\d)(\d{1,3})\D+(\d{1,3})(?!\d)", text) for text in references)
        found = (self.citation(int(pair[1]), int(pair[2])) for pair in numbers if pair)
        return tuple(citation for citation in found if citation)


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
    abstract_tokens: int
    output_per_paper: int
    preamble: Callable[[Sequence[Excerpt], int], str]  # given a batch and its token allowance

    def run(
        self, excerpts: Sequence[Excerpt], stage: str, job: Job
    ) -> list[tuple[NumberedPapers, T]]:
        """Each batch with its answer. A batch that fails is halved; a lone paper is left out."""
        size = math.ceil(len(excerpts) / math.ceil(len(excerpts) / self.most_papers))
        waiting = [excerpts[start : start + size] for start in range(0, len(excerpts), size)]
        answered: list[tuple[NumberedPapers, T]] = []
        failures: list[UnusableAnswerError] = []
        while waiting:
            batches = [fitted for batch in waiting for fitted in self._fitted(batch)]
            answers = self.model.ask_all([request for *_, request in batches], job, stage)
            waiting = []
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
        return answered

    def _fitted(
        self, batch: Sequence[Excerpt]
    ) -> list[tuple[Sequence[Excerpt], NumberedPapers, Request[T]]]:
        max_output = self.output_per_paper * (len(batch) + 3)
        room = self.model.room(self.instructions, self.schema, max_output)
        alone = len(batch) == 1
        allowance = (
            min(MOST_TOKENS, require_room(self.model, room) * 3 // 5) if alone else MOST_TOKENS
        )
        shown = NumberedPapers(batch, self.abstract_tokens, allowance)
        material = f"{self.preamble(batch, room // 3)}\n\n{shown}"
        if estimate_tokens(material) > room and not alone:
            return [fitted for half in _halves(batch) for fitted in self._fitted(half)]
        return [(batch, shown, Request(self.instructions, material, self.schema, max_output))]


def _halves(batch: Sequence[Excerpt]) -> list[Sequence[Excerpt]]:
    middle = len(batch) // 2
    return [batch[:middle], batch[middle:]]
