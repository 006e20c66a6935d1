"""The user's ChatGPT plan, through the Responses API, which it offers only as a stream."""

import json
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.settings import EngineChoice, Role
from ckm_desktop.llm import chatgpt_account, failures
from ckm_desktop.llm.compatible import CompatibleServer
from ckm_desktop.llm.dialect import Concession, Prompt
from ckm_desktop.llm.provider import CONNECT_SECONDS, Descriptor, Ending, Reply, SignIn

T = TypeVar("T")

_USAGE_PAGE = "https://chatgpt.com/settings/usage"
# An error in mid-stream has a code but no status of its own. Any other is the service's fault.
_STATUSES = {
    "subscription_sharing_invalid_user": 401,
    "subscription_sharing_unsupported_capability": 400,
    "rate_limit_exceeded": 429,
}


class ChatGPT(CompatibleServer):
    def __init__(self, choice: EngineChoice, _key: str) -> None:
        # OPENAI_BASE_URL is not followed, since the tokens are for OpenAI alone.
        origin = os.environ.get("CKM_CHATGPT_URL") or "https://api.openai.com"
        super().__init__(choice, "", f"{origin}/v1")

    def complete(self, prompt: Prompt) -> Reply:
        return self._signed_in(lambda: self._stream(prompt))

    def models(self) -> dict[str, str]:
        """In OpenAI's order, which puts its own choice first."""

        def listed() -> dict[str, str]:
            found: Any = self._client.get("/models", cast_to=object)
            return {each["slug"]: "" for each in found["models"] if each["visibility"] == "list"}

        return self._signed_in(listed)

    def _signed_in(self, call: Callable[[], T]) -> T:
        """A token can end before its time, and only a renewal tells whether the sign-in has."""

        def call_with(token: str) -> T:
            self._headers = {"authorization": f"Bearer {token}"}
            with self._explained():
                return call()

        token = chatgpt_account.access_token()
        try:
            return call_with(token)
        except failures.WrongKeyError:
            return call_with(chatgpt_account.access_token(rejected=token))

    def _stream(self, prompt: Prompt) -> Reply:
        import httpx2
        import openai

        timeout = httpx2.Timeout(prompt.seconds, connect=CONNECT_SECONDS)
        with self._client.responses.create(**self._body(prompt), timeout=timeout) as events:
            try:
                return self._read(events)
            except (httpx2.TransportError, openai.APIConnectionError):
                raise _broken_off() from None
            except openai.APIError as error:
                raise self._failure_in_stream(error.body) from None

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        """The plan takes no system message, output cap or temperature."""
        chat = super()._body(prompt)
        *system, user = chat["messages"]
        body = {"model": chat["model"], "input": [user], "stream": True, "store": False}
        if system:
            body["instructions"] = system[0]["content"]
        if prompt.reasoning:
            body["reasoning"] = {"effort": prompt.reasoning}
        if shape := chat["response_format"]:
            body["text"] = {"format": {"type": shape["type"], **shape.get("json_schema", {})}}
        return body

    def _read(self, events: Iterable[Any]) -> Reply:
        """Only the last event makes an answer of the text before it."""
        parts, ending = [], Ending.COMPLETE
        for event in events:
            match event.type:
                case "response.output_text.delta":
                    parts.append(event.delta)
                case "response.refusal.delta":
                    ending = Ending.REFUSED
                case "response.failed":
                    raise self._failure_in_stream(event.response.to_dict(warnings=False)["error"])
                case "error":
                    raise self._failure_in_stream(event.to_dict(warnings=False))
                case "response.completed" | "response.incomplete":
                    if details := event.response.incomplete_details:
                        filtered = details.reason == "content_filter"
                        ending = Ending.REFUSED if filtered else Ending.CUT_OFF
                    usage = event.response.usage
                    tokens = (usage.input_tokens, usage.output_tokens) if usage else (None, None)
                    return Reply("".join(parts), ending, *tokens)
        raise _broken_off()

    def _failure_in_stream(self, error: Any) -> ModelError:
        return self._failure(_STATUSES.get((error or {}).get("code", ""), 502), error)

    def _failure(self, status: int, body: object, retry_after: str | None = None) -> ModelError:
        text = json.dumps(body, default=str)
        if "subscription_sharing_usage_limit_exceeded" in text:
            return failures.PlanLimitError(
                "The model is paused, because a usage limit of your ChatGPT plan is reached; "
                f"see {_USAGE_PAGE}, and run again once it resets."
            )
        if "subscription_sharing_user_not_eligible" in text:
            return ModelError(
                "This ChatGPT account may not use its plan in other apps; "
                "sign in with a Plus or Pro account, or choose another model."
            )
        if status == 401:
            return failures.WrongKeyError(
                f"ChatGPT does not accept your sign-in; {chatgpt_account.SIGN_IN_AGAIN}."
            )
        return super()._failure(status, body, retry_after)


def _broken_off() -> ModelError:
    message = "ChatGPT's answer broke off before its end; run again, which resumes from there."
    return failures.TransientError(message, 3)


DESCRIPTOR = Descriptor(
    name="ChatGPT",
    adapter=ChatGPT,
    key_variables=(),
    terms="Included in your Plus or Pro plan, within its limits. Text goes to OpenAI.",
    sign_in=SignIn(
        "Continue with ChatGPT",
        chatgpt_account.sign_in,
        chatgpt_account.account,
        chatgpt_account.sign_out,
    ),
    plan_page=_USAGE_PAGE,
    context=128_000,
    concessions=frozenset(
        {
            Concession.LOW_REASONING,
            Concession.DEFAULT_REASONING,
            Concession.UNBOUNDED_SCHEMA,
            Concession.JSON_OBJECT,
            Concession.SCHEMA_IN_PROMPT,
        }
    ),
    default_models=dict.fromkeys(Role, "gpt-6-luna")
    | dict.fromkeys((Role.GENERATE, Role.JUDGE), "gpt-6.1-sol"),
)
