"""Secrets by name, in the system keyring or, without one, in memory until the app quits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path

import platformdirs

from ckm_desktop.core.errors import ModelError

SERVICE = "ckm-desktop"
LONGEST_ENTRY = 1000  # characters; Windows takes 2,560 bytes, at two bytes a character
_LOCK_SECONDS = 60

held: dict[str, str] = {}  # these belong to the process, not to a notebook


def is_available() -> bool:
    """Back ends below this priority keep secrets in a plain file, or drop them."""
    import keyring

    return bool(keyring.get_keyring().priority >= 1)


def read(name: str) -> str | None:
    """From the keyring alone. It may wait to be unlocked, so keep this off the window's thread."""
    import keyring

    with suppress(keyring.errors.KeyringError):
        return keyring.get_password(SERVICE, name)
    return None


def write(name: str, secret: str) -> bool:
    """Whether the keyring took it."""
    import keyring

    if is_available():
        with suppress(keyring.errors.KeyringError):
            keyring.set_password(SERVICE, name, secret)
            return True
    return False


def delete(name: str) -> None:
    import keyring

    held.pop(name, None)
    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(SERVICE, name)


def state_folder() -> Path:
    return platformdirs.user_state_path(SERVICE, appauthor=False, ensure_exists=True)


class LongSecret:
    """ASCII text of any length, which every process of this user shares. Use it while `locked`.

    It is kept in parts, in one of two slots. The entry that names the slot is written last, so
    a write that is cut short leaves the earlier text whole.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    @property
    def is_lasting(self) -> bool:
        return self._name not in held

    @contextmanager
    def locked(self) -> Iterator[None]:
        from filelock import FileLock

        try:
            lock = FileLock(self._lock_file(), timeout=_LOCK_SECONDS).acquire()
        except OSError as error:
            raise ModelError(
                f"The sign-in cannot be locked ({error.strerror or 'another run holds it'}); "
                "try again in a minute, or run `ckm doctor`."
            ) from None
        with lock:
            yield

    def read(self) -> str:
        if self._name in held:
            return held[self._name]
        slot = read(self._name)
        return "".join(self._parts(slot)) if slot else ""

    def write(self, text: str) -> None:
        old, new = ("b", "a") if read(self._name) == "b" else ("a", "b")
        self._clear(new)
        parts = [text[at : at + LONGEST_ENTRY] for at in range(0, len(text), LONGEST_ENTRY)]
        entries = {self._entry(new, number): part for number, part in enumerate(parts)}
        entries |= {f"{self._name} lock": self._lock_file(), self._name: new}
        if all(write(*entry) for entry in entries.items()):
            held.pop(self._name, None)
            self._clear(old)
        else:
            held[self._name] = text

    def _lock_file(self) -> str:
        """The keyring names it, since cron may have other folders in its environment."""
        return read(f"{self._name} lock") or str(state_folder() / f"{self._name}.lock")

    def _entry(self, slot: str, number: int) -> str:
        return f"{self._name} {slot}{number}"

    def _parts(self, slot: str) -> list[str]:
        return list(takewhile(bool, (read(self._entry(slot, number)) or "" for number in count())))

    def _clear(self, slot: str) -> None:
        """From the end, so that a clearing that is cut short leaves no part out of reach."""
        for number in reversed(range(len(self._parts(slot)))):
            delete(self._entry(slot, number))
