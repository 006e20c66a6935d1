import pytest
from click.testing import CliRunner

from ckm_desktop.app.settings import change_setting
from ckm_desktop.cli.main import ckm as root_command
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Settings
from ckm_desktop.llm import compatible
from tests.llm.asking import request
from tests.support.builders import add_topic
from tests.support.model_server import Fault

SECRET = "planted-5e2b71c9a04d8f36"


def add_key(*arguments):
    return CliRunner().invoke(root_command, ["engine", "key", *arguments], input=f"{SECRET}\n")


def providers(listed):
    return [engine["provider"] for engine in listed]


def test_keys_fill_the_roles(ckm, system_keyring):
    assert providers(ckm.json("engine", "list")) == ["built-in"] * 4
    assert "has a key" in ckm.error("engine", "use", "recommended")
    assert "ckm engine use recommended" in add_key("gemini").output
    assert "own model family" in ckm.run("engine", "use", "recommended").stdout
    add_key("openai")
    listed = ckm.json("engine", "use", "recommended")
    assert providers(listed) == ["openai", "gemini", "openai", "openai"]
    assert {engine["key"] for engine in listed} == {"the system keyring"}
    assert providers(ckm.json("engine", "use", "built-in", "--role", "judge"))[2:] == [
        "openai",
        "built-in",
    ]
    assert ckm.json("engine", "key", "openai", "--remove") == {"key": None}
    assert "no key" in ckm.run("engine", "list").stdout


def test_without_a_keyring_the_variable_is_named(ckm, no_keyring):
    result = add_key("openai")
    assert result.exit_code == 1
    assert "set OPENAI_API_KEY" in result.output


@pytest.mark.parametrize(
    "arguments",
    [
        ("key", "openai", SECRET),
        ("key", "openai", f"--key={SECRET}"),
        ("key", f"sk-{SECRET}"),
        ("use", "openai", "--model", f"sk-{SECRET}"),
        ("use", "openai", "--url", "localhost:1234"),
        ("use", "compatible", "--model", "m"),
        ("use", "compatible", "--url", "localhost:1234"),
        ("use", "gemini", "--context", "0"),
        ("use", "built-in", "--model", "m"),
    ],
)
def test_bad_input_changes_nothing_and_is_not_echoed(ckm, workspace, system_keyring, arguments):
    assert SECRET not in ckm.error("engine", *arguments)
    assert (workspace.settings.engines, system_keyring.secrets) == ({}, {})


def test_a_connection_test_always_calls(ckm, connect, server):
    connect("compatible")
    server.answer = lambda _: {"ready": True}
    assert "context is 4,096 tokens" in ckm.json("engine", "test")["judge"]
    server.answer = lambda _: Fault.wrong_key()
    assert "did not accept the key" in ckm.error("engine", "test")
    assert len(server.calls) == 2


def test_models_are_listed_with_their_retirements(ckm, connect, server, monkeypatch):
    connect("openai")
    connect("gemini")
    listed = [{"id": "b", "shutdown_date": "2027-03-01"}, {"id": "a"}, {"id": "text-embedding"}]
    server.pages["/v1/models"] = {"data": listed}
    server.pages["/v1beta/models"] = {
        "models": [
            {"name": "models/gemini-2.5-flash", "supportedGenerationMethods": ["generateContent"]},
            {"name": "models/embedder", "supportedGenerationMethods": ["embedContent"]},
        ]
    }
    assert ckm.run("engine", "models", "openai").stdout == "a\nb  retires 2027-03-01\n"
    assert ckm.json("engine", "models", "gemini") == [
        {"model": "gemini-2.5-flash", "retires": "2026-12-01"}
    ]
    monkeypatch.setattr(compatible, "USUAL_ADDRESSES", {"Ollama": f"{server.url}/v1"})
    assert ckm.json("engine", "find")[0]["models"] == ["b", "a"]


def test_spending(ckm, connect, notebook):
    assert ckm.run("spending").stdout == "$0.00 spent this month, of a budget of $10.00.\n"
    connect(topic_id=add_topic(notebook).id).ask(request(), Job())
    (row,) = ckm.json("spending")["spending"]
    assert (row["month"], row["topic"], row["calls"]) == ("2025-01", "reward models", 1)
    assert "reward models" in ckm.run("spending").stdout


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("monthly_budget", "$2.50", 2.5),
        ("monthly_budget", "none", None),
        ("share_own_words", "yes", True),
        ("plan.window_papers", "48", 48),
        ("embedder.backend", "onnx", "onnx"),
        ("compute", " One GPU ", "One GPU"),
        ("start_at_login", "on", True),
    ],
)
def test_a_setting_is_set_and_shown(ckm, name, typed, value):
    assert ckm.json("settings", "set", name, typed) == {name: value}
    assert ckm.json("settings")[name] == value


@pytest.mark.parametrize(
    ("name", "typed", "words"),
    [
        ("monthly_budget", "-1", "from 0 up"),
        ("monthly_budget", "nan", "from 0 up"),
        ("monthly_budget", "lots", "give a valid number."),
        ("theme", "pink", "'light' or 'dark'"),
        ("plan.window_months", "0", "between 1 and 24"),
        ("compute", "x" * 2000, "too long"),
        ("engines", "{}", "no setting"),
    ],
)
def test_a_bad_setting_is_refused(ckm, workspace, name, typed, words):
    before = workspace.settings
    assert words in ckm.error("settings", "set", name, typed)
    assert workspace.settings == before


def test_undo_restores_only_its_own_setting(workspace):
    edit = change_setting(workspace, "theme", "dark")
    change_setting(workspace, "compute", "A laptop")
    edit.undo()
    assert (workspace.settings.theme, workspace.settings.compute) == (Settings().theme, "A laptop")
