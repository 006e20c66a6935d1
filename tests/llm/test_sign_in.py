import socket
import subprocess
import sys
import webbrowser
from urllib.parse import parse_qsl, urlsplit

import keyring
import pytest

from ckm_desktop.app import choosing
from ckm_desktop.app.settings import change_setting
from ckm_desktop.core.errors import CancelledError, ModelError
from ckm_desktop.core.job import Job, in_background
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm import browser, chatgpt_account, failures, keychain, keys
from tests.llm.asking import in_turn, request
from tests.support.builders import add_topic
from tests.support.keyrings import SharedKeyring
from tests.support.model_server import KEYS, Fault
from tests.support.provider_servers import (
    ANTHROPIC_KEY,
    AnthropicServer,
    ChatGPTServer,
    OpenRouterServer,
    StreamFault,
    browse,
    plan_error,
)

READY = {"ready": True, "text": "Fine."}
LIMIT = "subscription_sharing_usage_limit_exceeded"


def serving(kind):
    @pytest.fixture
    def fixture(monkeypatch, system_keyring):
        monkeypatch.setattr(webbrowser, "open", browse)
        monkeypatch.setattr(Job, "sleep", lambda job, _: job.check())
        with kind(lambda _: READY) as server:
            yield server.stand_in(monkeypatch)
        assert server.broken_rules == []

    return fixture


chatgpt, openrouter, anthropic = map(serving, (ChatGPTServer, OpenRouterServer, AnthropicServer))


@pytest.fixture
def sign_in(workspace):
    def sign_in(provider=Provider.CHATGPT, open_page=browse, job=None, **options):
        tested = choosing.try_sign_in(workspace, provider, open_page, job or Job(), **options)
        choosing.adopt(workspace, tested.engines)
        return tested

    return sign_in


@pytest.fixture
def ask(workspace):
    def ask(material="A paper.", job=None):
        return workspace.model(Role.EXTRACT).ask(request(material), job or Job()).text

    return ask


def callback_of(page):
    asked = dict(parse_qsl(urlsplit(page).query))
    return asked.get("redirect_uri") or asked["callback_url"]


def is_listening(page):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(callback_of(page)).port)) == 0


def test_the_plan_fills_every_role_and_costs_no_budget(
    chatgpt, sign_in, workspace, ask, monkeypatch
):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-of-an-api-account")
    change_setting(workspace, "monthly_budget", 0)
    assert "gpt-6.1-sol answered" in sign_in().report
    assert workspace.settings.engine(Role.GENERATE) == EngineChoice(Provider.CHATGPT, "gpt-6.1-sol")
    assert ask() == "Fine."
    assert workspace.notebook.calls.spent(workspace.today()) == 0
    assert chatgpt.calls[-1].body["text"]["format"]["strict"]


def test_a_plan_with_other_models_and_no_schemas_still_serves(chatgpt, sign_in, workspace, ask):
    chatgpt.listed, chatgpt.takes_schemas = ["gpt-7", "gpt-6-luna"], False
    sign_in()
    assert [workspace.settings.engine(role).model for role in Role] == ["gpt-6-luna", "gpt-7"] * 2
    assert ask() == "Fine."


@pytest.mark.parametrize("provider", [Provider.CHATGPT, Provider.OPENROUTER])
def test_the_listener_ignores_what_is_not_its_own_and_then_closes(
    chatgpt, openrouter, sign_in, provider
):
    pages, statuses = [], []

    def stray_then_true(page):
        callback = callback_of(page)
        origin = f"http://{urlsplit(callback).netloc}"
        strays = [f"{callback}?code=x&state=é", f"{origin}/callback/old?code=x", f"{origin}/icon"]
        with socket.create_connection(("127.0.0.1", urlsplit(callback).port)):  # and says nothing
            statuses.extend(browse(stray).result().status_code for stray in strays)
            pages.append(page)
            browse(page).result()

    sign_in(provider, lambda page: in_background(lambda: stray_then_true(page)))
    assert statuses == [400] * 3
    assert not is_listening(pages[0])


def test_the_listener_is_on_loopback_and_closes_when_cancelled_or_left(
    chatgpt, sign_in, monkeypatch
):
    with browser.Listener("ChatGPT", "/") as listener:
        assert listener.socket.getsockname()[0] == "127.0.0.1"
    pages, job = [], Job()
    with pytest.raises(CancelledError):
        sign_in(open_page=lambda page: (pages.append(page), job.cancel()), job=job)
    monkeypatch.setattr(browser, "PATIENCE_SECONDS", 0)
    with pytest.raises(ModelError, match="not finished in the browser"):
        sign_in(open_page=pages.append)
    assert [is_listening(page) for page in pages] == [False, False]


@pytest.mark.parametrize(
    ("trouble", "sentence"),
    [
        ({"declines": True}, "declined in the browser"),
        ({"grants_plan": False}, "did not let the app use your plan"),
        ({"signer": "a stranger"}, "could not be verified"),
        ({"id_claims": {"nonce": "another attempt's"}}, "could not be verified"),
        ({"id_claims": {"aud": "another client"}}, "could not be verified"),
        ({"id_claims": {"iss": "https://example.org"}}, "could not be verified"),
        ({"id_claims": {"exp": 1}}, "could not be verified"),
    ],
)
def test_a_failed_sign_in_says_why_and_keeps_the_earlier_one(
    chatgpt, sign_in, ask, trouble, sentence
):
    sign_in()
    vars(chatgpt).update(trouble, user="grace")
    with pytest.raises(ModelError, match=sentence):
        sign_in(another_account=True)
    assert (chatgpt_account.account().email, ask()) == ("ada@example.org", "Fine.")


def test_consent_is_asked_again_only_after_the_plan_was_withheld(chatgpt, sign_in):
    chatgpt.grants_plan = False
    with pytest.raises(ModelError):
        sign_in()
    chatgpt.grants_plan = True
    sign_in()
    assert [each.get("prompt") for each in chatgpt.authorizations] == [None, "consent"]


def test_an_ineligible_plan_is_asked_once_and_changes_no_role(chatgpt, sign_in, workspace):
    chatgpt.answer = lambda _: plan_error(403, "user_not_eligible")
    with pytest.raises(ModelError, match="Plus or Pro"):
        sign_in()
    assert (len(chatgpt.calls), workspace.settings.engines) == (1, {})


def test_signing_out_revokes_and_keeps_only_the_registration(
    chatgpt, ckm, workspace, system_keyring
):
    ckm.json("engine", "choose", "chatgpt", "--scheduled")
    assert ckm.json("engine", "list")[0]["account"] == "ada@example.org"
    assert "revoked" in ckm.json("engine", "sign-out", "chatgpt")["outcome"]
    assert chatgpt.refresh == {}
    assert not any(token[:20] in str(system_keyring.secrets) for token in chatgpt.secrets)
    assert not choosing.model_in_use(workspace).providers
    assert not workspace.settings.schedule_uses_plan
    ckm.json("engine", "choose", "chatgpt")
    first, second = chatgpt.authorizations
    assert [second["client_id"]] == list(chatgpt.clients)
    assert first["ext_agent_host_id"] == second["ext_agent_host_id"]
    chatgpt.is_down = True
    assert "did not confirm" in ckm.json("engine", "sign-out", "chatgpt")["outcome"]
    assert not chatgpt_account.account().is_signed_in


def test_another_account_replaces_the_first_only_when_asked(chatgpt, sign_in, workspace):
    sign_in()
    change_setting(workspace, choosing.SCHEDULE_CONSENT, True)
    chatgpt.user = "grace"
    sign_in(another_account=True)
    assert [chatgpt.clients[client] for client in chatgpt.refresh.values()] == ["grace"]
    assert not workspace.settings.schedule_uses_plan
    chatgpt.disconnect()
    chatgpt.user = "ada"
    with pytest.raises(ModelError, match="not the account of grace"):
        sign_in()


def test_a_token_is_renewed_when_rejected_and_an_outage_does_not_end_the_sign_in(
    chatgpt, sign_in, ask
):
    sign_in()
    chatgpt.access.clear()
    chatgpt.lifetime = 1
    assert (ask("One"), chatgpt.renewals) == ("Fine.", 1)
    chatgpt.is_down = True
    with pytest.raises(ModelError, match="ChatGPT is failing; try again later"):
        ask("Two")
    chatgpt.is_down = False
    assert (ask("Two"), chatgpt.renewals) == ("Fine.", 2)


def test_an_ended_sign_in_says_so_and_saved_answers_remain(chatgpt, sign_in, ask):
    sign_in()
    ask("Before")
    chatgpt.disconnect()
    with pytest.raises(ModelError, match="expired or was revoked; sign in again"):
        ask("After")
    assert ask("Before") == "Fine."
    sign_in()
    assert ask("After") == "Fine."


def test_processes_do_not_spoil_each_others_refresh_token(chatgpt, sign_in, monkeypatch, tmp_path):
    monkeypatch.setenv("SHARED_KEYRING", str(tmp_path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.support.keyrings.SharedKeyring")
    monkeypatch.setattr(keyring.core, "_keyring_backend", SharedKeyring())
    chatgpt.lifetime = 1  # so that every use renews it
    sign_in()
    before = chatgpt.renewals
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "as cron sees it"))
    script = (
        "from ckm_desktop.llm.chatgpt_account import access_token\n"
        "access_token(); print(flush=True)\n"
        "for _ in range(7): access_token()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as cron:
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
        cron.stdout.readline()
        for future in [in_background(chatgpt_account.access_token) for _ in range(8)]:
            future.result()
    assert (cron.returncode, chatgpt.renewals - before) == (0, 16)


def test_a_write_that_is_cut_short_leaves_the_earlier_secret_whole(system_keyring, monkeypatch):
    secret, write = keychain.LongSecret("long"), keychain.write
    secret.write("a" * 3500)

    def interrupted(name, text):
        if name.endswith("2"):
            raise KeyboardInterrupt
        return write(name, text)

    monkeypatch.setattr(keychain, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        secret.write("b" * 3500)
    assert secret.read() == "a" * 3500
    secret.write("c")
    assert secret.read() == "c"
    assert max(map(len, system_keyring.secrets.values())) < keychain.LONGEST_ENTRY


@pytest.mark.parametrize(
    "failure",
    [plan_error(429, "usage_limit_exceeded"), StreamFault(LIMIT), StreamFault(LIMIT, "error")],
)
def test_a_plans_limit_ends_the_jobs_calls(chatgpt, sign_in, ask, failure):
    sign_in()
    chatgpt.calls.clear()
    chatgpt.answer, job = lambda _: failure, Job()
    for material in ("One", "Two"):
        with pytest.raises(ModelError, match=r"usage limit .* https://chatgpt\.com/settings/usage"):
            ask(material, job)
    assert len(chatgpt.calls) == 1


@pytest.mark.parametrize(
    ("failure", "sentence"),
    [
        (StreamFault(), "broke off"),
        (StreamFault("server_error"), "is failing"),
        (StreamFault("subscription_sharing_usage_unavailable"), "is failing"),
        (StreamFault("context_length_exceeded"), "did not fit"),
        (Fault.cut_off(), "cut off"),
        (Fault.refusal(), "declined"),
    ],
)
def test_half_a_stream_is_never_an_answer(chatgpt, sign_in, ask, failure, sentence):
    sign_in()
    chatgpt.answer = lambda _: failure
    with pytest.raises(ModelError, match=sentence):
        ask()
    chatgpt.answer = in_turn(StreamFault(), READY)
    assert ask() == "Fine."


def test_a_connection_lost_in_mid_stream_is_one_sentence(chatgpt, sign_in, ask, monkeypatch):
    sign_in()
    serve = chatgpt.serve

    def cut(*arguments):
        status, body, headers = serve(*arguments)
        return status, body[:-40], headers | {"Content-Length": len(body)}

    monkeypatch.setattr(chatgpt, "serve", cut)
    with pytest.raises(ModelError, match="broke off"):
        ask()


def test_without_a_keyring_only_the_window_signs_in(chatgpt, ckm, sign_in, system_keyring, ask):
    system_keyring.priority = 0
    assert "no unlocked system keyring" in ckm.error("engine", "choose", "chatgpt")
    assert chatgpt.requests == []
    assert "until you quit" in sign_in().report
    assert (ask(), system_keyring.secrets) == ("Fine.", {})


def test_openrouter_keeps_its_key_through_a_lack_of_credit(openrouter, ckm, workspace, ask):
    openrouter.declines = True
    assert "declined in the browser" in ckm.error("engine", "choose", "openrouter")
    openrouter.declines, openrouter.answer = False, lambda _: Fault.http(402)
    assert "add credit" in ckm.error("engine", "choose", "openrouter")
    openrouter.answer = lambda _: READY
    ckm.json("engine", "choose", "openrouter")
    assert (len(openrouter.secrets), ask()) == (1, "Fine.")
    assert {price["source"] for price in ckm.json("engine", "price")} == {"listed"}
    assert "only you can revoke" in ckm.json("engine", "sign-out", "openrouter")["outcome"]
    assert keys.find_key(EngineChoice(Provider.OPENROUTER)) is None


def test_openrouters_public_list_does_not_pass_a_wrong_key(openrouter, ckm, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-v1-mistyped")
    assert "did not accept the key" in ckm.error("engine", "models", "openrouter")
    monkeypatch.setenv("OPENROUTER_API_KEY", openrouter.issue_key())
    assert ckm.json("engine", "models", "openrouter")[0]["model"] == "openai/gpt-6-luna"


def test_a_wrong_key_does_not_replace_one_that_works(anthropic, ckm, workspace, ask):
    tested = choosing.try_key(workspace, Provider.ANTHROPIC, f" {ANTHROPIC_KEY}\n", Job())
    choosing.adopt(workspace, tested.engines)
    with pytest.raises(failures.WrongKeyError):
        choosing.try_key(workspace, Provider.ANTHROPIC, "sk-ant-mistyped", Job())
    assert ask() == "Fine."
    assert {price["source"] for price in ckm.json("engine", "price")} == {"listed"}


@pytest.mark.parametrize("secret", [ANTHROPIC_KEY, "sk-or-v1-planted", KEYS[Provider.GEMINI]])
def test_another_providers_key_is_not_sent(server, workspace, monkeypatch, no_keyring, secret):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    with pytest.raises(ModelError, match="so it was not sent"):
        choosing.try_key(workspace, Provider.OPENAI, secret, Job())
    assert server.requests == []


def test_openai_moved_to_another_service_keeps_that_services_key(connect, server, monkeypatch):
    model = connect("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-or-v1-planted")
    model.ask(request(), Job())
    assert server.calls[0].headers["authorization"] == "Bearer sk-or-v1-planted"


def test_a_command_offers_a_model_only_while_there_is_none(ckm, workspace, connect):
    add_topic(workspace.notebook, "Tides")
    assert "`ckm engine choose` sets one up" in ckm.run("hypotheses", "Tides").stderr
    connect()
    assert ckm.run("hypotheses", "Tides").stderr == ""


def test_the_command_lists_the_ways_and_takes_a_server_or_none(server, ckm, workspace):
    ways = {each["way"]: each["terms"] for each in ckm.json("engine", "choose")}
    assert " ".join(ways) == "chatgpt openrouter gemini openai anthropic local none"
    assert all(ways.values())
    server.answer, server.pages["/v1/models"] = lambda _: READY, {"data": [{"id": "qwen3"}]}
    chosen = ckm.json("engine", "choose", "local", "--url", server.url)
    assert {(each["model"], each["hosted"]) for each in chosen} == {("qwen3", False)}
    assert {each["provider"] for each in ckm.json("engine", "choose", "none")} == {"built-in"}
    for arguments in (["openai", ANTHROPIC_KEY], [ANTHROPIC_KEY]):
        refusal = ckm.run("engine", "choose", *arguments)
        assert refusal.exit_code
        assert ANTHROPIC_KEY not in refusal.output
