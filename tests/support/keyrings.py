"""Fixtures that keep one test's keys from the next. Import the ones that a module needs."""

import os
from pathlib import Path

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

from ckm_desktop.llm import keychain


class MemoryKeyring(KeyringBackend):
    priority = 5
    viable = False  # never discovered; only installed by the fixture

    def __init__(self):
        self.secrets = {}
        self.locked = False

    def _unlocked(self):
        if self.locked:
            raise KeyringLocked
        return self.secrets

    def get_password(self, service, username):
        return self._unlocked().get((service, username))

    def set_password(self, service, username, password):
        if len(password.encode("utf-16-le")) > 2560:
            raise OSError("Windows' Credential Manager takes no more")
        self._unlocked()[service, username] = password

    def delete_password(self, service, username):
        self._unlocked().pop((service, username), None)


class SharedKeyring(KeyringBackend):
    """One that several processes can use, in the folder that SHARED_KEYRING names."""

    priority = 5
    viable = False

    def _file(self, username):
        return Path(os.environ["SHARED_KEYRING"], f"{username}.secret")

    def get_password(self, service, username):
        return self._file(username).read_text() if self._file(username).exists() else None

    def set_password(self, service, username, password):
        draft = self._file(f"{username} draft")
        draft.write_text(password)
        draft.replace(self._file(username))

    def delete_password(self, service, username):
        self._file(username).unlink(missing_ok=True)


@pytest.fixture
def no_keyring(monkeypatch):
    monkeypatch.setattr(keychain, "held", {})


@pytest.fixture
def system_keyring(monkeypatch):
    backend = MemoryKeyring()
    monkeypatch.setattr(keychain, "held", {})
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
    return backend
