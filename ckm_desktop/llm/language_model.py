"""One interface to every provider: ask for a Pydantic model, and get one or a clear failure."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job, finishes, interruptibly, with_retries
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.llm import catalogue, failures
from ckm_desktop.llm.dialect import Concession, Dialect, Prompt
from ckm_desktop.llm.failures import TooLargeError, UnusableAnswerError
from ckm_desktop.llm.keys import open_adapter, redact
from ckm_desktop.llm.ledger import CallResult, Ledger, price_notice
from ckm_desktop.llm.provider import Adapter, Ending, Reply, describe, is_hosted
from ckm_desktop.llm.request import (
    InvalidAnswerError,
    Request,
    estimate_tokens,
    fixed_tokens,
    parse_answer,
)
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.calls import ASSUMED_PRICE, Receipt
from ckm_desktop.notebook.disclosure import Disclosure

__all__ = [
    "LanguageModel",
    "Request",
    "TooLargeError",
    "UnusableAnswerError",
    "estimate_tokens",
]

T = TypeVar("T", bound=BaseModel)

CALLS_AT_ONCE = 8  # enough to read a full window in one round
LOCAL_CALLS_AT_ONCE = 4
HOSTED_SECONDS = 240.0
LOCAL_SECONDS = 1200.0  # a laptop may have to load the model, then write a few tokens a second
TOKENIZER_MARGIN = 1.15  # how far a model's count may exceed the estimate
SMALLEST_CONTEXT = 1024
# For a request that names none. Servers assume 1.0, at which small models misquote.
READING_TEMPERATURE = 0.3
WRITING_TEMPERATURE = 0.7


def connect(
    notebook: Notebook, role: Role, topic_id: int | None, today: Callable[[], date]
) -> "LanguageModel | None":
    """None for the built-in engine. Loads no SDK, reads no key and contacts nobody."""
    choice = notebook.preferences.settings().engine(role)
    if choice.provider is Provider.BUILT_IN:
        return None
    choice = replace(choice, model=choice.model or catalogue.default_model(choice.provider, role))
    return LanguageModel(Ledger(notebook, choice, role, topic_id, today))


@dataclass
class _PlanUse:
    """Once a plan's limit is reached, the job sends it nothing more."""

    limit: failures.PlanLimitError | None = None


class LanguageModel:
    def __init__(self, ledger: Ledger, adapter: Adapter | None = None) -> None:
        self._ledger = ledger
        self._choice = choice = ledger.choice
        self._facts = catalogue.facts(choice)
        self._adapter = adapter
        self._descriptor = describe(choice.provider)
        self._preferences = ledger.notebook.preferences
        self._where = f"{choice.model} at {choice.server}"
        self._dialect: Dialect | None = None
        self._context: int | None = None
        self._context_is_guessed = False
        self._lock = threading.Lock()
        self.name = choice.model
        self.family = catalogue.family(choice.model)
        self.hosted = is_hosted(choice)

    @property
    def context_tokens(self) -> int:
        """The first use may ask a compatible server."""
        with self._lock:
            self._context = self._context or self._find_context()
            return self._context

    def _find_context(self) -> int:
        given, probe = self._choice.context_tokens, self._descriptor.served_context
        if probe is None:
            return given or self._facts.context
        served = probe(self._choice)
        name = f"context of {self._where}"
        remembered = self._preferences.get(name, int, 0)
        if served.tokens:
            if served.tokens != remembered:
                self._preferences.set(name, served.tokens)
            # A server trims what exceeds its context, whatever size the user gave.
            return min(served.tokens, given or served.tokens)
        self._context_is_guessed = served.small_by_default
        usual = catalogue.LOCAL_CONTEXT if served.small_by_default else self._facts.context
        return given or remembered or usual

    def forget_dialect(self) -> None:
        self._preferences.set(f"dialect of {self._where}", [])
        self._dialect = None

    def room(self, instructions: str, schema: type[BaseModel], max_output: int) -> int:
        """How many tokens of material, by `estimate_tokens`, fit beside these."""
        for_input = int((self.context_tokens - max_output) / TOKENIZER_MARGIN)
        return max(0, for_input - fixed_tokens(instructions, schema))

    def price(self, input_tokens: int, output_tokens: int) -> float:
        cost = self._ledger.known_cost(input_tokens, output_tokens)
        return ASSUMED_PRICE.of(input_tokens, output_tokens) if cost is None else cost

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
            if request.input_tokens >= self._context_once_known(job):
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
        return max(1, min(LOCAL_CALLS_AT_ONCE, int(self.context_tokens / largest)))

    def _context_once_known(self, job: Job) -> int:
        """A server may take a while to load the model, and Cancel must not wait for that."""

        def find() -> int:
            with closing(self._ledger.notebook.database):
                return self.context_tokens

        return self._context or interruptibly(find, job)

    def _ask_provider(self, request: Request[T], digest: str, job: Job) -> T:
        retirement = catalogue.retirement(self._choice, self._ledger.role, self._ledger.today())
        try:
            answer = self._negotiate(request, digest, job)
        except failures.UnknownModelError as error:
            raise ModelError(retirement or str(error)) from None
        except failures.PlanLimitError as limit:
            job.state(_PlanUse).limit = limit
            raise
        if retirement:
            job.notice(retirement)
        if self._context_is_guessed:  # LM Studio tells it now that the model is loaded
            self._context = None
            self._context_once_known(job)
            self._context_is_guessed = False
        return answer

    def _negotiate(self, request: Request[T], digest: str, job: Job) -> T:
        """Give way to the server until it answers, and remember how."""
        dialect = self._known_dialect()
        while True:
            fullest = self._prompt(request, dialect)
            prompt = dialect.phrase(fullest)
            try:
                answer = with_retries(partial(self._attempt, request, prompt, digest, job), job)
            except InvalidAnswerError:
                self._remember(dialect)
                raise
            except failures.RejectedError as error:
                if (following := dialect.after_rejection(fullest, error.complaint)) is None:
                    raise
            except failures.EmptyAnswerError:
                if (following := dialect.after_empty_answer(fullest)) is None:
                    if request.input_tokens >= catalogue.LOCAL_CONTEXT // 2:
                        raise failures.empty_when_long(self._choice) from None
                    raise
            else:
                self._remember(dialect)
                return answer
            dialect = following

    def _known_dialect(self) -> Dialect:
        if self._dialect is None:
            known = self._preferences.get(f"dialect of {self._where}", list[Concession], [])
            self._dialect = Dialect(self._descriptor.concessions, frozenset(known))
        return self._dialect

    def _remember(self, dialect: Dialect) -> None:
        with self._lock:
            before = self._known_dialect()
            self._dialect = before.joined(dialect)
            if self._dialect.known != before.known:
                self._preferences.set(f"dialect of {self._where}", sorted(self._dialect.known))

    def _attempt(self, request: Request[T], prompt: Prompt, digest: str, job: Job) -> T:
        if self._descriptor.plan_page:
            self._check_plan(job)
        adapter = self._adapter = self._adapter or interruptibly(
            lambda: open_adapter(self._choice), job
        )
        job.check()
        # No tokenizer is known here, so the budget assumes twice the estimate.
        most = self.price(2 * request.input_tokens, prompt.output_cap)
        if assumption := price_notice(self._ledger.notebook, self._choice):
            job.notice(assumption)
        future = self._ledger.start(
            digest, most, prompt.seconds, lambda: self._call(adapter, request, prompt)
        )
        if not finishes(future, job, prompt.seconds):  # a trickle of bytes evades the SDK's timeout
            raise failures.timed_out(self._choice)
        outcome = future.result()
        receipt = outcome.receipt
        read, written = receipt.input_tokens, receipt.output_tokens
        cost = ASSUMED_PRICE.of(read, written) if receipt.cost is None else receipt.cost
        job.spend(read + written, cost)
        if isinstance(outcome.answer, Exception):
            raise outcome.answer
        return outcome.answer

    def _check_plan(self, job: Job) -> None:
        if job.unattended and not self._preferences.settings().schedule_uses_plan:
            raise failures.unattended(self._choice)
        if limit := job.state(_PlanUse).limit:
            raise failures.PlanLimitError(str(limit))

    def _prompt(self, request: Request[Any], dialect: Dialect) -> Prompt:
        """Before any concession, but with room for as much reasoning as the dialect leads to."""
        free = self.context_tokens - round(request.input_tokens * TOKENIZER_MARGIN)
        free = max(0, free - request.max_output)
        # Reasoning that the context cannot hold would leave no room for the answer.
        effort = request.reasoning if free >= catalogue.headroom("low") else None
        temperature = request.temperature
        refuses_temperature = effort and self.hosted  # as OpenAI's models do while they reason
        if temperature is None and self._descriptor.needs_temperature and not refuses_temperature:
            writes = self._ledger.role is Role.GENERATE
            temperature = WRITING_TEMPERATURE if writes else READING_TEMPERATURE
        prompt = Prompt(
            instructions=request.instructions,
            material=request.material,
            schema=request.schema,
            output_cap=request.max_output,
            temperature=temperature,
            reasoning=effort or self._facts.reasoning,
            seconds=HOSTED_SECONDS if self.hosted else LOCAL_SECONDS,
        )
        spare = min(catalogue.headroom(dialect.phrase(prompt).reasoning), free)
        return replace(prompt, output_cap=request.max_output + spare)

    def _call(self, adapter: Adapter, request: Request[T], prompt: Prompt) -> CallResult[T]:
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
        cost = self._ledger.known_cost(read, written, reply.cache_reads, reply.cache_writes)
        usable = not isinstance(answer, Exception)
        return CallResult(answer, Receipt(text, usable, read, written, cost, seconds))

    def _check_complete(self, request: Request[Any], reply: Reply) -> None:
        if reply.ending is Ending.REFUSED:
            raise failures.refused(self._choice)
        if reply.ending is Ending.CUT_OFF:
            raise TooLargeError(
                f"The answer of {self.name} was cut off at its length limit; "
                "run again, or choose a model with a larger context or less reasoning."
            )
        if not self._descriptor.takes_address:
            return
        if _silently_overflowed(request, reply):
            raise failures.overflowed(self._choice)
        if not reply.text.strip():
            raise failures.empty(self._choice)


def _silently_overflowed(request: Request[Any], reply: Reply) -> bool:
    """LM Studio reads none of an overlong prompt and answers with nothing, and Ollama trims it."""
    read = reply.input_tokens or 0
    if not read and not reply.text.strip() and not reply.reasoned:
        return request.input_tokens >= SMALLEST_CONTEXT
    if read < SMALLEST_CONTEXT:
        return False
    fewer_tokens_than_words = read < len(f"{request.instructions} {request.material}".split())
    filled_a_context = 1 in (read.bit_count(), (read + 1).bit_count())
    return fewer_tokens_than_words or (filled_a_context and request.input_tokens > read * 1.1)
