"""Adding the keys of hosted providers, and connecting to compatible servers."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from ckm_desktop.app import engines
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job, interruptibly
from ckm_desktop.core.settings import EngineChoice, Provider
from ckm_desktop.core.strings import counted
from ckm_desktop.llm import keys
from ckm_desktop.llm.compatible import NONE_FOUND, LocalServer, find_servers
from ckm_desktop.llm.provider import hosted_providers, provider_name, recipient
from ckm_desktop.ui.widgets.basics import GAP, button, label, named, row
from ckm_desktop.ui.widgets.screens import Dialog

ModelList = tuple[EngineChoice, list[str]]  # a provider or server, and its models

_HIDDEN = QLineEdit.EchoMode.Password


class Providers(QWidget):
    connected = Signal(object)  # a ModelList
    said = Signal(str)

    def __init__(self, dialog: Dialog) -> None:
        super().__init__()
        self._dialog = dialog
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(GAP)
        self.keys = {
            each: named(QLineEdit(echoMode=_HIDDEN), f"{provider_name(each)} key")
            for each in (*hosted_providers(), Provider.COMPATIBLE)
        }
        self.remove = {}
        for line, provider in enumerate(hosted_providers()):
            add = button("Add Key", partial(self._connect, provider, ""))
            self.remove[provider] = button("Remove", partial(self._remove_key, provider))
            for control in (add, self.remove[provider]):
                control.setAccessibleName(f"{control.text()}: {provider_name(provider)}")
            self.keys[provider].returnPressed.connect(add.click)
            title = label(provider_name(provider))
            for column, cell in enumerate((title, self.keys[provider], add, self.remove[provider])):
                grid.addWidget(cell, line, column)
        self.address = QLineEdit(placeholderText="http://localhost:11434/v1")
        self.address.setAccessibleName("Compatible server's address")
        server_key = self.keys[Provider.COMPATIBLE]
        server_key.setPlaceholderText("Key, if it needs one")
        for field in (self.address, server_key):
            field.returnPressed.connect(self._connect_server)
        self.find_local = button("Find Local", self._find)
        self.find_local.setToolTip("Look for Ollama or LM Studio on this machine")
        line = grid.rowCount()
        self.server_title = label("Compatible server")
        grid.addWidget(self.server_title, line, 0)
        grid.addLayout(row(self.address, server_key), line, 1)
        grid.addWidget(button("Connect", self._connect_server), line, 2)
        grid.addWidget(self.find_local, line, 3)
        grid.setColumnStretch(1, 1)
        self._look_for_keys()

    def _look_for_keys(self) -> None:
        self._dialog.context.look_up(
            self,
            partial(interruptibly, _key_storage),
            self._show_storage,
            key="storage",
            failed=self._dialog.show_error,
        )

    def _show_storage(self, stored: dict[Provider, keys.KeyStorage | None]) -> None:
        for provider, storage in stored.items():
            self.keys[provider].setPlaceholderText(
                f"A key is in {storage}" if storage else "Paste a key"
            )
            self.remove[provider].setEnabled(storage not in (None, keys.KeyStorage.ENVIRONMENT))

    def _connect_server(self) -> None:
        self._connect(Provider.COMPATIBLE, self.address.text())

    def _connect(self, provider: Provider, address: str) -> None:
        secret = self.keys[provider].text()
        self.keys[provider].setText("")  # unlike clear(), this also empties the field's history
        self.said.emit("Connecting…")
        self._dialog.context.look_up(
            self,
            partial(_store_and_list, provider, address, secret),
            self._show_connection,
            key=provider,
            failed=self._failed,
        )

    def _show_connection(self, found: tuple[ModelList, keys.KeyStorage | None]) -> None:
        (choice, models), storage = found
        kept = f" Its key is in {storage}." if storage else ""
        if storage is keys.KeyStorage.MEMORY:
            kept = " There is no unlocked keyring, so its key is held only until you quit."
        self.said.emit(f"{recipient(choice)} lists {counted(len(models), 'model')}.{kept}")
        self.connected.emit((choice, models))
        self._look_for_keys()

    def _failed(self, error: CkmError) -> None:
        self.said.emit("")
        self._dialog.show_error(error)
        self._look_for_keys()

    def _remove_key(self, provider: Provider) -> None:
        remove = partial(keys.remove_key, EngineChoice(provider))
        self.said.emit("")
        self._dialog.context.look_up(
            self, partial(interruptibly, remove), lambda _: self._look_for_keys(), key=provider
        )

    def _find(self) -> None:
        self.said.emit("Looking for Ollama and LM Studio…")
        self._dialog.context.look_up(
            self, lambda _: find_servers(), self._show_found, key="find", failed=self._failed
        )

    def _show_found(self, servers: list[LocalServer]) -> None:
        found = [f"{each.name} with {counted(len(each.models), 'model')}" for each in servers]
        self.said.emit(f"Found {' and '.join(found)}." if found else NONE_FOUND)
        for server in servers:
            self.address.setText(server.address)
            choice = engines.endpoint(Provider.COMPATIBLE, server.address)
            self.connected.emit((choice, server.models))


def _key_storage() -> dict[Provider, keys.KeyStorage | None]:
    found = {each: keys.find_key(EngineChoice(each)) for each in hosted_providers()}
    return {provider: key.place if key else None for provider, key in found.items()}


def _store_and_list(
    provider: Provider, address: str, secret: str, job: Job
) -> tuple[ModelList, keys.KeyStorage | None]:
    choice = engines.endpoint(provider, address)
    storage = interruptibly(lambda: keys.store_key(choice, secret), job) if secret else None
    return (choice, list(engines.list_models(choice, job))), storage
