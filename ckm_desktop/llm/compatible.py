"""Any server that speaks Chat Completions: calling it, finding it, and learning its context."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ckm_desktop.core.settings import EngineChoice, Provider
from ckm_desktop.llm import failures
from ckm_desktop.llm.dialect import Concession, Prompt
from ckm_desktop.llm.keys import find_key
from ckm_desktop.llm.openai import ChatCompletions
from ckm_desktop.llm.provider import Descriptor, Reply, ServedContext, http_client, on_this_machine
from ckm_desktop.llm.request import PlainAnswer, strict_schema

if TYPE_CHECKING:
    import httpx2
    from openai.types.chat import ChatCompletion

USUAL_ADDRESSES = {"Ollama": "http://127.0.0.1:11434/v1", "LM Studio": "http://127.0.0.1:1234/v1"}
PROBE_SECONDS = 2
REMOTE_PROBE_SECONDS = 5
LOADING_SECONDS = 20
NONE_FOUND = "Neither Ollama nor LM Studio is on its default port; start one, or give its address."

Fetch = Callable[..., Any]
_OTHER_SHAPE = (ValueError, LookupError, TypeError, AttributeError)
_PLAIN_HEADERS = {"host", "accept", "content-type", "content-length", "user-agent"}


class CompatibleServer(ChatCompletions):
    def __init__(self, choice: EngineChoice, key: str, address: str = "") -> None:
        super().__init__(choice, key, address)
        self._key = key
        self._headers = {"authorization": f"Bearer {key}"} if key else {}
        self._http.event_hooks["request"].append(self._keep_own_headers)

    def models(self) -> dict[str, str]:
        try:
            return super().models()
        except (failures.WrongKeyError, failures.RejectedError):
            if not self._key:
                raise
        # Anthropic takes a bearer key for a chat, but lists its models only with its own headers.
        self._headers = {"x-api-key": self._key, "anthropic-version": "2023-06-01"}
        return super().models()

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        body: dict[str, Any] = super()._body(prompt) | {prompt.cap_field: prompt.output_cap}
        # Some servers enforce the schema without showing it to the model, and some ignore it.
        if prompt.schema is not PlainAnswer:
            shown = json.dumps(strict_schema(prompt.schema), separators=(",", ":"))
            body["messages"][0]["content"] += f"\n\nAnswer in JSON: {shown}"
        return body

    def _reply(self, prompt: Prompt, completion: ChatCompletion) -> Reply:
        reply, message = super()._reply(prompt, completion), completion.choices[0].message
        fields = (getattr(message, name, None) for name in ("reasoning_content", "reasoning"))
        reasoning = str(next(filter(None, fields), "")).strip()
        # LM Studio applies the schema to Qwen 3.5's reasoning, so the answer arrives there.
        if (
            not reply.text.strip()
            and prompt.schema is not PlainAnswer
            and reasoning.startswith("{")
        ):
            return replace(reply, text=reasoning)
        return replace(reply, reasoned=bool(reasoning))

    def _keep_own_headers(self, request: httpx2.Request) -> None:
        """The SDK adds OpenAI's organisation and custom headers from the environment."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers.update(self._headers)


@dataclass(frozen=True, slots=True)
class LocalServer:
    name: str
    address: str
    models: list[str]


def find_servers() -> list[LocalServer]:
    """Ollama and LM Studio, where they answer on their default ports. No key is sent."""
    import httpx2

    found = []
    for name, address in USUAL_ADDRESSES.items():
        choice = EngineChoice(Provider.COMPATIBLE, base_url=address)
        with http_client(choice, PROBE_SECONDS) as http, suppress(httpx2.HTTPError, *_OTHER_SHAPE):
            listed = http.get(f"{address}/models").json()["data"] or ()
            models = [model["id"] for model in listed if "embed" not in model["id"]]
            found.append(LocalServer(name, address, models))
    return found


def served_context(choice: EngineChoice) -> ServedContext:
    """The context that the server gave the model, which is often far below what it could take."""
    import httpx2

    key = find_key(choice)
    headers = {"authorization": f"Bearer {key.secret}"} if key else {}
    root = choice.base_url.removesuffix("/v1")
    usual = PROBE_SECONDS if on_this_machine(choice) else REMOTE_PROBE_SECONDS
    small_by_default = False
    with http_client(choice) as http:

        def fetch(path: str, model: str = "", seconds: float = usual) -> Any:
            method, body = ("POST", {"model": model}) if model else ("GET", None)
            response = http.request(
                method, root + path, json=body, headers=headers, timeout=seconds
            )
            return response.json()

        for probe in (_listed, _llama_server, _ollama_loaded, _ollama_modelfile, _lm_studio):
            try:
                for found in probe(fetch, choice.model):
                    if found.tokens:
                        return ServedContext(int(found.tokens))
                    small_by_default |= found.small_by_default
            except httpx2.HTTPError:
                break
            except _OTHER_SHAPE:
                continue
    return ServedContext(None, small_by_default and not choice.model.endswith("cloud"))


def _listed(fetch: Fetch, model: str) -> Iterator[ServedContext]:
    """vLLM and most hosted services. The owner gives Ollama away behind a proxy of `/v1` alone."""
    for entry in fetch("/v1/models")["data"]:
        if entry["id"] in (model, f"{model}:latest"):
            for name in ("max_model_len", "context_length", "context_window"):
                yield ServedContext(entry.get(name), entry.get("owned_by") == "library")


def _llama_server(fetch: Fetch, _: str) -> Iterator[ServedContext]:
    yield ServedContext(fetch("/props")["default_generation_settings"]["n_ctx"])


def _ollama_loaded(fetch: Fetch, model: str) -> Iterator[ServedContext]:
    def loaded(running: Any) -> Iterator[ServedContext]:
        for entry in running or ():
            if entry["name"] in (model, f"{model}:latest"):
                yield ServedContext(entry["context_length"])

    running = fetch("/api/ps")["models"]
    yield ServedContext(None, small_by_default=True)
    yield from loaded(running)
    # Ollama tells only of a loaded model. A request with no prompt loads it and writes nothing.
    fetch("/api/generate", model, LOADING_SECONDS)
    yield from loaded(fetch("/api/ps")["models"])


def _ollama_modelfile(fetch: Fetch, model: str) -> Iterator[ServedContext]:
    for tokens in re.findall(r"num_ctx\s+(\d+)", fetch("/api/show", model)["parameters"]):
        yield ServedContext(int(tokens))


def _lm_studio(fetch: Fetch, model: str) -> Iterator[ServedContext]:
    for entry in fetch("/api/v0/models")["data"]:
        if entry["id"] == model:
            yield ServedContext(entry.get("loaded_context_length"), small_by_default=True)


DESCRIPTOR = Descriptor(
    name="Compatible server",
    adapter=CompatibleServer,
    key_variables=("CKM_COMPATIBLE_API_KEY",),
    terms="Free; text stays here. Small models are slow and mostly restate papers.",
    address_variable="CKM_COMPATIBLE_URL",
    served_context=served_context,
    context=32_768,
    concessions=frozenset(Concession),
)
