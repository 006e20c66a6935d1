import json
from dataclasses import replace

import pytest

from benchmarks.writing import __main__ as blind
from benchmarks.writing.judge import card_text
from ckm_desktop.core.hypothesis import Trigger
from tests.support.builders import paper
from tests.support.cards import CARD
from tests.support.judging import stock_library
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import scripted_engine

CHAT_WORDS = "Said in the chat."


def filled(schema, number):
    if schema["type"] == "object":
        return {name: filled(field, number) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled(schema["items"], number)] * 2
    return {"string": CHAT_WORDS, "integer": number, "boolean": True}[schema["type"]]


def write(call):
    return filled(call.schema, 0) if call.schema_name == "Chat" else scripted_engine(call)


def judge(call):
    """Gives the chat's texts 2 and the others 5, wherever the shuffle has put them."""
    texts = call.material.split("=====\n")[1:]
    return {
        name: filled(field, 2 if CHAT_WORDS in text else 5)
        for (name, field), text in zip(call.schema["properties"].items(), texts, strict=True)
    }


def test_a_run_credits_each_writer_and_resumes_without_a_call(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(blind, "stock_library", lambda space, *_: stock_library(space.notebook))
    with ModelServer(write) as writer, ModelServer(judge) as judges:
        arguments = ["run", str(tmp_path), "reward model", "--windows", "1"]
        arguments += ["--since", "2024-03-01", "--until", "2024-06-30"]
        arguments += ["--writer", writer.url, "one", "--judge", judges.url, "other"]
        blind.main(arguments)
        calls = len(writer.calls), len(judges.calls)
        blind.main(arguments)
        assert (len(writer.calls), len(judges.calls)) == calls
    assert "met    Cards above the chat's: 3 " in capsys.readouterr().out
    scores = json.loads((tmp_path / "scores.json").read_text(encoding="utf-8"))
    assert {item["of"] for item in scores["statements"]} == {"briefing", "entry"}
    [chat] = (call for call in writer.calls if call.schema_name == "Chat")
    assert chat.material.count("\n\n[") == scores["papers"]


@pytest.mark.parametrize("own", [{"trigger": Trigger.GAP}, {"novelty": 1}, {"score_reason": "Bad"}])
def test_a_card_shows_nothing_that_only_the_app_writes(notebook, own):
    notebook.papers.add([paper(1), paper(2)])
    cited = replace(CARD, problem=CARD.problem.replace(".", " [2401.00001]."), **own)
    assert card_text(cited, notebook.papers) == card_text(CARD, notebook.papers)
