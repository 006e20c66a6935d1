"""Providers' keys: in the system keyring, the environment or memory, and never in a file."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.settings import EngineChoice
from ckm_desktop.llm.provider import Adapter, describe, hosted_providers, server_address

SERVICE = "ckm-desktop"
_FRAGMENT = 12  # characters of a key that give it away

# Keys belong to the process, not to a notebook: these last until it quits.
_held: dict[str, str] = {}
_used: set[str] = set()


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
    for place, read in (
        (KeyStorage.MEMORY, _from_memory),
        (KeyStorage.KEYRING, _from_keyring),
        (KeyStorage.ENVIRONMENT, _from_environment),
    ):
        if secret := read(choice):
            return Key(_checked(choice, secret), place)
    return None


def open_adapter(choice: EngineChoice) -> Adapter:
    """Reads the provider's key and loads its SDK."""
    descriptor, key = describe(choice.provider), find_key(choice)
    if key is None and not descriptor.takes_address:
        raise ModelError(
            f"{descriptor.name} needs a key and none was found in the keyring or the environment; "
            f"add one in Settings, or set {descriptor.key_variables[0]}."
        )
    return descriptor.adapter(choice, key.secret if key else "")


def store_key(choice: EngineChoice, secret: str) -> KeyStorage:
    """Put the key in the keyring, or hold it in memory if there is none."""
    import keyring

    secret = _checked(choice, secret)
    _held.pop(choice.server, None)
    backend = keyring.get_keyring()
    # Back ends below this priority are the ones that keep secrets in a plain file, or drop them.
    if backend.priority >= 1:
        with suppress(keyring.errors.KeyringError):
            backend.set_password(SERVICE, choice.server, secret)
            return KeyStorage.KEYRING
    _held[choice.server] = secret
    return KeyStorage.MEMORY


def remove_key(choice: EngineChoice) -> None:
    import keyring

    _held.pop(choice.server, None)
    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(SERVICE, choice.server)


def looks_like_key(text: str) -> bool:
    return _owner(text.strip()) is not None


def redact(text: str) -> str:
    """The text without any key that this process has handled, or a long piece of one."""
    pieces = {key[at : at + _FRAGMENT] for key in list(_used) for at in range(len(key))}
    pieces = {piece for piece in pieces if len(piece) == _FRAGMENT and piece in text}
    if not pieces:
        return text
    return re.sub(rf"[\w.*-]*(?:{'|'.join(map(re.escape, pieces))})[\w*-]*", "[key]", text)


def _owner(secret: str) -> str | None:
    """The name of the provider whose keys start like this. The longest prefix decides."""
    names = {each.key_prefix: each.name for each in map(describe, hosted_providers())}
    prefixes = [prefix for prefix in names if prefix and secret.startswith(prefix)]
    return names[max(prefixes, key=len)] if prefixes else None


def _from_memory(choice: EngineChoice) -> str | None:
    return _held.get(choice.server)


def _from_keyring(choice: EngineChoice) -> str | None:
    import keyring

    with suppress(keyring.errors.KeyringError):
        return keyring.get_password(SERVICE, choice.server)
    return None


def _from_environment(choice: EngineChoice) -> str | None:
    descriptor = describe(choice.provider)
    if descriptor.takes_address:
        bound = os.environ.get(descriptor.address_variable)
        if not bound or server_address(bound) != choice.base_url:
            return None
    return next(filter(None, map(os.environ.get, descriptor.key_variables)), None)


def _checked(choice: EngineChoice, secret: str) -> str:
    secret = secret.strip()
    descriptor = describe(choice.provider)
    name = descriptor.name
    if not re.fullmatch(r"[!-~]{1,1000}", secret):
        raise ModelError(
            f"The {name} key is empty or holds spaces or unusual characters; copy it again."
        )
    if not descriptor.takes_address and (owner := _owner(secret)) not in (None, name):
        raise ModelError(
            f"The key given for {name} looks like {owner}'s, so it was not sent; "
            f"give {name}'s own key."
        )
    _used.add(secret)
    return secret
