import socket
import webbrowser
from zipfile import ZipFile

import pytest

from ckm_desktop.app.error_log import log_unexpected
from ckm_desktop.core.settings import Provider
from tests.support.keyrings import system_keyring
from tests.support.lived_in import TOPIC, live_in
from tests.support.model_server import KEYS, Fault, ModelServer
from tests.support.provider_servers import (
    ANTHROPIC_KEY,
    AnthropicServer,
    ChatGPTServer,
    OpenRouterServer,
    any_request,
    browse,
)

__all__ = ["system_keyring"]


def every_byte(folder):
    """Of every file, and of every file in a zip."""
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        yield path.name, path.read_bytes()
        if path.suffix == ".zip":
            with ZipFile(path) as archive:
                yield from ((name, archive.read(name)) for name in archive.namelist())


@pytest.mark.parametrize("provider", KEYS)
def test_a_planted_key_is_in_no_file_log_backup_export_or_message(
    ckm, workspace, monkeypatch, tmp_path, caplog, provider
):
    key = KEYS[provider]
    caplog.set_level("INFO")
    used = live_in(ckm, workspace, monkeypatch, provider)
    said = []
    echoes = (Fault.http(400, {"error": {"message": f"Bad key {key}"}}), f"Your key is {key}")
    for echo in echoes:
        with ModelServer(lambda _, echo=echo: echo) as server:
            server.use(workspace, monkeypatch, provider)
            said += [ckm.run("reread", TOPIC, "--yes"), ckm.run("engine", "test")]
        assert server.calls
    said += [ckm.run(*command.split()) for command in ("activity", "settings", "engine list")]
    said += [ckm.run("backup"), ckm.run("export", "notebook", tmp_path)]
    shown = (
        "".join(result.output for result in said) + log_unexpected(ValueError(key)) + caplog.text
    )

    assert key in str(used.requests)
    assert key[4:16] not in shown
    found = list(every_byte(tmp_path))
    assert {"notebook.db", "calls.json", "errors.log"} <= {name for name, _ in found}
    assert [name for name, content in found if key[4:16].encode() in content] == []


@pytest.mark.parametrize("way", ["chatgpt", "openrouter", "anthropic"])
def test_no_token_of_a_sign_in_is_in_a_file_log_backup_export_or_message(
    ckm, monkeypatch, tmp_path, caplog, system_keyring, way
):
    caplog.set_level("INFO")
    monkeypatch.setattr(webbrowser, "open", browse)
    kinds = {"chatgpt": ChatGPTServer, "openrouter": OpenRouterServer, "anthropic": AnthropicServer}
    with kinds[way](any_request).stand_in(monkeypatch) as server:
        server.lifetime = 1  # so that ChatGPT's tokens are renewed at every call
        if way == "anthropic":
            server.secrets.append(ANTHROPIC_KEY)
            monkeypatch.setenv("ANTHROPIC_API_KEY", ANTHROPIC_KEY)
        said = [ckm.run("engine", "choose", way, "--scheduled"), ckm.run("demo")]
        assert [result.exit_code for result in said] == [0, 0]
        for echo in (
            lambda _: Fault.http(400, {"error": {"message": f"Bad {server.secrets[-1]}"}}),
            lambda _: {"ready": True, "text": " ".join(server.secrets[-2:])},
        ):
            server.answer = echo
            said.append(ckm.run("engine", "test"))
    said += [ckm.run(*command.split()) for command in ("activity", "settings", "engine list")]
    said += [ckm.run("backup"), ckm.run("export", "notebook", tmp_path)]
    shown = "".join(result.output for result in said) + caplog.text
    shown += log_unexpected(ValueError(server.secrets))

    pieces = {piece.encode() for each in server.secrets for piece in (each[12:28], each[-16:])}
    found = [*every_byte(tmp_path), ("what was shown", shown.encode())]
    assert {"notebook.db", "calls.json", "errors.log"} <= {name for name, _ in found}
    assert [name for name, content in found if any(piece in content for piece in pieces)] == []


def test_local_settings_contact_no_provider_though_its_key_is_at_hand(ckm, workspace, monkeypatch):
    asked, look_up = set(), socket.getaddrinfo

    def only_this_machine(host, port, *arguments, **options):
        asked.add(host)
        assert host == "127.0.0.1"
        return look_up(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_this_machine)
    with ModelServer(lambda _: Fault.http(500)) as hosted:
        for provider in KEYS:
            for name, value in hosted.environment(provider).items():
                monkeypatch.setenv(name, value)
        local = live_in(ckm, workspace, monkeypatch, Provider.COMPATIBLE)
        assert "Error" in ckm.error("judge", "novelty", "H3")  # the local server has gone
        ckm.json("engine", "use", "built-in")
        ckm.json("demo")

    assert (hosted.requests, asked) == ([], {"127.0.0.1"})
    assert local.calls
    assert not any(key in str(local.requests) for key in KEYS.values())
