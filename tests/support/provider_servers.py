"""ChatGPT, OpenRouter and Anthropic on loopback. Each refuses what its documentation forbids."""

import base64
import hashlib
import json
import re
import secrets
import threading
import time
from dataclasses import dataclass
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from ckm_desktop.core.job import in_background
from tests.support.model_server import Call, Fault, ModelServer
from tests.support.wordy_engine import wordy_engine

RESOURCE = "https://api.openai.com/v1"
PLAN_SCOPE = "chatgpt.tokens.use.direct"
SCOPES = {"openid", "profile", "email", "offline_access", "resource.invoke", PLAN_SCOPE}
UNSUPPORTED = {
    *("background", "conversation", "max_output_tokens", "max_tool_calls", "metadata", "user"),
    *("moderation", "multi_agent", "prompt", "prompt_cache_retention", "safety_identifier"),
    *("temperature", "top_logprobs", "top_p", "truncation", "previous_response_id"),
}
ANTHROPIC_KEY = "sk-ant-api03-planted-6b1d94e07c3a"


def any_request(call):
    """Answers the test of a connection, and whatever a run asks."""
    return {"ready": True} if call.schema_name == "_Ready" else wordy_engine(call)


def browse(page):
    """As a browser whose user answers at once. It never leaves this machine."""
    assert urlsplit(page).hostname == "127.0.0.1"
    return in_background(lambda: httpx2.get(page, follow_redirects=True, trust_env=False))


@cache
def signing_key(owner):
    return RSAKey.generate_key(2048, {"kid": "only"})


def _challenge(verifier):
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _json(status, body):
    return status, json.dumps(body).encode(), {"Content-Type": "application/json"}


def _redirect(address, **parameters):
    return 302, b"", {"Location": f"{address}?{urlencode(parameters)}"}


def _shown_schema(instructions):
    """The instructions, and the schema that they end with."""
    text, _, shown = instructions.partition("\n\nAnswer in JSON: ")
    return text, json.loads(shown or "{}")


class ProviderServer(ModelServer):
    def __init__(self, answer):
        self.broken_rules = []
        self.secrets = []  # every key and token that it has issued
        self.declines = False  # whether the user says no in the browser
        super().__init__(answer)

    def stand_in(self, monkeypatch):
        for name in self.VARIABLES:
            monkeypatch.setenv(name, self.url)
        return self

    def _first_broken(self, rules):
        broken = [rule for rule, holds in rules.items() if not holds]
        self.broken_rules += broken
        return next(iter(broken), None)


@dataclass(frozen=True)
class StreamFault:
    """The stream gives half an answer, and then this error or, with none, just stops."""

    code: str = ""
    event: str = "response.failed"


def plan_error(status, code, **more):
    return Fault.http(status, {"error": {"code": f"subscription_sharing_{code}", **more}})


class ChatGPTServer(ProviderServer):
    VARIABLES = ("CKM_CHATGPT_URL", "CKM_CHATGPT_AUTH_URL")

    def __init__(self, answer):
        self.user = "ada"
        self.grants_plan = True
        self.lifetime = 3600
        self.takes_schemas = True
        self.id_claims = {}  # in place of the true ones
        self.signer = "OpenAI"
        self.is_down = False
        self.listed = ["gpt-6.2-sol", "gpt-6.1-sol", "gpt-6-luna"]
        self.authorizations = []
        self.clients, self.codes = {}, {}
        self.access, self.refresh = set(), {}  # those that work; a refresh token has a client
        self.spent = set()
        self.renewals = 0
        self._lock = threading.Lock()
        super().__init__(answer)

    def disconnect(self):
        """As the user can in ChatGPT's settings, which tells the app nothing."""
        self.access.clear()
        self.refresh.clear()

    def serve(self, target, headers, sent):
        self.requests.append((target, dict(headers)))
        url = urlsplit(target)
        if self.is_down:
            return _json(503, {"detail": "Unavailable"})
        if url.path == "/.well-known/jwks.json":
            return _json(200, KeySet([signing_key("OpenAI")]).as_dict(private=False))
        if url.path.startswith("/api/accounts/"):
            form = dict(parse_qsl(sent.decode() or url.query))
            with self._lock:
                return getattr(self, f"_{url.path.rpartition('/')[2]}")(form)
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.access:
            return _json(401, {"detail": "Unauthorized"})
        if url.path == "/v1/models":
            models = [{"slug": "internal", "visibility": "hide"}]
            models += [{"slug": slug, "visibility": "list"} for slug in self.listed]
            return _json(200, {"models": models})
        if self._first_broken({"only Responses is offered": url.path == "/v1/responses"}):
            return _json(403, plan_error(403, "route_not_supported").body)
        return self._respond(json.loads(sent), headers)

    def _authorize(self, asked):
        self.authorizations.append(asked)
        client = asked["client_id"]
        is_new = client == "dynamic_agent_client"
        rules = {
            "known client": is_new or client in self.clients,
            "a name on registering only": ("agent_name_hint" in asked) == is_new,
            "host id": asked.get("ext_agent_host_id", "").startswith("urn:uuid:"),
            "callback": re.fullmatch(
                r"http://127\.0\.0\.1:\d+/auth/callback", asked["redirect_uri"]
            ),
            "scopes": set(asked["scope"].split()) == SCOPES,
            "resource": asked.get("resource") == RESOURCE,
            "code flow": asked["response_type"] == "code",
            "state and nonce": asked.get("state") and asked.get("nonce"),
            "PKCE": asked.get("code_challenge") and asked["code_challenge_method"] == "S256",
        }
        if rule := self._first_broken(rules):
            return _json(400, {"error": rule})
        if self.declines:
            return _redirect(asked["redirect_uri"], error="access_denied", state=asked["state"])
        issued = {"client_id": f"oaiapp_{secrets.token_hex(8)}"} if is_new else {}
        client = issued.get("client_id", client)
        self.clients.setdefault(client, self.user)
        code = secrets.token_urlsafe()
        self.codes[code] = asked | {"client_id": client}
        return _redirect(asked["redirect_uri"], code=code, state=asked["state"], **issued)

    def _token(self, form):
        if self._first_broken({"token's resource": form.get("resource") == RESOURCE}):
            return _json(400, {"error": "invalid_target"})
        if form["grant_type"] == "refresh_token":
            return self._renew(form)
        asked = self.codes.pop(form["code"], {})
        rules = {name: form[name] == asked.get(name) for name in ("client_id", "redirect_uri")}
        rules["verifier"] = _challenge(form["code_verifier"]) == asked.get("code_challenge")
        if self._first_broken(rules):
            return _json(400, {"error": "invalid_grant"})
        claims = {
            "iss": self.url,
            "aud": [form["client_id"]],
            "sub": f"user-{self.user}",
            "email": f"{self.user}@example.org",
            "nonce": asked["nonce"],
            "exp": int(time.time()) + 3600,
        }
        header = {"alg": "RS256", "kid": "only"}
        id_token = jwt.encode(header, claims | self.id_claims, signing_key(self.signer))
        return _json(200, self._issue(form["client_id"]) | {"id_token": id_token})

    def _renew(self, form):
        token = form["refresh_token"]
        if self._first_broken({"a refresh token is used once": token not in self.spent}):
            self.disconnect()
            return _json(401, {"error": {"code": "refresh_token_reused"}})
        if self.refresh.pop(token, None) != form["client_id"]:
            return _json(400, {"error": "invalid_grant"})
        self.spent.add(token)
        self.renewals += 1
        time.sleep(0.02)  # time for a rival to read the token that is being replaced
        return _json(200, self._issue(form["client_id"]))

    def _issue(self, client):
        access, refresh = secrets.token_hex(1100), secrets.token_hex(100)  # too long for Windows
        self.access.add(access)
        self.refresh[refresh] = client
        self.secrets += [access, refresh]
        return {
            "access_token": access,
            "refresh_token": refresh,
            "token_type": "Bearer",
            "expires_in": self.lifetime,
            "scope": " ".join(SCOPES if self.grants_plan else SCOPES - {PLAN_SCOPE}),
        }

    def _revoke(self, form):
        if self.refresh.get(form["token"]) == form["client_id"]:
            del self.refresh[form["token"]]
        return 200, b"", {}

    def _respond(self, body, headers):
        rules = {
            "stream": body.get("stream") is True,
            "store": body.get("store") is False,
            "input": isinstance(body["input"], list),
            "role": all(item["role"] != "system" for item in body["input"]),
            "model": body["model"] in self.listed,
            "headers": "OpenAI-Organization" not in headers,
        }
        refused = self._first_broken(rules | {name: name not in body for name in UNSUPPORTED})
        if refused or ("text" in body and not self.takes_schemas):
            error = plan_error(400, "unsupported_capability", param=refused or "text.format")
            return _json(400, error.body)
        instructions, schema = _shown_schema(body.get("instructions", ""))
        material, name = body["input"][0]["content"], schema.get("title", "")
        call = Call(instructions, material, schema, name, body["model"], body, dict(headers))
        self.calls.append(call)
        answer = self.answer(call)
        if isinstance(answer, Fault) and answer.status:
            return answer.status, json.dumps(answer.body).encode(), answer.headers
        events = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _events(answer))
        return 200, "".join(events).encode(), {"Content-Type": "text/event-stream"}


def _events(answer):
    def delta(text):
        return {"type": "response.output_text.delta", "delta": text}

    yield {"type": "response.created", "response": {"status": "in_progress"}}
    if isinstance(answer, StreamFault):
        yield delta('{"ready": true, "text": "Valid, but never confirmed"}')
        error = {"code": answer.code, "message": "Scripted"}
        if answer.code and answer.event == "error":
            yield {"type": "error", **error}
        elif answer.code:
            yield {"type": "response.failed", "response": {"status": "failed", "error": error}}
    elif isinstance(answer, Fault):
        reason = {"length": "max_output_tokens"}.get(answer.ending, answer.ending)
        yield delta(answer.text)
        yield {
            "type": "response.incomplete",
            "response": {"incomplete_details": {"reason": reason}},
        }
    else:
        text = answer if isinstance(answer, str) else json.dumps(answer, default=str)
        yield from map(delta, (text[:5], text[5:]))
        usage = {"input_tokens": 120, "output_tokens": 30}
        yield {"type": "response.completed", "response": {"output": [], "usage": usage}}


class OpenRouterServer(ProviderServer):
    VARIABLES = ("CKM_OPENROUTER_URL",)

    def __init__(self, answer):
        self.codes = {}
        super().__init__(answer)

    def issue_key(self):
        self.secrets.append(f"sk-or-v1-{secrets.token_hex(32)}")
        return self.secrets[-1]

    def serve(self, target, headers, sent):
        url = urlsplit(target)
        if url.path == "/auth":
            return self._authorize(dict(parse_qsl(url.query)))
        body = json.loads(sent or "{}")
        if url.path == "/api/v1/auth/keys":
            proof = (body["code_challenge_method"], _challenge(body["code_verifier"]))
            if self._first_broken({"verifier": self.codes.pop(body["code"], None) == proof}):
                return _json(403, {"error": {"code": 403, "message": "Invalid code or verifier"}})
            return _json(200, {"key": self.issue_key()})
        if url.path == "/api/v1/models":
            return _json(200, {"data": [{"id": "openai/gpt-6-luna"}]})
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.secrets:
            return _json(401, {"error": {"code": 401, "message": "User not found."}})
        if url.path == "/api/v1/key":
            return _json(200, {"data": {"limit": None}})
        rules = {
            "path": url.path == "/api/v1/chat/completions",
            "maker's name": "/" in body["model"],
            "only hosts that honour a schema": body["provider"]["require_parameters"],
            "no host of this model takes a temperature": "temperature" not in body,
        }
        if self._first_broken(rules):
            message = "No endpoints found that can handle the requested parameters."
            return _json(404, {"error": {"code": 404, "message": message}})
        return super().serve(target, headers, sent)

    def _authorize(self, asked):
        if self.declines:
            return _redirect(asked["callback_url"])  # with neither an error nor the state
        code = secrets.token_urlsafe()
        self.codes[code] = (asked["code_challenge_method"], asked["code_challenge"])
        return _redirect(asked["callback_url"], code=code, state=asked["state"])


class AnthropicServer(ProviderServer):
    VARIABLES = ("CKM_ANTHROPIC_URL",)

    def serve(self, target, headers, sent):
        if headers.get("Authorization") != f"Bearer {ANTHROPIC_KEY}":
            return _json(401, {"error": {"type": "authentication_error"}})
        body = json.loads(sent)
        rules = {
            "path": target == "/v1/chat/completions",
            "model": body["model"].startswith("claude-"),
            "temperature": "temperature" not in body,
        }
        if rule := self._first_broken(rules):
            return _json(400, {"error": {"type": "invalid_request_error", "message": rule}})
        # It ignores `response_format`, so its model knows only the schema in the prompt.
        _, schema = _shown_schema(body["messages"][0]["content"])
        body["response_format"] = {"json_schema": {"schema": schema, "name": schema["title"]}}
        return super().serve(target, headers, json.dumps(body))
