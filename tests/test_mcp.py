"""`ckm mcp`, driven by the official client."""

import asyncio
import json
import os
import shlex
import sys
from dataclasses import replace
from datetime import date

import pytest
from mcp import Client, MCPError, StdioServerParameters

from ckm_desktop.cli.mcp import LONGEST_RESULT, make_server
from ckm_desktop.core.hypothesis import USER_AUTHOR, Card, PilotStage
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Section
from ckm_desktop.core.settings import Provider
from ckm_desktop.core.verdict import Match
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.hypotheses import edits
from tests.conftest import TODAY
from tests.cycle.conftest import library_papers, rlhf_topic
from tests.support.builders import add_hypothesis, paper
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import scripted_engine

STATEMENT = "Shuffling annotators between batches will expose drift that accuracy hides."
PLANTED = {
    "note": "zorbicnote",
    "own": "zorbicidea",
    "triage": "zorbictriage",
    "pilot": "zorbicpilot",
    "result": "zorbicresult",
    "reason": "zorbicreason",
    "rewording": "zorbicclaim",
    "pdf": "zorbicdraft",
}


class Assistant:
    def __init__(self, server):
        self.server = server

    def session(self, talk):
        async def connected():
            async with Client(self.server) as client:
                return await talk(client)

        return asyncio.run(connected())

    def result(self, tool, **arguments):
        return self.session(lambda client: client.call_tool(tool, arguments))

    def call(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def refusal(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture
def assistant():
    return Assistant(make_server())


@pytest.fixture
def topic(workspace, monkeypatch, request):
    """It has read a private PDF beside the public papers, with a local model if a test asks."""
    word = PLANTED["pdf"]
    draft = paper(
        title=f"{word} reward models for reinforcement learning from human feedback",
        abstract=f"We propose {word}, a reward model for RLHF. {word} reduces reward hacking.",
        published="2024-12-20",
        id="local:abcdef123456",
        arxiv_id=None,
        private=True,
    )
    topic = rlhf_topic(workspace.notebook, [*library_papers(), draft])
    with ModelServer(scripted_engine) as local:
        if getattr(request, "param", None):
            local.use(workspace, monkeypatch, Provider.COMPATIBLE, context_tokens=32_000)
        run_cycle(workspace, topic, TODAY, Job())
    return topic


@pytest.fixture
def source(notebook, topic):
    return next(p for p in notebook.papers.of_topic(topic.id) if not p.private)


def every_call(topic, source):
    return [
        ("topics", {}),
        ("search", {"query": "reward hacking in RLHF", "limit": 500}),
        ("read_paper", {"paper": source.id}),
        ("briefing", {"topic": topic.name}),
        ("today", {}),
        ("hypotheses", {"topic": topic.name}),
        ("hypotheses", {"topic": topic.name, "status": "promoted"}),
        ("hypotheses", {"topic": topic.name, "status": "discarded"}),
        ("check_idea", {"idea": "A reward model for RLHF reduces reward hacking."}),
        ("propose_hypotheses", {"topic": topic.name}),
        ("add_hypothesis", {"topic": topic.name, "statement": STATEMENT, "sources": [source.id]}),
        ("add_note", {"paper": source.id, "text": "Compare with the ensemble."}),
    ]


def plant(workspace, topic, source):
    notebook = workspace.notebook
    notebook.reading.set_note(source.id, f"Reward hacking in RLHF: {PLANTED['note']}.")
    card = Card(statement=f"Reward hacking falls with {PLANTED['own']}.")
    own = add_hypothesis(notebook, topic, card, author=USER_AUTHOR, generated=date.today())
    alert = Match(hypothesis_id=own.id, paper_id=source.id, lead_days=3, score=0.9, quote="Said.")
    notebook.verdicts.shortlist([alert])
    piloted, discarded = (
        add_hypothesis(notebook, topic, Card(statement=f"Longer {what} help.")).id
        for what in ("rollouts", "rubrics")
    )
    edits.set_notes(workspace, piloted, PLANTED["triage"])
    edits.edit_pilot(workspace, piloted, "baseline", PLANTED["pilot"])
    edits.promote(workspace, piloted)
    edits.move_pilot(workspace, piloted, PilotStage.REFUTED)
    edits.set_result(workspace, piloted, PLANTED["result"])
    edits.discard(workspace, discarded, PLANTED["reason"])
    for claim in notebook.knowledge.state(topic.id).claims:
        rewording = f"Reward hacking in RLHF, {PLANTED['rewording']}."
        notebook.knowledge.update_claim(topic.id, claim.number, rewording=rewording)


def transcript(assistant, topic, source):
    """All that the tools and the prompt say."""

    async def talk(client):
        calls = every_call(topic, source)
        assert {tool.name for tool in (await client.list_tools()).tools} == dict(calls).keys()
        results = [await client.call_tool(*call) for call in calls]
        assert [result.content[0].text for result in results if result.is_error] == []
        prompt = await client.get_prompt("propose_hypotheses", {"topic": topic.name})
        return [prompt.messages[0].content.text, *(result.content[0].text for result in results)]

    return "\n".join(assistant.session(talk))


def test_over_standard_streams_nothing_private_is_shown_and_no_model_is_used(
    ckm, workspace, topic, source, monkeypatch, arxiv_server
):
    plant(workspace, topic, source)
    pasted = json.loads(ckm.json("mcp", "--setup")[0]["lines"])["mcpServers"]["ckm"]
    with ModelServer(lambda call: {}) as models:
        models.use(workspace, monkeypatch)
        variables = {name: os.environ[name] for name in os.environ if name != "CKM_NOTEBOOK"}

        said = transcript(Assistant(StdioServerParameters(**pasted, env=variables)), topic, source)

    assert source.title in said
    assert [word for word in PLANTED.values() if word in said.lower()] == []
    assert (models.requests, arxiv_server.requests) == ([], [])


@pytest.mark.parametrize("topic", ["local model"], indirect=True)
def test_what_a_local_model_wrote_of_a_private_paper_is_not_shown(assistant, topic, source):
    assert PLANTED["pdf"] not in transcript(assistant, topic, source).lower()


def test_own_words_are_shown_once_shared_and_still_no_model_is_used(
    assistant, workspace, topic, source, monkeypatch, arxiv_server
):
    plant(workspace, topic, source)
    workspace.notebook.preferences.save_settings(replace(workspace.settings, share_own_words=True))
    with ModelServer(lambda call: {}) as models:
        models.use(workspace, monkeypatch)

        said = transcript(assistant, topic, source)

    assert [word for word in PLANTED.values() if word not in said.lower()] == []
    assert models.requests == []


def test_a_private_paper_is_as_good_as_absent(assistant, topic):
    private, absent = (
        assistant.refusal("read_paper", paper=key).replace(key, "")
        for key in ("local:abcdef123456", "local:000000000000")
    )

    assert private == absent
    assert assistant.call("search", query=PLANTED["pdf"])["results"] == []


def test_a_card_is_marked_and_added_once(assistant, ckm, topic, source):
    card = {"topic": topic.name, "statement": STATEMENT, "sources": [source.url]}

    added = assistant.call("add_hypothesis", **card, baseline="PPO", pilot_steps=["Shuffle."])

    stored = ckm.json("hypothesis", "show", added["id"])
    assert (stored["author"], stored["sources"]) == ("assistant", [source.id])
    assert (stored["baseline"], stored["pilot_steps"]) == ("PPO", ["Shuffle."])
    assert "repeats" in assistant.refusal("add_hypothesis", **card)


def test_a_card_passes_the_checks_of_any_other(assistant, notebook, topic, source):
    before = notebook.hypotheses.of_topic(topic.id)
    card = {"topic": topic.name, "statement": STATEMENT, "sources": [source.id]}

    for change, fault in [
        ({"sources": []}, "no source"),
        ({"sources": ["2499.99999"]}, "no paper 2499.99999"),
        ({"statement": " "}, "no statement"),
        ({"statement": source.abstract}, "restates"),
        ({"rationale": "It gained 83.7% there."}, "83.7%"),
        ({"rationale": "Vexley et al. (2021) saw it."}, "Vexley"),
        ({"rationale": "long " * 1000}, "at most 4000"),
        ({"topic": "volcanoes"}, "volcanoes"),
    ]:
        assert fault in assistant.refusal("add_hypothesis", **card | change)

    assert notebook.hypotheses.of_topic(topic.id) == before


def test_a_note_is_added_below_the_users(assistant, notebook):
    notebook.papers.add([paper()])
    notebook.reading.set_note(paper().id, "Mine.")

    for _ in range(2):
        assistant.call("add_note", paper=paper().id, text="Theirs.")

    assert (
        notebook.reading.note(paper().id) == f"Mine.\n\nFrom an assistant, {date.today()}: Theirs."
    )
    assert "empty" in assistant.refusal("add_note", paper=paper().id, text=" ")


def test_results_are_bounded(assistant, notebook):
    notebook.papers.add([paper(n, abstract="reward " * 20_000) for n in range(1, 26)])
    notebook.fulltexts.save(paper().id, (Section("Method", "We go on. " * 3_000),), TODAY)

    for tool, arguments in [
        ("search", {"query": "reward", "limit": 1000}),
        ("check_idea", {"idea": "reward modelling"}),
        ("read_paper", {"paper": paper().id}),
    ]:
        assert len(json.dumps(assistant.call(tool, **arguments))) < LONGEST_RESULT
    last = assistant.call("read_paper", paper=paper().id, page=3)
    assert (last["pages"], last["full_text"][-10:]) == (3, "We go on. ")


def test_the_prompt_names_an_unknown_topic(assistant, workspace):
    async def talk(client):
        with pytest.raises(MCPError, match="volcanoes"):
            await client.get_prompt("propose_hypotheses", {"topic": "volcanoes"})

    assistant.session(talk)


@pytest.mark.skipif(sys.platform == "win32", reason="Its shells quote differently.")
def test_the_commands_to_paste_survive_any_folder_name(ckm, tmp_path):
    folder = tmp_path / "Zoë's $notes"

    setups = {
        each["client"]: each["lines"] for each in ckm.json("mcp", "--setup", "--notebook", folder)
    }

    for client in ("Claude Code", "Codex"):
        assert shlex.split(setups[client])[-3:] == ["mcp", "--notebook", str(folder)]
