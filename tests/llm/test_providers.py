"""Both SDKs over loopback HTTP: what is sent, and how each failure is told."""

import re
import socket
from datetime import date

import pytest

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.llm import language_model
from ckm_desktop.llm.language_model import TooLargeError, UnusableAnswerError
from ckm_desktop.text.sentences import sentences
from tests.llm.asking import in_turn, request
from tests.support.model_server import Fault

GOOD = {"text": "fine"}


class RestlessJob(Job):
    """Records its sleeps instead of taking them."""

    def __init__(self):
        super().__init__()
        self.sleeps = []

    def sleep(self, seconds):
        self.sleeps.append(seconds)


def error(status, message="Scripted", **fields):
    return Fault.http(status, {"error": {"message": message, **fields}})


def quota(name):
    return error(429, details=[{"violations": [{"quotaId": name}]}, {"retryDelay": "7s"}])


def test_an_answer_comes_back_typed_and_billed(connect, server, provider, notebook):
    job = Job()
    assert connect(provider).ask(request("Résumé of $\\beta$"), job).text == "Résumé of $\\beta$"
    (call,) = server.calls
    assert (call.instructions, call.schema["required"]) == ("Read this.", ["text"])
    (spent,) = notebook.calls.spending()
    assert job.progress.tokens == spent.input_tokens + spent.output_tokens > 0
    assert job.progress.cost == spent.cost
    assert (spent.cost > 0) == (provider != "compatible")


def test_each_provider_gets_its_own_parameters(connect, server):
    for provider in ("openai", "gemini", "compatible"):
        connect(provider).ask(request(), Job())
    openai, gemini, local = (call.body for call in server.calls)
    assert [message["role"] for message in openai["messages"]] == ["system", "user"]
    assert (openai["reasoning_effort"], openai["store"]) == ("none", False)
    assert openai["max_completion_tokens"] > 100
    assert "max_tokens" not in openai
    assert list(gemini["generationConfig"]["thinkingConfig"].values()) == ["MINIMAL"]
    assert gemini["generationConfig"]["maxOutputTokens"] > 100
    assert local["max_tokens"] > 100
    assert '"required":["text"]' in local["messages"][0]["content"]


def test_rejected_options_are_dropped_and_stay_dropped(connect, server, provider):
    server.answer = in_turn(error(400, "Unsupported value: temperature"), GOOD)
    model = connect(provider)
    for material in ("One.", "Two."):
        assert model.ask(request(material, temperature=0.5), Job()).text == "fine"
    assert ["temperature" in str(call.body) for call in server.calls] == [True, False, False]
    assert server.calls[-1].instructions == "Read this."


@pytest.mark.parametrize(
    ("fault", "kind", "words", "calls"),
    [
        (Fault.wrong_key(), ModelError, "did not accept the key", 1),
        (error(400, "API key not valid."), ModelError, "did not accept the key", 1),
        (error(403, "Region not supported"), ModelError, "Region not supported", 1),
        (error(404), ModelError, "or has retired it", 1),
        (Fault.spent_quota(), ModelError, "credit or spending limit", 1),
        (error(400, "User location is not supported."), ModelError, "at your location", 1),
        (error(429, "Your prepayment credits are depleted."), ModelError, "prepayment credit", 1),
        (error(400, "Your credit balance is too low."), ModelError, "credit or spending", 1),
        (quota("RequestsPerDayPerProject"), ModelError, "today's quota", 1),
        (quota("RequestsPerMinute"), ModelError, "limiting requests", 6),
        (Fault.http(429, headers={"Retry-After": "900"}), ModelError, "limiting requests", 1),
        (Fault.http(503, "<html>Down</html>"), ModelError, "is failing; try", 4),
        (Fault.http(200, "<html>Sign in</html>"), ModelError, "other than a model's", 1),
        (Fault.http(200, {"unrelated": 1}), ModelError, "other than a model's", 1),
        (error(400, "No schemas here"), ModelError, "No schemas here", 2),
        (error(400, "Exceeds the context length"), TooLargeError, "did not fit", 1),
        (Fault.cut_off(), TooLargeError, "cut off", 1),
        (Fault.refusal(), UnusableAnswerError, "declined", 1),
        (error(400, code="invalid_prompt"), UnusableAnswerError, "declined", 1),
        (Fault.invalid_json(), UnusableAnswerError, "invalid JSON", 2),
    ],
)
@pytest.mark.parametrize("provider", ["openai", "gemini"])
def test_a_failure_is_one_sentence_and_poisons_nothing(
    connect, server, provider, fault, kind, words, calls
):
    server.answer = lambda _: fault
    model = connect(provider)
    with pytest.raises(kind, match=words) as caught:
        model.ask(request(), RestlessJob())
    assert isinstance(caught.value, UnusableAnswerError) == (kind is not ModelError)
    assert len(sentences(str(caught.value))) == 1
    assert len(server.calls) == calls
    server.answer = lambda _: GOOD
    assert model.ask(request(), Job()).text == "fine"


def test_retries_wait_as_long_as_the_provider_asks(connect, server, provider):
    faults = [quota("PerMinute"), Fault.http(429, headers={"Retry-After": "3"})]
    server.answer = in_turn(*faults, Fault.http(500, headers={}), GOOD)
    job = RestlessJob()
    assert connect(provider).ask(request(), job).text == "fine"
    assert job.sleeps == [7, 3, pytest.approx(4.5, abs=0.5)]


def test_no_network(connect, server, provider):
    model = connect(provider)
    server.close()
    with pytest.raises(ModelError, match="cannot be reached"):
        model.ask(request(), RestlessJob())


def test_a_hung_call_times_out(connect, server, provider, monkeypatch):
    monkeypatch.setattr(language_model, "HOSTED_SECONDS", 0.1)
    monkeypatch.setattr(language_model, "LOCAL_SECONDS", 0.1)
    server.answer = lambda _: Fault.hang()
    with pytest.raises(ModelError, match="did not answer in time"):
        connect(provider).ask(request(), Job())


def test_an_openai_refusal_is_not_parsed(connect, server):
    choice = {"finish_reason": "stop", "message": {"content": None, "refusal": "No."}}
    server.answer = lambda _: Fault.http(200, {"choices": [choice]})
    with pytest.raises(UnusableAnswerError, match="declined"):
        connect().ask(request(), Job())


@pytest.mark.parametrize(
    "body",
    [
        {"promptFeedback": {"blockReason": "OTHER"}},
        {"candidates": [{"finishReason": "RECITATION"}]},
    ],
)
def test_gemini_is_accepted_only_when_it_stops(connect, server, body):
    server.answer = lambda _: Fault.http(200, body)
    with pytest.raises(UnusableAnswerError, match="declined"):
        connect("gemini").ask(request(), Job())


def test_a_retirement_is_announced_then_explained(connect, server, workspace):
    workspace.today = lambda: date(2027, 1, 2)
    job = Job()
    connect(model="gpt-4o").ask(request(), job)
    assert job.progress.notices[0].startswith("gpt-4o retires on 2027-01-14")
    workspace.today = lambda: date(2027, 2, 1)
    server.answer = lambda _: error(404)
    with pytest.raises(ModelError, match=r"was retired on 2027-01-14.*gpt-6-luna"):
        connect(model="gpt-4o").ask(request("Another."), job)


def test_gemini_sends_only_the_users_request_and_its_own_version(connect, server, monkeypatch):
    """The SDK calls two of its headers telemetry."""
    reached, real_connect = [], socket.socket.connect

    def connect_only_to_server(self, address):
        reached.append(f"http://{address[0]}:{address[1]}")
        assert reached[-1] == server.url
        real_connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", connect_only_to_server)
    connect("gemini").ask(request(), Job())

    [call] = server.calls
    assert (reached, len(server.requests)) == ([server.url], 1)
    assert call.body.keys() == {"contents", "systemInstruction", "generationConfig"}
    for name in ("user-agent", "x-goog-api-client"):
        assert re.fullmatch(r"google-genai-sdk/[\d.]+ gl-python/\S+", call.headers.pop(name))
    plain = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length"}
    assert call.headers.keys() - plain == {"x-goog-api-key", "x-server-timeout"}
