"""One interface to every provider: ask for a Pydantic model, and get one or a clear failure."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from ckm_desktop.domain.errors import ModelError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.settings import Provider
from ckm_desktop.models import catalogue, failures
from ckm_desktop.models.addresses import is_hosted
from ckm_desktop.models.answers import InvalidAnswerError, parse_answer
from ckm_desktop.models.failures import TooLargeError, UnusableAnswerError
from ckm_desktop.models.keys import redact
from ckm_desktop.models.ledger import Ledger, Outcome
from ckm_desktop.models.provider import Adapter, Ending, Prompt, Reply, open_adapter
from ckm_desktop.models.request import Request, estimate_tokens, fixed_tokens
from ckm_desktop.models.waiting import finishes, interruptibly, with_retries
from ckm_desktop.notebook.calls import Receipt
from ckm_desktop.notebook.disclosure import Disclosure

__all__ = [
    "LanguageModel",
    "Request",
    "TooLargeError",
    "UnusableAnswerError",
    "estimate_tokens",
]

T = TypeVar("T", bound=BaseModel)

CALLS_AT_ONCE = 4
HOSTED_SECONDS = 240.0
LOCAL_SECONDS = 1200.0  # a laptop may have to load the model, then write a few tokens a second
TOKENIZER_MARGIN = 1.15  # how far a model's count may exceed the estimate
SMALLEST_CONTEXT = 1024


class LanguageModel:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._choice = choice = ledger.choice
        self._facts = catalogue.facts(choice)
        self._adapter: Adapter | None = None
        self._plain = False  # whether the server accepts requests only without their options
        self.name = choice.model
        self.family = catalogue.family(choice.model)
        self.hosted = is_hosted(choice)

    @cached_property
    def context_tokens(self) -> int:
        """The first use may ask a compatible server."""
        choice = self._choice
        if choice.context_tokens or choice.provider is not Provider.COMPATIBLE:
            return choice.context_tokens or self._facts.context
        from ckm_desktop.models.local import served_context

        # Ollama tells only while the model is loaded, so the last answer is remembered.
        preferences = self._ledger.notebook.preferences
        name = f"context of {choice.model} at {choice.base_url}"
        remembered = preferences.get(name, int, self._facts.context)
        tokens = served_context(choice) or remembered
        if tokens != remembered:
            preferences.set(name, tokens)
        return tokens

    def room(self, instructions: str, schema: type[BaseModel], max_output: int) -> int:
        """How many tokens of material, by `estimate_tokens`, fit beside these."""
        for_input = int((self.context_tokens - max_output) / TOKENIZER_MARGIN)
        return max(0, for_input - fixed_tokens(instructions, schema))

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return catalogue.price(self._choice, input_tokens, output_tokens)

    def disclosure(self) -> Disclosure:
        """What this model may be shown. Ask before putting anything of the notebook in a prompt."""
        return Disclosure(self._ledger.notebook, leaves_machine=self.hosted)

    def ask(self, request: Request[T], job: Job) -> T:
        job.check()
        request = replace(request, material=self.disclosure().redacted(request.material))
        digest = self._ledger.digest(request)
        with self._ledger.turn(digest, job) as saved:
            if saved is not None:
                with suppress(InvalidAnswerError):  # the schema's validators may have changed
                    return parse_answer(saved, request.schema)
            if request.input_tokens >= self.context_tokens:
                raise failures.overflowed(self._choice)
            try:
                return self._ask_provider(request, digest, job)
            except InvalidAnswerError as fault:
                advice = f"Your last answer was invalid ({fault}). Answer with valid JSON only."
            try:
                again = replace(request, material=f"{request.material}\n\n{advice}")
                return self._ask_provider(again, digest, job)
            except InvalidAnswerError:
                raise UnusableAnswerError(
                    f"{self.name} twice answered with invalid JSON; "
                    "run again, or choose a stronger model in Settings."
                ) from None

    def ask_all(
        self, requests: Sequence[Request[T]], job: Job, stage: str
    ) -> list[T | UnusableAnswerError]:
        """Answers in order. After any other failure, calls under way are saved and none starts."""
        if not requests:
            return []
        job.report(stage, 0, len(requests))
        stopping = threading.Event()

        def ask_one(request: Request[T]) -> T | UnusableAnswerError | None:
            if stopping.is_set():
                return None
            try:
                with closing(self._ledger.notebook.database):
                    return self.ask(request, job)
            except UnusableAnswerError as error:
                return error
            except Exception:
                stopping.set()
                raise

        with ThreadPoolExecutor(self._calls_at_once(requests)) as pool:
            futures = [pool.submit(ask_one, request) for request in requests]
            try:
                for done, future in enumerate(as_completed(futures), 1):
                    if future.result() is not None:
                        job.report(stage, done, len(requests))
            except KeyboardInterrupt:
                job.cancel()
                raise
        return [answer for future in futures if (answer := future.result()) is not None]

    def _calls_at_once(self, requests: Sequence[Request[Any]]) -> int:
        """A local server may share one context among the calls that it is answering."""
        if self.hosted:
            return CALLS_AT_ONCE
        largest = max(r.input_tokens * TOKENIZER_MARGIN + r.max_output for r in requests)
        return max(1, min(CALLS_AT_ONCE, int(self.context_tokens / largest)))

    def _ask_provider(self, request: Request[T], digest: str, job: Job, plain: bool = False) -> T:
        retirement = catalogue.retirement(self._choice, self._ledger.role, self._ledger.today())
        plain = plain or self._plain
        try:
            answer = with_retries(lambda: self._attempt(request, digest, job, plain), job)
        except failures.UnknownModelError as error:
            raise ModelError(retirement or str(error)) from None
        except failures.RejectedError:
            if plain:
                raise
            answer = self._ask_provider(request, digest, job, plain=True)
            self._plain = True
        if retirement:
            job.notice(retirement)
        return answer

    def _attempt(self, request: Request[T], digest: str, job: Job, plain: bool) -> T:
        adapter = self._adapter = self._adapter or interruptibly(
            lambda: open_adapter(self._choice), job
        )
        job.check()
        prompt = self._prompt(request, plain)
        # No tokenizer is known here, so the budget assumes twice the estimate.
        most = self.price(2 * request.input_tokens, prompt.output_cap)
        if most is None:
            job.notice(f"The price of {self.name} is unknown, so the budget cannot count it.")
        future = self._ledger.start(
            digest, most, prompt.seconds, lambda: self._call(adapter, request, prompt)
        )
        if not finishes(future, job, prompt.seconds):  # a trickle of bytes evades the SDK's timeout
            raise failures.timed_out(self._choice)
        outcome = future.result()
        receipt = outcome.receipt
        job.spend(receipt.input_tokens + receipt.output_tokens, receipt.cost or 0.0)
        if isinstance(outcome.answer, Exception):
            raise outcome.answer
        return outcome.answer

    def _prompt(self, request: Request[Any], plain: bool) -> Prompt:
        """A plain prompt has no system message, temperature or reasoning effort."""
        reasoning = None if plain else self._facts.reasoning
        free = self.context_tokens - round(request.input_tokens * TOKENIZER_MARGIN)
        spare = min(catalogue.headroom(reasoning), max(0, free - request.max_output))
        return Prompt(
            instructions="" if plain else request.instructions,
            material=f"{request.instructions}\n\n{request.material}" if plain else request.material,
            schema=request.schema,
            output_cap=request.max_output + spare,
            temperature=None if plain else request.temperature,
            reasoning=reasoning,
            seconds=HOSTED_SECONDS if self.hosted else LOCAL_SECONDS,
        )

    def _call(self, adapter: Adapter, request: Request[T], prompt: Prompt) -> Outcome[T]:
        started = time.monotonic()
        reply = adapter.complete(prompt)
        seconds = time.monotonic() - started
        # Half a surrogate pair is valid in JSON, but cannot be stored.
        text = redact(reply.text.encode(errors="ignore").decode())
        answer: T | Exception
        try:
            self._check_complete(request, reply)
            answer = parse_answer(text, request.schema)
        except (UnusableAnswerError, InvalidAnswerError) as error:
            answer = error
        read = reply.input_tokens or request.input_tokens
        written = reply.output_tokens or estimate_tokens(text)
        cost = catalogue.price(self._choice, read, written, reply.cache_reads, reply.cache_writes)
        usable = not isinstance(answer, Exception)
        return Outcome(answer, Receipt(text, usable, read, written, cost, seconds))

    def _check_complete(self, request: Request[Any], reply: Reply) -> None:
        if reply.ending is Ending.REFUSED:
            raise failures.refused(self._choice)
        if reply.ending is Ending.CUT_OFF:
            raise TooLargeError(
                f"The answer of {self.name} was cut off at its length limit; "
                "run again, or choose a model with a larger context or less reasoning."
            )
        if self._choice.provider is Provider.COMPATIBLE and _silently_overflowed(request, reply):
            raise failures.overflowed(self._choice)


def _silently_overflowed(request: Request[Any], reply: Reply) -> bool:
    """LM Studio answers an overlong prompt with nothing, and Ollama trims it."""
    read = reply.input_tokens or 0
    if not reply.text.strip():
        return True
    if read < SMALLEST_CONTEXT:
        return False
    fewer_tokens_than_words = read < len(f"{request.instructions} {request.material}".split())
    filled_a_context = 1 in (read.bit_count(), (read + 1).bit_count())
    return fewer_tokens_than_words or (filled_a_context and request.input_tokens > read * 1.1)
