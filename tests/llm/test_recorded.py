"""Responses recorded from the real services, replayed to the real SDKs."""

import json

import pytest
from pydantic import BaseModel

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.llm.language_model import Request
from tests.support.model_server import Fault
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared


class Place(BaseModel):
    city: str
    country: str


@pytest.fixture
def replay(connect, server):
    def replay(name):
        body = json.loads((SHARED / "services" / f"{name}.json").read_text(encoding="utf-8"))
        status = int(name.split("_")[1]) if "/error_" in name else 200
        server.answer = lambda _: Fault.http(status, body)
        provider = "compatible" if "ollama" in name else name.split("/")[0]
        return connect(provider).ask(Request("Name a city.", "Any.", Place, 50), Job())

    return replay


@pytest.mark.parametrize(
    ("name", "city", "tokens"),
    [
        ("openai/chat_json_schema", "Mexico City", (92, 15)),
        ("openai/ollama_chat_json_schema", "Paris", (136, 15)),
        ("gemini/generate_json_schema", "Mexico City", (8, 20)),
    ],
)
def test_answers(replay, notebook, name, city, tokens):
    assert replay(name).city == city
    (spent,) = notebook.calls.spending()
    assert (spent.input_tokens, spent.output_tokens) == tokens


@pytest.mark.parametrize(
    ("name", "words", "calls", "billed_output"),
    [
        ("openai/chat_reasoning_usage", "invalid JSON", 2, 22),
        ("openai/error_400_model_responses", "has no model", 1, 0),
        ("openai/error_400_responses_temperature", "Invalid 'temperature'", 3, 0),
        ("openai/error_400_unsupported_value", "does not support 'system'", 3, 0),
        ("openai/error_404_model_chat", "has no model", 1, 0),
        ("openai/error_429_insufficient_quota", "credit", 1, 0),
        ("openai/error_429_no_credit", "credit", 1, 0),
        ("openai/error_429_rate_limit", "limiting requests", 6, 0),
        ("openai/error_429_request_too_large", "did not fit", 1, 0),
        ("gemini/error_404_model", "has no model", 1, 0),
        ("gemini/error_429_daily_long_delay", "today's quota", 1, 0),
        ("gemini/error_429_daily_short_delay", "today's quota", 1, 0),
        ("gemini/generate_3_5_flash", "invalid JSON", 2, 2 * (1 + 72)),
        ("gemini/max_tokens_no_text", "cut off", 1, 2),
        ("gemini/max_tokens_partial", "cut off", 1, 5),
        ("gemini/safety_no_text", "declined", 1, 0),
    ],
)
def test_failures(replay, server, notebook, name, words, calls, billed_output):
    with pytest.raises(ModelError, match=words):
        replay(name)
    assert len(server.calls) == calls
    assert sum(spent.output_tokens for spent in notebook.calls.spending()) == billed_output
