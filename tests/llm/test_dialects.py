"""Compatible servers that each take only some requests, all at an address that names none."""

import json
import re

import pytest
from pydantic import BaseModel, Field

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.llm.failures import EmptyAnswerError, TooLargeError
from ckm_desktop.llm.language_model import Request
from tests.llm.asking import in_turn, request
from tests.support.model_server import Fault

GOOD = {"ready": True, "scores": [3]}


class Scores(BaseModel):
    scores: list[int] = Field(max_length=3)


def scoring(material):
    return Request("Score this.", material, Scores, 500)


def rejection(message, status=400, **more):
    return Fault.http(status, {"error": {"message": message, **more}})


def message(**fields):
    choice = {"finish_reason": "stop", "message": fields}
    usage = {"prompt_tokens": 80, "completion_tokens": 9}
    return Fault.http(200, {"choices": [choice], "usage": usage})


def json_mode(call):
    return call.body.get("response_format", {}).get("type")


def gpt_oss_on_ollama(call):
    return message(content="") if call.body.get("reasoning_effort") == "none" else GOOD


def qwen_on_lm_studio(call):
    return message(content="", reasoning_content=json.dumps(GOOD))


def deepseek(call):
    if json_mode(call) == "json_schema":
        return rejection("This response_format type is unavailable now")
    if call.body["max_tokens"] > 8192:
        return rejection("Invalid max_tokens value, the valid range is [1, 8192]")
    assert "JSON" in str(call.body["messages"])
    return GOOD


def azure(call):
    if "max_tokens" in call.body:
        return rejection("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    if "temperature" in call.body:
        return rejection("Unsupported value: 'temperature' supports only the default.")
    return GOOD


def claude_through_openrouter(call):
    if bound := re.search(r"maxItems|minimum|maximum|minLength", json.dumps(call.schema)):
        raw = f"For this type, property '{bound[0]}' is not supported"
        return rejection("Provider returned error", metadata={"raw": raw})
    return GOOD


def anthropic(call):
    if '"required":' not in call.body["messages"][0]["content"]:
        return "It deserves a three."
    return f"Here it is:\n```json\n{json.dumps(GOOD)}\n```"


SERVERS = [
    (gpt_oss_on_ollama, "json_schema"),
    (qwen_on_lm_studio, "json_schema"),
    (deepseek, "json_object"),
    (azure, "json_schema"),
    (claude_through_openrouter, "json_schema"),
    (anthropic, "json_schema"),
]


@pytest.mark.parametrize("model", ["alias", "alias-cloud"])
@pytest.mark.parametrize(("behaviour", "mode"), SERVERS)
def test_a_server_is_adapted_to_once(connect, server, behaviour, mode, model):
    server.answer = behaviour
    assert connect("compatible", model=model).ask(scoring("One."), Job()).scores == [3]
    server.calls.clear()
    assert connect("compatible", model=model).ask(scoring("Two."), Job()).scores == [3]
    (call,) = server.calls
    assert json_mode(call) == mode
    assert call.body.get("temperature") == (None if behaviour is azure else 0.3)


@pytest.mark.parametrize("behaviour", [behaviour for behaviour, _ in SERVERS])
def test_the_connection_test_meets_all_that_a_real_call_does(connect, server, ckm, behaviour):
    server.answer = behaviour
    connect("compatible", model="alias-cloud")
    assert "answered in" in ckm.json("engine", "test")["judge"]
    server.calls.clear()
    connect("compatible", model="alias-cloud").ask(scoring("One."), Job())
    assert len(server.calls) == 1


@pytest.mark.parametrize("behaviour", [deepseek, azure, claude_through_openrouter])
def test_a_proxy_that_hides_the_reason_is_adapted_to(connect, server, behaviour):
    server.answer = lambda call: GOOD if behaviour(call) == GOOD else rejection("Bad request")
    assert connect("compatible").ask(scoring("One."), Job()).scores == [3]


def test_a_stray_rejection_does_not_outlast_the_run(connect, server):
    server.answer = in_turn(rejection("Bad request"), GOOD)
    for material in ("One.", "Two."):
        connect("compatible").ask(scoring(material), Job())
    assert ["temperature" in call.body for call in server.calls] == [True, False, True]


def test_the_connection_test_fails_on_too_small_a_context(connect, server, ckm):
    server.answer = lambda _: GOOD
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 2048}}
    connect("compatible")
    assert "2,048 tokens is too small" in ckm.error("engine", "test")


def test_reasoning_is_never_taken_for_an_answer_or_an_overflow(connect, server):
    server.answer = lambda _: message(content="", reasoning='Perhaps {"text": "a draft"}')
    with pytest.raises(EmptyAnswerError, match="answered with nothing"):
        connect("compatible").ask(request(), Job())


def test_a_long_prompt_that_is_always_answered_with_nothing_is_split(connect, server):
    server.answer = lambda _: message(content="")
    with pytest.raises(TooLargeError, match="long prompt with nothing"):
        connect("compatible").ask(request("word " * 3000), Job())


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault.http(404, "404 page not found"), "no chat service at that path"),
        (rejection("model 'm' not found", 404), "has no model"),
        (rejection("No endpoints found matching your data policy", 404), "data policy"),
        (Fault.http(200, {"error": {"code": 402, "message": "Top up"}}), "credit"),
        (rejection("Provider returned error", metadata={"raw": "Too odd"}), "Too odd"),
    ],
)
def test_a_failure_is_told_by_its_true_cause(connect, server, fault, words):
    server.answer = lambda _: fault
    with pytest.raises(ModelError, match=words):
        connect("compatible").ask(request(), Job())


def test_models_are_listed_by_a_server_that_wants_anthropics_headers(server, ckm, monkeypatch):
    class Anthropic(dict):
        def get(self, path, default):
            own = server.requests[-1][1].get("x-api-key") == "planted-key"
            return {"data": [{"id": "claude"}]} if own else Fault.wrong_key()

    server.pages = Anthropic()
    monkeypatch.setenv("CKM_COMPATIBLE_URL", server.url)
    monkeypatch.setenv("CKM_COMPATIBLE_API_KEY", "planted-key")
    assert ckm.run("engine", "models", "compatible", "--url", server.url).stdout == "claude\n"
