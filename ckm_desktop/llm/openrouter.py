"""OpenRouter, through Chat Completions. Signing in makes an ordinary key."""

import os
import secrets
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job, interruptibly
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm import failures, keys, openai
from ckm_desktop.llm.compatible import CompatibleServer
from ckm_desktop.llm.dialect import Concession, Prompt
from ckm_desktop.llm.provider import Account, Descriptor, OpenPage, SignIn, http_client

_OPENROUTER = EngineChoice(Provider.OPENROUTER)
_KEY_PAGE = "https://openrouter.ai/settings/keys"


def _origin() -> str:
    return os.environ.get("CKM_OPENROUTER_URL") or "https://openrouter.ai"


class OpenRouter(CompatibleServer):
    def __init__(self, choice: EngineChoice, key: str) -> None:
        super().__init__(choice, key, f"{_origin()}/api/v1")

    def models(self) -> dict[str, str]:
        """The list is public, so the key is tried apart."""
        with self._explained():
            self._client.get("/key", cast_to=object)
        return super().models()

    def _body(self, prompt: Prompt) -> dict[str, Any]:
        # Only a host that takes every parameter may answer, and few models take a temperature.
        body = super()._body(replace(prompt, reasoning=None, temperature=None))
        extra: dict[str, Any] = {"provider": {"require_parameters": True}}
        if prompt.reasoning:
            extra["reasoning"] = {"effort": prompt.reasoning}
        return body | {"extra_body": extra}


def _sign_in(open_page: OpenPage, job: Job, _another: bool) -> None:
    from authlib.oauth2.rfc7636 import create_s256_code_challenge

    from ckm_desktop.llm.browser import APP_NAME, Listener

    verifier = secrets.token_urlsafe(48)
    with Listener("OpenRouter", "/callback/{state}") as listener:
        query = {
            "callback_url": listener.address,
            "code_challenge": create_s256_code_challenge(verifier),
            "code_challenge_method": "S256",
            "state": listener.state,
            "key_label": APP_NAME,
        }
        open_page(f"{_origin()}/auth?{urlencode(query)}")
        code = listener.wait(job)["code"]
    interruptibly(lambda: keys.store_key(_OPENROUTER, _key_for(code, verifier)), job)


def _key_for(code: str, verifier: str) -> str:
    proof = {"code": code, "code_verifier": verifier, "code_challenge_method": "S256"}
    with failures.explained(_OPENROUTER), http_client(_OPENROUTER) as http:
        response = http.post(f"{_origin()}/api/v1/auth/keys", json=proof)
        if not response.is_success:
            raise ModelError(
                f"OpenRouter did not complete the sign-in (HTTP {response.status_code}); try again."
            )
        return str(response.json()["key"])


def _account() -> Account | None:
    key = keys.find_key(_OPENROUTER)
    if key is None or key.place is keys.KeyStorage.ENVIRONMENT:
        return None
    return Account(is_lasting=key.place is keys.KeyStorage.KEYRING)


def _sign_out() -> str:
    keys.remove_key(_OPENROUTER)
    return (
        f"The OpenRouter key is removed from this computer; only you can revoke it, at {_KEY_PAGE}."
    )


DESCRIPTOR = Descriptor(
    name="OpenRouter",
    adapter=OpenRouter,
    key_variables=("OPENROUTER_API_KEY",),
    key_prefix="sk-or-",
    key_page=_KEY_PAGE,
    terms="Paid by use. Text goes to OpenRouter and the model's host.",
    sign_in=SignIn("Sign in with OpenRouter", _sign_in, _account, _sign_out),
    price_list="openrouter",
    context=128_000,
    concessions=frozenset(Concession),
    # The judge is of another family than the generator, so that it favours none of its ideas.
    default_models={
        role: f"openai/{model}" for role, model in openai.DESCRIPTOR.default_models.items()
    }
    | {Role.JUDGE: "google/gemini-3.5-flash-lite"},
)
