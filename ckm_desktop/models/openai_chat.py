"""OpenAI and compatible servers, through Chat Completions."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import openai

from ckm_desktop.domain.settings import EngineChoice, Provider
from ckm_desktop.models import failures
from ckm_desktop.models.provider import (
    CONNECT_SECONDS,
    LISTING_SECONDS,
    Ending,
    Prompt,
    Reply,
    http_client,
)
from ckm_desktop.models.request import Prose
from ckm_desktop.models.schemas import strict_schema

_ENDINGS = {"length": Ending.CUT_OFF, "content_filter": Ending.REFUSED}
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}
_NOT_FOR_CHAT = re.compile(r"embed|whisper|tts|audio|realtime|transcribe|image|dall-e|moderation")


class OpenAIChat:
    def __init__(self, choice: EngineChoice, key: str) -> None:
        self._choice = choice
        self._key = key
        self._compatible = choice.provider is Provider.COMPATIBLE
        http = http_client(choice)
        if self._compatible:
            http.event_hooks["request"].append(self._keep_own_headers)
        self._client = openai.OpenAI(
            api_key=key or "none",  # without one, the SDK would take OPENAI_API_KEY
            base_url=choice.base_url if self._compatible else None,
            http_client=http,
            max_retries=0,
            timeout=LISTING_SECONDS,
        )

    def complete(self, prompt: Prompt) -> Reply:
        with self._explained():
            completion = self._client.chat.completions.create(
                **self._body(prompt),
                timeout=httpx2.Timeout(prompt.seconds, connect=CONNECT_SECONDS),
            )
            if error := getattr(completion, "error", None):  # LM Studio sends these with HTTP 200
                raise failures.from_response(self._choice, 400, error)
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

    def models(self) -> dict[str, str]:
        with self._explained():
            return {
                model.id: str(getattr(model, "shutdown_date", None) or "")
                for model in self._client.models.list().data or ()  # an empty Ollama lists null
                if not _NOT_FOR_CHAT.search(model.id)
            }

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        schema = strict_schema(prompt.schema)
        texts = {"system": prompt.instructions, "user": prompt.material}
        in_json = prompt.schema is not Prose
        if in_json and self._compatible:  # these enforce the schema but do not show it to the model
            shown = json.dumps(schema, separators=(",", ":"))
            texts["system" if prompt.instructions else "user"] += f"\n\nAnswer in JSON: {shown}"
        name = re.sub(r"\W", "_", prompt.schema.__name__)
        shape = {"name": name, "strict": True, "schema": schema}
        body = {
            "model": self._choice.model,
            "messages": [{"role": role, "content": text} for role, text in texts.items() if text],
            "response_format": {"type": "json_schema", "json_schema": shape} if in_json else None,
            "max_tokens" if self._compatible else "max_completion_tokens": prompt.output_cap,
            "store": None if self._compatible else False,
            "reasoning_effort": prompt.reasoning,
            "temperature": prompt.temperature,
        }
        return {field: value for field, value in body.items() if value is not None}

    def _keep_own_headers(self, request: httpx2.Request) -> None:
        """The SDK adds OpenAI's organisation and custom headers from the environment."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """The SDK's exceptions can quote the key, so none is kept as a cause."""
        try:
            yield
        except openai.APITimeoutError as error:
            connected = not isinstance(error.__cause__, httpx2.ConnectTimeout)
            raise (failures.timed_out if connected else failures.unreachable)(
                self._choice
            ) from None
        except openai.APIConnectionError:
            raise failures.unreachable(self._choice) from None
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after")
            raise failures.from_response(
                self._choice, error.status_code, error.body, wait
            ) from None
        except (openai.APIError, ValueError, TypeError, AttributeError, LookupError):
            raise failures.malformed(self._choice) from None  # the SDK checks no response's shape
