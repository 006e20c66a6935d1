"""Finding servers on this machine, and asking a compatible server for its real context."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2

from ckm_desktop.domain.settings import EngineChoice, Provider
from ckm_desktop.models.keys import find_key
from ckm_desktop.models.provider import http_client

USUAL_ADDRESSES = {"Ollama": "http://127.0.0.1:11434/v1", "LM Studio": "http://127.0.0.1:1234/v1"}
PROBE_SECONDS = 2
NONE_FOUND = "Neither Ollama nor LM Studio is on its default port; start one, or give its address."

Fetch = Callable[..., Any]
_OTHER_SHAPE = (ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True, slots=True)
class LocalServer:
    name: str
    address: str
    models: list[str]


def find_servers() -> list[LocalServer]:
    """Ollama and LM Studio, where they answer on their default ports. No key is sent."""
    found = []
    for name, address in USUAL_ADDRESSES.items():
        choice = EngineChoice(Provider.COMPATIBLE, base_url=address)
        with http_client(choice, PROBE_SECONDS) as http, suppress(httpx2.HTTPError, *_OTHER_SHAPE):
            listed = http.get(f"{address}/models").json()["data"] or ()
            models = [model["id"] for model in listed if "embed" not in model["id"]]
            found.append(LocalServer(name, address, models))
    return found


def served_context(choice: EngineChoice) -> int | None:
    """The context that the server gave the model, which is often far below what it could take."""
    key = find_key(choice)
    headers = {"authorization": f"Bearer {key.secret}"} if key else {}
    root = choice.base_url.removesuffix("/v1")
    with http_client(choice, PROBE_SECONDS) as http:

        def fetch(path: str, body: object = None) -> Any:
            method = "POST" if body else "GET"
            return http.request(method, root + path, json=body, headers=headers).json()

        for probe in (_listed, _llama_server, _ollama_loaded, _ollama_modelfile, _lm_studio):
            try:
                if tokens := next(filter(None, probe(fetch, choice.model)), None):
                    return int(tokens)
            except httpx2.HTTPError:
                break
            except _OTHER_SHAPE:
                continue
    return None


def _listed(fetch: Fetch, model: str) -> Iterator[int | None]:
    """vLLM and most hosted services."""
    for entry in fetch("/v1/models")["data"]:
        if entry["id"] == model:
            yield from map(entry.get, ("max_model_len", "context_length", "context_window"))


def _llama_server(fetch: Fetch, _: str) -> Iterator[int]:
    yield fetch("/props")["default_generation_settings"]["n_ctx"]


def _ollama_loaded(fetch: Fetch, model: str) -> Iterator[int]:
    for entry in fetch("/api/ps")["models"]:
        if entry["name"] in (model, f"{model}:latest"):
            yield entry["context_length"]


def _ollama_modelfile(fetch: Fetch, model: str) -> Iterator[int]:
    parameters = fetch("/api/show", {"model": model})["parameters"]
    yield from map(int, re.findall(r"num_ctx\s+(\d+)", parameters))


def _lm_studio(fetch: Fetch, model: str) -> Iterator[int]:
    for entry in fetch("/api/v0/models")["data"]:
        if entry["id"] == model:
            yield entry["loaded_context_length"]
