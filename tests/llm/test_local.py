import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider
from ckm_desktop.llm import compatible
from ckm_desktop.llm.catalogue import family
from ckm_desktop.llm.language_model import TooLargeError, estimate_tokens
from ckm_desktop.llm.provider import is_hosted, server_address
from tests.llm.asking import Answer, request
from tests.support.model_server import Fault, ModelServer


@pytest.mark.parametrize(
    ("pages", "tokens"),
    [
        ({}, 4096),
        ({"/v1/models": {"data": [{"id": "m", "max_model_len": 16384}]}}, 16384),
        ({"/props": {"default_generation_settings": {"n_ctx": 2048}}}, 2048),
        ({"/api/ps": {"models": [{"name": "m:latest", "context_length": 32768}]}}, 32768),
        ({"/api/ps": {"models": []}, "/api/show": {"parameters": "num_ctx   8192"}}, 8192),
        ({"/api/v0/models": {"data": [{"id": "m", "loaded_context_length": 6000}]}}, 6000),
        ({"/api/v0/models": {"data": [{"id": "m", "max_context_length": 131072}]}}, 4096),
        ({"/props": "<html>", "/api/ps": [1], "/v1/models": {"data": None}}, 4096),
    ],
)
def test_the_served_context_is_found_and_remembered(connect, server, pages, tokens):
    server.pages = pages
    assert connect("compatible", model="m").context_tokens == tokens
    server.pages = {}
    assert connect("compatible", model="m").context_tokens == tokens
    assert connect("compatible", model="m", context_tokens=5000).context_tokens == 5000


def test_a_full_prompt_and_its_answer_fit_the_context(connect, server):
    model = connect("compatible")
    material = "word " * model.room("Read this.", Answer, 500)
    model.ask(request(material, max_output=500), Job())
    assert 3400 < estimate_tokens(material) + server.calls[0].body["max_tokens"] < 4096
    with pytest.raises(TooLargeError):
        model.ask(request(material * 2), Job())
    assert len(server.calls) == 1


def completion(text, prompt_tokens):
    choice = {"finish_reason": "stop", "message": {"content": text}}
    return {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 5}}


@pytest.mark.parametrize(
    "body",
    [
        completion('{"text": "from half the prompt"}', 2050),
        completion('{"text": "from most of the prompt"}', 4096),
        completion("", 0),
        {"error": "The model was loaded with a context length of only 4096 tokens"},
    ],
)
def test_an_overflow_with_http_200_is_caught(connect, server, body):
    server.answer = lambda _: Fault.http(200, body)
    with pytest.raises(TooLargeError, match="raise it on the server"):
        connect("compatible", context_tokens=32768).ask(request("some words. " * 1800), Job())


def test_running_servers_are_found(server, monkeypatch):
    server.pages["/v1/models"] = {"data": [{"id": "qwen3:8b"}, {"id": "nomic-embed-text"}]}
    with ModelServer(None) as unrelated:
        addresses = {"Ollama": f"{server.url}/v1", "LM Studio": f"{unrelated.url}/v1"}
        monkeypatch.setattr(compatible, "USUAL_ADDRESSES", addresses)
        assert compatible.find_servers() == [
            compatible.LocalServer("Ollama", addresses["Ollama"], ["qwen3:8b"])
        ]


@pytest.mark.parametrize(
    ("address", "model", "hosted"),
    [
        ("localhost:11434", "qwen3", False),
        ("http://127.0.0.1:1234/v1", "qwen3", False),
        ("http://[::1]:8000", "qwen3", False),
        ("localhost:11434", "gpt-oss:120b-cloud", True),
        ("localhost:4000", "anthropic/claude-sonnet-5", True),
        ("localhost:4000", "gpt-5.4-mini", True),
        ("localhost:11434", "gpt-oss:20b", False),
        ("localhost:1234", "qwen3.5-9b-claude-4.6-opus-distilled", False),
        ("http://192.0.2.7:8000", "qwen3", True),
        ("https://localhost.example.org/v1", "qwen3", True),
    ],
)
def test_only_this_machine_is_not_hosted(address, model, hosted):
    assert is_hosted(EngineChoice(Provider.COMPATIBLE, model, server_address(address))) is hosted


def test_a_bare_internet_name_is_reached_encrypted():
    assert server_address("api.example.com") == "https://api.example.com/v1"
    assert server_address("lab.example.edu:11434") == "http://lab.example.edu:11434/v1"
    assert server_address("workstation.local") == "http://workstation.local/v1"


def test_a_given_context_never_exceeds_the_served_one(connect, server):
    server.pages = {"/api/ps": {"models": [{"name": "m", "context_length": 4096}]}}
    assert connect("compatible", model="m", context_tokens=32768).context_tokens == 4096


@pytest.mark.parametrize(
    ("pages", "tokens"),
    [
        ({}, 32768),
        ({"/api/ps": {"models": []}}, 4096),
        ({"/v1/models": {"data": [{"id": "m:latest", "owned_by": "library"}]}}, 4096),
        ({"/api/v0/models": {"data": [{"id": "m"}]}}, 4096),
    ],
)
def test_a_remote_ollama_is_not_taken_for_a_large_service(
    connect, server, monkeypatch, pages, tokens
):
    monkeypatch.setattr("ckm_desktop.llm.provider.on_this_machine", lambda _: False)
    server.pages = pages
    model = connect("compatible", model="m")
    assert (model.hosted, model.context_tokens) == (True, tokens)


def test_ollama_is_asked_to_load_the_model_and_then_for_its_context(connect, server):
    class Ollama(dict):
        def get(self, path, default):
            if path == "/api/generate":
                self["/api/ps"] = {"models": [{"name": "m", "context_length": 16384}]}
            return super().get(path, default)

    server.pages = Ollama({"/api/ps": {"models": []}, "/api/generate": {"done": True}})
    assert connect("compatible", model="m").context_tokens == 16384


def test_lm_studio_tells_its_context_after_the_first_answer(connect, server):
    entry = {"id": "m"}
    server.pages = {"/api/v0/models": {"data": [entry]}}
    server.answer = lambda _: entry.update(loaded_context_length=9000) or {"text": ""}
    model = connect("compatible", model="m")
    model.ask(request(), Job())
    assert model.context_tokens == 9000


def test_an_address_has_one_spelling():
    typed = [" LocalHost:1234", "http://localhost:1234/", "localhost:1234/v1/chat/completions"]
    assert set(map(server_address, typed)) == {"http://localhost:1234/v1"}


@pytest.mark.parametrize(
    "typed", ["", "ftp://host", "host:port", "a b", "http://me:secret@host", "host/v1?key=secret"]
)
def test_a_bad_address_is_refused_unquoted(typed):
    with pytest.raises(CkmError) as caught:
        server_address(typed)
    assert "secret" not in str(caught.value)


def test_families():
    names = ["o3", "openai/gpt-oss-20b", "gemma3:4b", "Meta-Llama-3", "DeepSeek-R1-Qwen", "phi4"]
    assert list(map(family, names)) == ["gpt", "gpt", "gemini", "llama", "deepseek", "phi"]
