import logging
import subprocess
import sys
import traceback

import pytest

from ckm_desktop.app.engines import endpoint
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider
from ckm_desktop.llm import keys
from tests.llm.asking import request
from tests.support.model_server import KEYS, Fault, ModelServer

OPENAI = EngineChoice(Provider.OPENAI)
SECRET = "planted-5e2b71c9a04d8f36"


def test_the_keyring_comes_before_the_environment(system_keyring, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-environment\n")
    assert keys.store_key(OPENAI, f" {SECRET}\n") is keys.KeyStorage.KEYRING
    assert keys.find_key(OPENAI) == keys.Key(SECRET, keys.KeyStorage.KEYRING)
    assert SECRET not in repr(keys.find_key(OPENAI))
    keys.remove_key(OPENAI)
    assert keys.find_key(OPENAI) == keys.Key("from-environment", keys.KeyStorage.ENVIRONMENT)


@pytest.mark.parametrize("trouble", [{"locked": True}, {"priority": 0.5}])
def test_a_locked_or_plaintext_keyring_gets_no_key(system_keyring, trouble):
    vars(system_keyring).update(trouble)
    assert keys.store_key(OPENAI, SECRET) is keys.KeyStorage.MEMORY
    assert (keys.find_key(OPENAI).secret, system_keyring.secrets) == (SECRET, {})


@pytest.mark.parametrize("secret", ["", "two words", "“quoted”", KEYS[Provider.GEMINI]])
def test_what_cannot_be_the_providers_key_is_refused(system_keyring, secret):
    with pytest.raises(ModelError):
        keys.store_key(OPENAI, secret)
    assert system_keyring.secrets == {}


def test_a_missing_key_names_its_variable(connect, server, monkeypatch):
    model = connect("gemini")
    monkeypatch.delenv("GEMINI_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    with pytest.raises(ModelError, match=r"needs a key.*GEMINI_API_KEY"):
        model.ask(request(), Job())
    assert server.requests == []


@pytest.mark.parametrize("status", [200, 400, 401, 403, 500])
def test_an_echoed_key_reaches_no_message_log_or_file(
    connect, server, provider, workspace, no_keyring, tmp_path, caplog, status
):
    model = connect(provider)
    keys.store_key(workspace.settings.engine("extract"), SECRET)
    echo = f"Got {SECRET}, that is {SECRET[:14]}***"
    server.answer = lambda _: echo if status == 200 else Fault.http(status, {"error": echo})
    with caplog.at_level(logging.INFO), pytest.raises(ModelError) as caught:
        model.ask(request(), Job())
    assert SECRET in str(server.calls[0].headers)
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert SECRET[:12] not in shown
    assert SECRET[:12].encode() not in stored


def test_a_compatible_server_gets_nothing_of_openais(connect, server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "CKM_COMPATIBLE_API_KEY"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {SECRET}\nX-Gateway: {SECRET}")
    connect("compatible").ask(request(), Job())
    assert SECRET not in str(server.requests)
    assert "authorization" not in server.calls[0].headers


@pytest.mark.parametrize("kept_in", ["keyring", "environment"])
def test_a_servers_key_is_bound_to_its_address(
    connect, server, workspace, monkeypatch, system_keyring, kept_in
):
    if kept_in == "keyring":
        keys.store_key(endpoint(Provider.COMPATIBLE, server.url), SECRET)
    else:
        monkeypatch.setenv("CKM_COMPATIBLE_API_KEY", SECRET)
        monkeypatch.setenv("CKM_COMPATIBLE_URL", f"{server.url}/v1/")
    connect("compatible").ask(request(), Job())
    assert server.calls[0].headers["authorization"] == f"Bearer {SECRET}"
    with ModelServer(server.answer) as other:
        other.use(workspace, monkeypatch, "compatible")
        workspace.model("extract").ask(request(), Job())
    assert SECRET not in str(other.requests)


def test_redirects_are_not_followed(connect, server, provider):
    with ModelServer(server.answer) as other:
        server.answer = lambda _: Fault.http(307, headers={"Location": other.url})
        with pytest.raises(ModelError, match="redirects"):
            connect(provider).ask(request(), Job())
    assert other.requests == []


def test_a_local_model_contacts_no_provider_or_proxy_even_when_it_fails(
    connect, server, monkeypatch
):
    with ModelServer(server.answer) as hosted:
        variables = hosted.environment(Provider.OPENAI) | hosted.environment(Provider.GEMINI)
        for name, value in (variables | {"http_proxy": hosted.url, "no_proxy": ""}).items():
            monkeypatch.setenv(name, value)
        server.answer = lambda _: Fault.http(500)
        with pytest.raises(ModelError, match="is failing"):
            connect("compatible").ask(request(), Job())
    assert hosted.requests == []


def test_connecting_loads_no_sdk(connect):
    connect()
    script = (
        "import sys; from ckm_desktop.workspace import Role, Workspace\n"
        "assert Workspace().model(Role.JUDGE).hosted\n"
        "print({'openai', 'google.genai', 'httpx2', 'keyring'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
