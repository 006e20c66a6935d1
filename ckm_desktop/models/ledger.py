"""A model's account in the notebook: saved responses, the budget, and calls under way."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.settings import EngineChoice, Role
from ckm_desktop.domain.text import dollars
from ckm_desktop.models.failures import BudgetError
from ckm_desktop.models.request import Request, schema_text
from ckm_desktop.models.waiting import POLL_SECONDS, finishes, in_background
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.calls import Call, Receipt

T = TypeVar("T")
A = TypeVar("A", bound=BaseModel)

ABANDONED_SECONDS = 20.0  # how long a resumed run waits for the call that its Cancel left behind

# Shared by every model of the process, by notebook and digest.
_asking: set[tuple[Notebook, str]] = set()
_unanswered: dict[tuple[Notebook, str], Future[Any]] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Outcome(Generic[T]):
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

    @contextmanager
    def turn(self, digest: str, job: Job) -> Iterator[str | None]:
        """Wait for anyone who is asking the same, then give the saved response, if any."""
        key = (self.notebook, digest)
        while True:
            with _lock:
                if key not in _asking:
                    _asking.add(key)
                    break
            job.sleep(POLL_SECONDS)
        try:
            if abandoned := _unanswered.get(key):
                finishes(abandoned, job, ABANDONED_SECONDS)
            saved = self.notebook.calls.saved_response(digest)
            if saved is not None:
                self.notebook.calls.note_reuse(self._call(digest))
            yield saved
        finally:
            _asking.discard(key)

    def start(
        self, digest: str, most: float | None, seconds: float, call: Callable[[], Outcome[T]]
    ) -> Future[Outcome[T]]:
        """Make a call that costs at most so much. It is saved even if nobody waits for it."""
        calls, budget = self.notebook.calls, self.notebook.preferences.settings().monthly_budget
        entry = self._call(digest)
        call_id = calls.reserve(entry, most, budget, seconds)
        if call_id is None:
            raise BudgetError(
                f"Paused, because the next call could exceed this month's budget of "
                f"{dollars(budget or 0)} ({dollars(calls.spent(entry.day))} is spent); "
                "raise the budget in Settings, or run again next month."
            )

        def call_and_save() -> Outcome[T]:
            with closing(self.notebook.database):
                try:
                    outcome = call()
                except Exception:
                    calls.release(call_id)
                    raise
                calls.settle(call_id, outcome.receipt)
                return outcome

        key = (self.notebook, digest)
        future = _unanswered[key] = in_background(call_and_save)
        future.add_done_callback(lambda _: _unanswered.pop(key, None))
        return future

    def _call(self, digest: str) -> Call:
        return Call(digest, self.topic_id, self.role, self.choice.model, self.today())
