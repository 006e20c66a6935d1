"""OpenAI, through Chat Completions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.settings import EngineChoice, Role
from ckm_desktop.llm import failures
from ckm_desktop.llm.dialect import COMMON, Prompt
from ckm_desktop.llm.provider import (
    CONNECT_SECONDS,
    LISTING_SECONDS,
    Descriptor,
    Ending,
    Reply,
    http_client,
)
from ckm_desktop.llm.request import PlainAnswer, strict_schema

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

_ENDINGS = {
    "length": Ending.CUT_OFF,
    "content_filter": Ending.REFUSED,
    "refusal": Ending.REFUSED,
}
_BROKEN_OFF = ("error", "insufficient_system_resource")  # OpenRouter's and DeepSeek's endings
_BOUNDS = (
    *("minItems", "maxItems", "uniqueItems", "minLength", "maxLength", "pattern"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
)
_NOT_FOR_CHAT = re.compile(r"embed|whisper|tts|audio|realtime|transcribe|image|dall-e|moderation")


class ChatCompletions:
    """The protocol, which other providers' adapters extend."""

    def __init__(self, choice: EngineChoice, key: str, address: str = "") -> None:
        import openai

        self._choice = choice
        self._http = http_client(choice)
        self._client = openai.OpenAI(
            api_key=key or "none",  # without one, the SDK would take OPENAI_API_KEY
            base_url=address or choice.base_url or None,
            http_client=self._http,
            max_retries=0,
            timeout=LISTING_SECONDS,
        )

    def complete(self, prompt: Prompt) -> Reply:
        import httpx2

        with self._explained():
            completion = self._client.chat.completions.create(
                **{name: value for name, value in self._body(prompt).items() if value is not None},
                timeout=httpx2.Timeout(prompt.seconds, connect=CONNECT_SECONDS),
            )
            self._raise_reported_error(completion)
            return self._reply(prompt, completion)

    def models(self) -> dict[str, str]:
        with self._explained():
            return {
                model.id: str(getattr(model, "shutdown_date", None) or "")
                for model in self._client.models.list().data or ()  # an empty Ollama lists null
                if not _NOT_FOR_CHAT.search(model.id)
            }

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        texts = {"system": prompt.instructions, "user": prompt.material}
        return {
            "model": self._choice.model,
            "messages": [{"role": role, "content": text} for role, text in texts.items() if text],
            "response_format": _response_format(prompt),
            "reasoning_effort": prompt.reasoning,
            "temperature": prompt.temperature,
        }

    def _raise_reported_error(self, completion: ChatCompletion) -> None:
        """LM Studio and OpenRouter send errors with HTTP 200."""
        error = getattr(completion, "error", None)
        status = 400
        if not error and completion.choices[0].finish_reason in _BROKEN_OFF:
            error, status = getattr(completion.choices[0], "error", None) or "No answer", 502
        if isinstance(error, dict) and error.get("code") in range(400, 600):
            status = error["code"]
        if error:
            raise self._failure(status, error)

    def _reply(self, prompt: Prompt, completion: ChatCompletion) -> Reply:
        answer, usage = completion.choices[0], completion.usage
        ending = _ENDINGS.get(answer.finish_reason, Ending.COMPLETE)
        details = usage and usage.prompt_tokens_details
        return Reply(
            str(answer.message.content or ""),
            Ending.REFUSED if answer.message.refusal else ending,
            usage.prompt_tokens if usage else None,
            usage.completion_tokens if usage else None,
            (details.cached_tokens or 0) if details else 0,
            (details.cache_write_tokens or 0) if details else 0,
        )

    def _failure(self, status: int, body: object, retry_after: str | None = None) -> ModelError:
        return failures.from_response(self._choice, status, body, retry_after)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The SDK's exceptions can quote the key, so none is kept as a cause."""
        import httpx2
        import openai

        try:
            yield
        except openai.APITimeoutError as error:
            connected = not isinstance(error.__cause__, httpx2.ConnectTimeout)
            raise (failures.timed_out if connected else failures.unreachable)(
                self._choice
            ) from None
        except openai.APIConnectionError as error:
            raise failures.unreachable(self._choice, str(error.__cause__)) from None
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after")
            raise self._failure(error.status_code, error.body, wait) from None
        except (openai.APIError, ValueError, TypeError, AttributeError, LookupError):
            raise failures.malformed(self._choice) from None  # the SDK checks no response's shape


def _response_format(prompt: Prompt) -> dict[str, Any] | None:
    if prompt.schema is PlainAnswer or prompt.json_mode == "prompt only":
        return None
    if prompt.json_mode == "object":
        return {"type": "json_object"}
    schema = strict_schema(prompt.schema, () if prompt.json_mode == "schema" else _BOUNDS)
    name = re.sub(r"\W", "_", prompt.schema.__name__)
    return {"type": "json_schema", "json_schema": {"name": name, "strict": True, "schema": schema}}


class OpenAI(ChatCompletions):
    def _body(self, prompt: Prompt) -> dict[str, Any]:
        return super()._body(prompt) | {"max_completion_tokens": prompt.output_cap, "store": False}


DESCRIPTOR = Descriptor(
    name="OpenAI",
    adapter=OpenAI,
    key_variables=("OPENAI_API_KEY",),
    key_prefix="sk-",
    key_page="https://platform.openai.com/api-keys",
    terms="Paid by use, apart from any ChatGPT plan. Text goes to OpenAI.",
    proxy_variable="OPENAI_BASE_URL",
    price_list="openai",
    context=128_000,
    concessions=COMMON,
    default_models=dict.fromkeys(Role, "gpt-6-luna") | {Role.JUDGE: "gpt-5.6-luna"},
)
