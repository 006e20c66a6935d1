"""The sign-in to ChatGPT: registering, keeping and renewing its tokens, and revoking them."""

from __future__ import annotations

import json
import os
import secrets
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.job import Job, interruptibly
from ckm_desktop.core.settings import EngineChoice, Provider
from ckm_desktop.llm import failures, keychain, keys
from ckm_desktop.llm.provider import LISTING_SECONDS, Account, OpenPage, http_client

if TYPE_CHECKING:
    from authlib.integrations.httpx_client import OAuth2Client

SIGN_IN_AGAIN = "sign in again in Settings, or with `ckm engine choose chatgpt`"

_CHATGPT = EngineChoice(Provider.CHATGPT)
_STORED = keychain.LongSecret("chatgpt-sign-in")
_NEW_CLIENT = "dynamic_agent_client"  # asks OpenAI to register a client for this account
_RESOURCE = "https://api.openai.com/v1"
_PLAN_SCOPE = "chatgpt.tokens.use.direct"
_SCOPE = f"openid profile email offline_access resource.invoke {_PLAN_SCOPE}"
_RENEWAL_MARGIN = 60  # seconds before an access token expires
_CLOCK_LEEWAY = 300
_ENDED = {
    "invalid_grant",
    "invalid_refresh_token",
    "token_expired",
    "refresh_token_expired",
    "refresh_token_invalidated",
    "refresh_token_reused",
}


@dataclass(frozen=True, slots=True)
class _Session:
    """The registration outlives the tokens, since OpenAI wants it used again."""

    client_id: str = ""
    subject: str = ""
    email: str = ""
    plan_declined: bool = False
    access_token: str = field(default="", repr=False)
    refresh_token: str = field(default="", repr=False)
    expires_at: float = 0

    def holding(self, tokens: Mapping[str, Any]) -> _Session:
        return replace(
            self,
            access_token=tokens["access_token"],
            refresh_token=tokens["refresh_token"],
            expires_at=time.time() + float(tokens.get("expires_in", 3600)),
        )

    def signed_out(self) -> _Session:
        return replace(self, access_token="", refresh_token="", expires_at=0)


def account() -> Account | None:
    with _STORED.locked():
        session = _load()
    if not session.client_id:
        return None
    return Account(session.email, bool(session.refresh_token), _STORED.is_lasting)


def sign_in(open_page: OpenPage, job: Job, another: bool) -> None:
    """Any earlier sign-in stays as it is until this one has been verified."""
    from ckm_desktop.llm.browser import APP_NAME, Listener

    known = _Session() if another else interruptibly(_registration, job)
    verifier, nonce = secrets.token_urlsafe(48), secrets.token_urlsafe(32)
    with (
        Listener("ChatGPT", "/auth/callback") as listener,
        _client(known.client_id or _NEW_CLIENT) as client,
    ):
        page, _ = client.create_authorization_url(
            _endpoint("authorize"),
            listener.state,
            verifier,
            redirect_uri=listener.address,
            scope=_SCOPE,
            resource=_RESOURCE,
            nonce=nonce,
            ext_agent_host_id=_host_id(),
            agent_name_hint=None if known.client_id else APP_NAME,
            login_hint=known.email or None,
            prompt="consent" if known.plan_declined else None,
        )
        open_page(page)
        answer = listener.wait(job)
    client_id = answer.get("client_id", known.client_id)
    if client_id in ("", _NEW_CLIENT) or known.client_id not in ("", client_id):
        raise _unverified()
    proof = {"code": answer["code"], "code_verifier": verifier, "redirect_uri": listener.address}
    interruptibly(lambda: _finish(replace(known, client_id=client_id), proof, nonce), job)


def access_token(rejected: str = "") -> str:
    """Renewed if it is about to expire, or is the one that was `rejected`.

    Each renewal spends the refresh token, and a second use of it ends the sign-in. So every
    process reads the tokens, renews and stores them under one lock.
    """
    with _STORED.locked():
        session = _load()
        if not session.refresh_token:
            raise failures.WrongKeyError(
                f"You are signed out of ChatGPT, or the keyring is out of reach; {SIGN_IN_AGAIN}."
            )
        if session.access_token != rejected and time.time() < session.expires_at - _RENEWAL_MARGIN:
            return session.access_token
        # Python waits for a pool's thread when it exits, so quitting cannot lose the new token.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(_renew, session).result().access_token


def sign_out() -> str:
    with _STORED.locked():
        session = _load()
        if not session.refresh_token:
            return "No sign-in to ChatGPT was found; if the keyring is locked, unlock it first."
        revoked = _revoke(session)
        _save(session.signed_out())
    if revoked:
        return "You are signed out of ChatGPT, and the sign-in is revoked."
    return (
        "You are signed out here, but OpenAI did not confirm that the sign-in is revoked; "
        "disconnect the app in ChatGPT's settings."
    )


def _finish(known: _Session, proof: Mapping[str, Any], nonce: str) -> None:
    from authlib.integrations.base_client import OAuthError

    with failures.explained(_CHATGPT), _client(known.client_id) as client:
        try:
            tokens = client.fetch_token(_endpoint("oauth/token"), resource=_RESOURCE, **proof)
        except OAuthError:
            raise ModelError("ChatGPT did not complete the sign-in; try again.") from None
        identity = _verified(tokens["id_token"], known, nonce)
        session = _Session(known.client_id, identity["sub"], identity.get("email", ""))
        granted = _PLAN_SCOPE in tokens.get("scope", "").split()
        session = session.holding(tokens) if granted else replace(session, plan_declined=True)
    with _STORED.locked():
        earlier = _load()
        if granted or not earlier.refresh_token:
            _save(session)
    if not granted:
        raise ModelError(
            "ChatGPT did not let the app use your plan; allow that when you sign in with a Plus "
            "or Pro account, or choose another model."
        )
    if earlier.refresh_token and earlier.client_id != session.client_id:
        _revoke(earlier)


def _verified(id_token: str, known: _Session, nonce: str) -> dict[str, Any]:
    """Its claims, if OpenAI signed it for this client, attempt and account."""
    from joserfc import jwt
    from joserfc.errors import JoseError
    from joserfc.jwk import KeySet

    with http_client(_CHATGPT) as http:
        published = http.get(f"{_issuer()}/.well-known/jwks.json").raise_for_status().json()
    expected = jwt.JWTClaimsRegistry(
        leeway=_CLOCK_LEEWAY,
        iss={"essential": True, "value": _issuer()},
        aud={"essential": True, "value": known.client_id},
        nonce={"essential": True, "value": nonce},
        sub={"essential": True},
        exp={"essential": True},
    )
    try:
        claims = jwt.decode(id_token, KeySet.import_key_set(published), ["RS256"]).claims
        expected.validate(claims)
    except JoseError:
        raise _unverified() from None
    if known.subject not in ("", claims["sub"]):
        raise ModelError(
            f"That is not the account of {known.email}, so nothing changed; sign in to that one, "
            "or choose Another Account (`--another-account`)."
        )
    return claims


def _renew(session: _Session) -> _Session:
    from authlib.integrations.base_client import OAuthError

    with failures.explained(_CHATGPT), _client(session.client_id) as client:
        try:
            renewed = session.holding(
                client.refresh_token(
                    _endpoint("oauth/token"), session.refresh_token, resource=_RESOURCE
                )
            )
        except OAuthError as refusal:
            error: Any = refusal.error  # a code, or an object that has one
            if (error.get("code") if isinstance(error, dict) else error) not in _ENDED:
                raise ModelError(
                    f"ChatGPT would not renew your sign-in; try later, or {SIGN_IN_AGAIN}."
                ) from None
            _save(session.signed_out())
            raise failures.WrongKeyError(
                f"Your ChatGPT sign-in has expired or was revoked; {SIGN_IN_AGAIN}."
            ) from None
    _save(renewed)
    return renewed


def _revoke(session: _Session) -> bool:
    with suppress(ModelError), failures.explained(_CHATGPT), _client(session.client_id) as client:
        address = _endpoint("oauth/revoke")
        return client.revoke_token(address, session.refresh_token, "refresh_token").is_success
    return False


def _unverified() -> ModelError:
    return ModelError(
        "ChatGPT's answer to the sign-in could not be verified, so it was not used; "
        "check this computer's clock, and try again."
    )


def _registration() -> _Session:
    with _STORED.locked():
        return _load().signed_out()


def _load() -> _Session:
    try:
        session = _Session(**json.loads(_STORED.read()))
    except ValueError:  # nothing is stored, or a part was deleted from the keyring
        return _Session()
    keys.conceal(session.access_token, session.refresh_token)
    return session


def _save(session: _Session) -> None:
    keys.conceal(session.access_token, session.refresh_token)
    _STORED.write(json.dumps(asdict(session)))


def _host_id() -> str:
    """OpenAI tells installations apart by it. It is random, and no secret."""
    path = keychain.state_folder() / "host-id"
    if not path.exists():
        path.write_text(uuid.uuid4().urn, encoding="ascii")
    return path.read_text(encoding="ascii")


def _client(client_id: str) -> OAuth2Client:
    from authlib.integrations.httpx_client import OAuth2Client

    return OAuth2Client(client_id, code_challenge_method="S256", timeout=LISTING_SECONDS)


def _issuer() -> str:
    return os.environ.get("CKM_CHATGPT_AUTH_URL") or "https://auth.openai.com"


def _endpoint(name: str) -> str:
    return f"{_issuer()}/api/accounts/{name}"
