"""Reading many papers in as few calls as the model's context allows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.domain.errors import ModelError
from ckm_desktop.domain.job import Job
from ckm_desktop.metabolism.engine import Excerpt
from ckm_desktop.metabolism.prompted.numbering import MOST_TOKENS, NumberedPapers
from ckm_desktop.models.failures import RefusedError
from ckm_desktop.models.language_model import (
    LanguageModel,
    Request,
    TooLargeError,
    UnusableAnswerError,
    estimate_tokens,
)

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
