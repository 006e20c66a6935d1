"""Providers' keys: in the system keyring, the environment or memory, and never in a file."""

import os
import re
from dataclasses import dataclass, field
from enum import StrEnum

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.settings import EngineChoice, Provider
from ckm_desktop.llm import keychain
from ckm_desktop.llm.provider import Adapter, describe, hosted_providers, server_address

_FRAGMENT = 12  # characters of a key that give it away
_used: set[str] = set()  # every key and token that this process has handled


class KeyStorage(StrEnum):
    KEYRING = "the system keyring"
    ENVIRONMENT = "the environment"
    MEMORY = "memory, until you quit"


@dataclass(frozen=True, slots=True)
class Key:
    secret: str = field(repr=False)
    place: KeyStorage


def find_key(choice: EngineChoice) -> Key | None:
    """May wait for the keyring to be unlocked, so keep it off the window's thread."""
    descriptor = describe(choice.provider)
    if not descriptor.key_variables:
        return None
    for place in (KeyStorage.MEMORY, KeyStorage.KEYRING, KeyStorage.ENVIRONMENT):
        if secret := _read(choice, place):
            # The service that the user put in its place may have keys such as OpenRouter's.
            moved = bool(os.environ.get(descriptor.proxy_variable))
            lenient = moved and secret.startswith(descriptor.key_prefix)
            return Key(_checked(choice, secret, any_owner=lenient), place)
    return None


def open_adapter(choice: EngineChoice, secret: str | None = None) -> Adapter:
    """Loads the provider's SDK, with the stored key unless a `secret` is to be tried."""
    descriptor = describe(choice.provider)
    if secret is not None:
        return descriptor.adapter(choice, _checked(choice, secret))
    key = find_key(choice)
    if key is None and choice.provider in hosted_providers():
        raise ModelError(
            f"{descriptor.name} needs a key and none was found in the keyring or the environment; "
            f"add one in Settings, or set {descriptor.key_variables[0]}."
        )
    return descriptor.adapter(choice, key.secret if key else "")


def store_key(choice: EngineChoice, secret: str) -> KeyStorage:
    """Put the key in the keyring, or hold it in memory if there is none."""
    secret = _checked(choice, secret)
    keychain.held.pop(choice.server, None)
    if keychain.write(choice.server, secret):
        return KeyStorage.KEYRING
    keychain.held[choice.server] = secret
    return KeyStorage.MEMORY


def remove_key(choice: EngineChoice) -> None:
    keychain.delete(choice.server)


def owner(text: str) -> Provider | None:
    """The provider whose keys start like this. The longest prefix decides."""
    owners = {describe(each).key_prefix: each for each in hosted_providers()}
    prefixes = [prefix for prefix in owners if prefix and text.strip().startswith(prefix)]
    return owners[max(prefixes, key=len)] if prefixes else None


def conceal(*secrets: str) -> None:
    """Have `redact` remove these too."""
    _used.update(secrets)


def redact(text: str) -> str:
    """The text without any key that this process has handled, or a long piece of one."""
    pieces = {key[at : at + _FRAGMENT] for key in list(_used) for at in range(len(key))}
    pieces = {piece for piece in pieces if len(piece) == _FRAGMENT and piece in text}
    if not pieces:
        return text
    return re.sub(rf"[\w.*-]*(?:{'|'.join(map(re.escape, pieces))})[\w*-]*", "[key]", text)


def _read(choice: EngineChoice, place: KeyStorage) -> str | None:
    if place is KeyStorage.MEMORY:
        return keychain.held.get(choice.server)
    if place is KeyStorage.KEYRING:
        return keychain.read(choice.server)
    descriptor = describe(choice.provider)
    if descriptor.takes_address:
        bound = os.environ.get(descriptor.address_variable)
        if not bound or server_address(bound) != choice.base_url:
            return None
    return next(filter(None, map(os.environ.get, descriptor.key_variables)), None)


def _checked(choice: EngineChoice, secret: str, *, any_owner: bool = False) -> str:
    secret = secret.strip()
    descriptor = describe(choice.provider)
    name = descriptor.name
    if not re.fullmatch(r"[!-~]{1,1000}", secret):
        raise ModelError(
            f"The {name} key is empty or holds spaces or unusual characters; copy it again."
        )
    other = None if any_owner or descriptor.takes_address else owner(secret)
    if other and other is not choice.provider:
        raise ModelError(
            f"The key given for {name} looks like {describe(other).name}'s, so it was not sent; "
            f"give {name}'s own key."
        )
    conceal(secret)
    return secret
