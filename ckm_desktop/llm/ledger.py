"""A model's account in the notebook: saved responses, the budget, and calls under way."""

import hashlib
import json
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.core.job import POLL_SECONDS, Job, finishes, in_background
from ckm_desktop.core.settings import EngineChoice, Role
from ckm_desktop.core.strings import dollars
from ckm_desktop.llm import catalogue
from ckm_desktop.llm.failures import BudgetError
from ckm_desktop.llm.request import Request, schema_text
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.calls import ASSUMED_PRICE, Call, Price, Receipt

T = TypeVar("T")
A = TypeVar("A", bound=BaseModel)

ABANDONED_SECONDS = 20.0  # how long a resumed run waits for the call that its Cancel left behind


def given_price(notebook: Notebook, choice: EngineChoice) -> Price | None:
    return notebook.calls.given_price(choice.server, choice.model)


def price_notice(notebook: Notebook, choice: EngineChoice) -> str:
    """A sentence if the model counts at the assumed price, else nothing."""
    if given_price(notebook, choice) or catalogue.price(choice, 1, 1) is not None:
        return ""
    return (
        f"The price of {choice.model} is unknown, so it counts at {dollars(ASSUMED_PRICE.input)} "
        f"in and {dollars(ASSUMED_PRICE.output)} out per million tokens; give its real price, "
        "or 0 if it is free, in Settings or with `ckm engine price`."
    )


@dataclass(frozen=True)
class CallResult(Generic[T]):
    answer: T | Exception
    receipt: Receipt


@dataclass(frozen=True)
class Ledger:
    notebook: Notebook
    choice: EngineChoice
    role: Role
    topic_id: int | None
    today: Callable[[], date]

    def digest(self, request: Request[A]) -> str:
        """The same for the same question to the same model, whichever topic or role asks."""
        model = [self.choice.provider, self.choice.base_url, self.choice.model]
        question = [request.instructions, request.material, schema_text(request.schema)]
        identity = [*model, *question, request.temperature, request.sample]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()

    def known_cost(
        self, read: int, written: int, cache_reads: int = 0, cache_writes: int = 0
    ) -> float | None:
        """US dollars for so many tokens, at the user's price or else the list price."""
        if price := given_price(self.notebook, self.choice):
            return price.of(read, written)
        return catalogue.price(self.choice, read, written, cache_reads, cache_writes)

    @contextmanager
    def turn(self, digest: str, job: Job) -> Iterator[str | None]:
        """Wait for anyone who is asking the same, then give the saved response, if any."""
        calls, me = self.notebook.calls, object()
        while calls.askers.setdefault(digest, me) is not me:
            job.sleep(POLL_SECONDS)
        try:
            if abandoned := calls.unanswered.get(digest):
                finishes(abandoned, job, ABANDONED_SECONDS)
            saved = calls.saved_response(digest)
            if saved is not None:
                calls.note_reuse(self._call(digest))
            yield saved
        finally:
            del calls.askers[digest]

    def start(
        self, digest: str, most: float, seconds: float, call: Callable[[], CallResult[T]]
    ) -> Future[CallResult[T]]:
        """Make a call that costs at most so much. It is saved even if nobody waits for it."""
        calls, budget = self.notebook.calls, self.notebook.preferences.settings().monthly_budget
        entry = self._call(digest)
        call_id = calls.reserve(entry, most, budget, seconds)
        if call_id is None:
            assumption = price_notice(self.notebook, self.choice)
            raise BudgetError(
                f"Paused, because the next call could exceed this month's budget of "
                f"{dollars(budget or 0)} ({dollars(calls.spent(entry.day))} is spent); "
                f"raise the budget in Settings, or run again next month. {assumption}".strip()
            )

        def call_and_save() -> CallResult[T]:
            with closing(self.notebook.database):
                try:
                    outcome = call()
                except Exception:
                    calls.release(call_id)
                    raise
                calls.settle(call_id, outcome.receipt)
                return outcome

        future = calls.unanswered[digest] = in_background(call_and_save)
        future.add_done_callback(lambda _: calls.unanswered.pop(digest, None))
        return future

    def _call(self, digest: str) -> Call:
        choice = self.choice
        return Call(digest, self.topic_id, self.role, choice.model, self.today(), choice.server)
