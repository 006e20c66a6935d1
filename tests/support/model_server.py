"""A scripted language model on loopback, which speaks OpenAI's and Gemini's protocols.

with ModelServer(lambda call: {"score": 7}) as server:
    server.use(workspace, monkeypatch, roles=[Role.JUDGE])
    ...
    assert len(server.calls) == 1
"""

import json
import os
import threading
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm.catalogue import default_model
from ckm_desktop.llm.language_model import estimate_tokens
from tests.support.loopback import LoopbackServer

KEYS = {
    Provider.OPENAI: "sk-planted-0f3a9c7e51b2d846",
    Provider.GEMINI: "AIzaPlanted7c1e5b90d3f2a6",
}


@dataclass(frozen=True)
class Call:
    instructions: str
    material: str
    schema: dict
    schema_name: str
    model: str
    body: dict
    headers: dict

    @property
    def effort(self):
        thinking = self.body.get("generationConfig", {}).get("thinkingConfig", {})
        return self.body.get("reasoning_effort") or "".join(thinking.values()).lower()

    @property
    def text(self):
        """All that the model reads, in the order that it does."""
        schema = json.dumps(self.schema, separators=(",", ":"))
        return f"{schema}\n{self.instructions}\n{self.material}"


@dataclass(frozen=True)
class Fault:
    """A completion with this text and ending or, given a status, a whole HTTP response."""

    text: str = ""
    ending: str = "stop"
    status: int | None = None
    body: object = None
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})
    hangs: bool = False

    @classmethod
    def http(cls, status, body=None, **more):
        return cls(status=status, body=body or {"error": {"message": "Scripted"}}, **more)

    @classmethod
    def wrong_key(cls):
        return cls.http(401)

    @classmethod
    def spent_quota(cls):
        return cls.http(429, {"error": {"type": "insufficient_quota"}})

    @classmethod
    def refusal(cls):
        return cls(ending="content_filter")

    @classmethod
    def cut_off(cls):
        return cls('{"cut": "o', "length")

    @classmethod
    def invalid_json(cls):
        return cls("Certainly! Here it is.")

    @classmethod
    def hang(cls):
        """No response until the server's `release()` or `close()`."""
        return cls.http(503, hangs=True)


class ModelServer(LoopbackServer):
    """`answer(call)` returns a dict, a Pydantic model, raw text or a Fault, on any thread."""

    def __init__(self, answer, count_tokens=estimate_tokens):
        self.answer = answer
        self.count_tokens = count_tokens
        self.reasoning = {}  # the tokens to charge for each effort that a call asks for
        self.calls = []
        self.usage = []  # each completion's schema name, and its tokens read and written
        self.requests = []  # the path and headers of everything received
        self.pages = {}  # what other paths return, such as "/v1/models"
        self._released = threading.Event()
        super().__init__()
        self.url = self.origin

    def release(self):
        self._released.set()

    def close(self):
        self.release()
        super().close()

    def environment(self, provider):
        """The variables that point a hosted provider's SDK here."""
        return {
            Provider.OPENAI: {
                "OPENAI_BASE_URL": f"{self.url}/v1",
                "OPENAI_API_KEY": KEYS[Provider.OPENAI],
            },
            Provider.GEMINI: {
                "GOOGLE_GEMINI_BASE_URL": self.url,
                "GEMINI_API_KEY": KEYS[Provider.GEMINI],
            },
        }.get(provider, {})

    def use(
        self,
        workspace,
        monkeypatch,
        provider=Provider.OPENAI,
        roles=tuple(Role),
        model=None,
        context_tokens=None,
    ):
        """Give these roles to this server. As a compatible server it is local, else hosted."""
        provider = Provider(provider)
        for name, value in self.environment(provider).items():
            monkeypatch.setenv(name, value)
        address = f"{self.url}/v1" if provider is Provider.COMPATIBLE else ""
        engines = dict(workspace.settings.engines)
        for role in map(Role, roles):
            name = model or default_model(provider, role) or "local-model"
            engines[role] = EngineChoice(provider, name, address, context_tokens)
        workspace.notebook.preferences.save_settings(replace(workspace.settings, engines=engines))
        return self

    def serve(self, target, headers, sent):
        lowered = {name.lower(): value for name, value in headers.items()}
        response = self._response(target, lowered, json.loads(sent or "null"))
        page = isinstance(response.body, str)
        payload = (response.body if page else json.dumps(response.body)).encode()
        kind = "text/html" if page else "application/json"
        return response.status, payload, {"Content-Type": kind, **response.headers}

    def _response(self, path, headers, body):
        self.requests.append((path, headers))
        gemini = path.endswith(":generateContent")
        if not gemini and not path.endswith("/chat/completions"):
            page = self.pages.get(path.split("?")[0], Fault.http(404))
            return page if isinstance(page, Fault) else Fault(status=200, body=page)
        call = _gemini_call(path, body, headers) if gemini else _openai_call(body, headers)
        self.calls.append(call)
        answer = self.answer(call)
        if isinstance(answer, BaseModel):
            answer = answer.model_dump_json()
        if not isinstance(answer, Fault):
            answer = Fault(answer if isinstance(answer, str) else json.dumps(answer, default=str))
        if answer.hangs:
            self._released.wait()
        if answer.status:
            return answer
        read, written = self.count_tokens(call.text), self.count_tokens(answer.text)
        written += self.reasoning.get(call.effort, 0)
        self.usage.append((call.schema_name, read, written))
        completion = _gemini_completion if gemini else _openai_completion
        return Fault(status=200, body=completion(answer, read, written))


def common_start(prompts):
    """The part that a prefix cache could serve."""
    return os.path.commonprefix(prompts)  # noqa: RUF071


def _openai_call(body, headers):
    texts = {message["role"]: message["content"] for message in body["messages"]}
    instructions = texts.get("system", "").split("\n\nAnswer in JSON: ")[0]
    shape = body.get("response_format", {}).get("json_schema", {"schema": {}, "name": ""})
    return Call(
        instructions, texts["user"], shape["schema"], shape["name"], body["model"], body, headers
    )


def _gemini_call(path, body, headers):
    system = body.get("systemInstruction", {"parts": [{"text": ""}]})["parts"][0]["text"]
    material = body["contents"][0]["parts"][0]["text"]
    schema = body["generationConfig"]["responseJsonSchema"]
    model = path.rsplit("/", 1)[-1].split(":")[0]
    return Call(system, material, schema, schema["title"], model, body, headers)


def _openai_completion(answer, read, written):
    message = {"role": "assistant", "content": answer.text}
    return {
        "choices": [{"index": 0, "finish_reason": answer.ending, "message": message}],
        "usage": {"prompt_tokens": read, "completion_tokens": written},
    }


def _gemini_completion(answer, read, written):
    reason = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}[answer.ending]
    return {
        "candidates": [{"content": {"parts": [{"text": answer.text}]}, "finishReason": reason}],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
    }
