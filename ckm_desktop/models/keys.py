"""Providers' keys: in the system keyring, the environment or memory, and never in a file."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

from ckm_desktop.domain.errors import ModelError
from ckm_desktop.domain.settings import EngineChoice, Provider
from ckm_desktop.models.addresses import PROVIDER_NAMES, server_address

SERVICE = "ckm-desktop"
VARIABLES = {
    Provider.OPENAI: ("OPENAI_API_KEY",),
    Provider.GEMINI: ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    Provider.COMPATIBLE: ("CKM_COMPATIBLE_API_KEY",),
}
ADDRESS_VARIABLE = "CKM_COMPATIBLE_URL"  # the one server that the compatible variable is for
_PREFIXES = {Provider.OPENAI: "sk-", Provider.GEMINI: "AIza"}
_FRAGMENT = 12  # characters of a key that give it away

# Keys belong to the process, not to a notebook: these last until it quits.
_held: dict[str, str] = {}
_used: set[str] = set()


class Place(StrEnum):
    KEYRING = "the system keyring"
    ENVIRONMENT = "the environment"
    MEMORY = "memory, until you quit"


@dataclass(frozen=True, slots=True)
class Key:
    secret: str = field(repr=False)
    place: Place


def find_key(choice: EngineChoice) -> Key | None:
    """May wait for the keyring to be unlocked, so keep it off the window's thread."""
    for place, read in (
        (Place.MEMORY, _from_memory),
        (Place.KEYRING, _from_keyring),
        (Place.ENVIRONMENT, _from_environment),
    ):
        if secret := read(choice):
            return Key(_checked(choice, secret), place)
    return None


def store_key(choice: EngineChoice, secret: str) -> Place:
    """Put the key in the keyring, or hold it in memory if there is none."""
    import keyring

    secret = _checked(choice, secret)
    _held.pop(_account(choice), None)
    backend = keyring.get_keyring()
    # Back ends below this priority are the ones that keep secrets in a plain file, or drop them.
    if backend.priority >= 1:
        with suppress(keyring.errors.KeyringError):
            backend.set_password(SERVICE, _account(choice), secret)
            return Place.KEYRING
    _held[_account(choice)] = secret
    return Place.MEMORY


def remove_key(choice: EngineChoice) -> None:
    import keyring

    _held.pop(_account(choice), None)
    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(SERVICE, _account(choice))


def looks_like_key(text: str) -> bool:
    return text.strip().startswith(tuple(_PREFIXES.values()))


def redact(text: str) -> str:
    """The text without any key that this process has handled, or a long piece of one."""
    pieces = {key[at : at + _FRAGMENT] for key in list(_used) for at in range(len(key))}
    pieces = {piece for piece in pieces if len(piece) == _FRAGMENT and piece in text}
    if not pieces:
        return text
    return re.sub(rf"[\w.*-]*(?:{'|'.join(map(re.escape, pieces))})[\w*-]*", "[key]", text)


def _account(choice: EngineChoice) -> str:
    return choice.base_url if choice.provider is Provider.COMPATIBLE else choice.provider.value


def _from_memory(choice: EngineChoice) -> str | None:
    return _held.get(_account(choice))


def _from_keyring(choice: EngineChoice) -> str | None:
    import keyring

    with suppress(keyring.errors.KeyringError):
        return keyring.get_password(SERVICE, _account(choice))
    return None


def _from_environment(choice: EngineChoice) -> str | None:
    if choice.provider is Provider.COMPATIBLE:
        bound = os.environ.get(ADDRESS_VARIABLE)
        if not bound or server_address(bound) != choice.base_url:
            return None
    return next(filter(None, map(os.environ.get, VARIABLES[choice.provider])), None)


def _checked(choice: EngineChoice, secret: str) -> str:
    secret = secret.strip()
    name = PROVIDER_NAMES[choice.provider]
    if not re.fullmatch(r"[!-~]{1,1000}", secret):
        raise ModelError(
            f"The {name} key is empty or holds spaces or unusual characters; copy it again."
        )
    for owner, prefix in _PREFIXES.items():
        if choice.provider not in (owner, Provider.COMPATIBLE) and secret.startswith(prefix):
            raise ModelError(
                f"The key given for {name} looks like {PROVIDER_NAMES[owner]}'s, so it was not "
                f"sent; give {name}'s own key."
            )
    _used.add(secret)
    return secret
