"""The ways to a model, each with what it costs and where the text goes."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices, QHideEvent
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QWidget

from ckm_desktop.app import choosing
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job, interruptibly
from ckm_desktop.core.settings import Provider
from ckm_desktop.llm import keys
from ckm_desktop.llm.provider import Account, describe, hosted_providers, provider_name, sign_ins
from ckm_desktop.ui.base.background import RunningJob
from ckm_desktop.ui.base.context import Context
from ckm_desktop.ui.widgets.basics import (
    GAP,
    MARGIN,
    STRETCH,
    Notice,
    boxed,
    button,
    choice,
    column,
    label,
    link_button,
    named,
    row,
)

T = TypeVar("T")

_ANY_KEY = "Paid by use. The key and the text go only to the provider that you confirm."


class ModelRoutes(QWidget):
    chosen = Signal(str)  # with the report of its test
    _page_wanted = Signal(str)  # from the thread of a sign-in

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._workspace = context.workspace
        self._attempt = Job()
        self._page = self._report = ""
        self._pressed: QWidget = self
        self._page_wanted.connect(self._open_page)
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(MARGIN)
        self._grid.setVerticalSpacing(GAP)
        self._grid.setColumnStretch(1, 1)
        self.sign_ins = {provider: self._add_sign_in(provider) for provider in sign_ins()}
        self._add_key()
        self._add_server()
        self.no_model = button("No Model for Now", self._do_without)
        self._add(self.no_model, label(choosing.NO_MODEL_TERMS, "muted", wrap=True))
        self._ways = boxed(column(self._grid))
        self.status = label(wrap=True)
        self.copy_link = link_button("Copy Link", lambda: context.copy(self._page, "the link"))
        self.cancel = button("Cancel", self._stop)
        self._waiting = boxed(row(self.status, self.copy_link, self.cancel, stretch=(1,)))
        self._waiting.hide()
        self.error = Notice("error")
        self.setLayout(column(self._ways, self._waiting, self.error))
        self.setFocusProxy(next(iter(self.sign_ins.values())).begin)

    def show_accounts(self) -> None:
        """This may have the keyring unlocked, so a first start does not call it."""

        def find() -> dict[Provider, Account | None]:
            return {provider: way.account() for provider, way in sign_ins().items()}

        def show(accounts: dict[Provider, Account | None]) -> None:
            for provider, account in accounts.items():
                self.sign_ins[provider].follow(account)

        self._context.look_up(self, partial(interruptibly, find), show, key="accounts")

    def hideEvent(self, event: QHideEvent) -> None:
        """Leaving ends an attempt, and so closes its listener. Minimising the window does not."""
        if not event.spontaneous():
            self._stop()

    def _add(self, control: QWidget, beside: QWidget) -> None:
        line = self._grid.rowCount()
        self._grid.addWidget(control, line, 0)
        self._grid.addWidget(beside, line, 1)

    # Signing in

    def _add_sign_in(self, provider: Provider) -> "SignInRow":
        sign_in, sign_out = partial(self._sign_in, provider), partial(self._sign_out, provider)
        line = SignInRow(provider, sign_in, sign_out)
        self._add(line.begin, line)
        return line

    def _sign_in(self, provider: Provider, another: bool) -> None:
        attempt = partial(
            choosing.try_sign_in,
            self._workspace,
            provider,
            self._page_wanted.emit,
            another_account=another,
        )
        self._start(f"Connecting to {provider_name(provider)}…", attempt, self._adopt)

    def _open_page(self, page: str) -> None:
        if not self._attempt.cancelled:
            self._page = page
            self.copy_link.show()
            opened = QDesktopServices.openUrl(QUrl(page))
            self.status.setText(
                "Sign in, in your browser. The model is then tested."
                if opened
                else "No browser opened; copy the link into one on this computer."
            )

    def _sign_out(self, provider: Provider) -> None:
        start_signing_out(self._context, provider).finished.connect(self.show_accounts)

    # A key

    def _add_key(self) -> None:
        self.key = named(QLineEdit(echoMode=QLineEdit.EchoMode.Password), "API key")
        self.key.setPlaceholderText("Paste an API key")
        names = {str(each): provider_name(each) for each in hosted_providers()}
        self.provider = choice("The key's provider", names)
        self.provider.setPlaceholderText("Provider")
        self.provider.setCurrentIndex(-1)
        self.use_key = button("", self._use_key)
        self.get_key = link_button("Get a Key", self._get_key)
        self.key_terms = label(role="muted", wrap=True)
        self._add(self.key, boxed(row(self.provider, self.use_key, self.get_key, STRETCH)))
        self._grid.addWidget(self.key_terms, self._grid.rowCount(), 1)
        self.key.textEdited.connect(self._recognise_key)
        self.key.returnPressed.connect(self.use_key.click)
        self.provider.currentIndexChanged.connect(self._name_provider)
        self._name_provider()

    @property
    def _key_provider(self) -> Provider | None:
        return Provider(name) if (name := self.provider.currentData()) else None

    def _recognise_key(self, secret: str) -> None:
        """Only a proposal: nothing is sent before the button that names the provider is pressed."""
        if owner := keys.owner(secret):
            self.provider.setCurrentIndex(self.provider.findData(str(owner)))
        self._name_provider()

    def _name_provider(self) -> None:
        provider = self._key_provider
        self.use_key.setText(f"Use with {provider_name(provider)}" if provider else "Use Key")
        self.use_key.setEnabled(bool(provider))
        self.get_key.setEnabled(bool(provider))
        self.key_terms.setText(describe(provider).terms if provider else _ANY_KEY)

    def _get_key(self) -> None:
        if provider := self._key_provider:
            QDesktopServices.openUrl(QUrl(describe(provider).key_page))

    def _use_key(self) -> None:
        if provider := self._key_provider:
            attempt = partial(choosing.try_key, self._workspace, provider, self.key.text() or None)
            self._start(f"Testing the key with {provider_name(provider)}…", attempt, self._adopt)

    # A local server

    def _add_server(self) -> None:
        self.find_local = button("Use Ollama or LM Studio", self._list)
        self._add(self.find_local, label(describe(Provider.COMPATIBLE).terms, "muted", wrap=True))
        self.address = named(QLineEdit(), "The server's address")
        self.address.setPlaceholderText("http://localhost:11434/v1")
        self.address.returnPressed.connect(self._list)
        self.model = named(QComboBox(placeholderText="Model"), "The server's model")
        self.model.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.address.textEdited.connect(self.model.clear)
        self.use_model = button("Use This Model", self._use_server)
        self._server = boxed(row(self.model, self.use_model, STRETCH))
        self._add(self.address, self._server)
        self.address.hide()
        self._server.hide()

    def _list(self) -> None:
        self.address.show()
        self._server.show()
        listed = partial(choosing.server_models, self.address.text())
        self._start("Looking for its models…", listed, self._show_models)

    def _show_models(self, found: tuple[str, list[str]]) -> None:
        address, models = found
        self.address.setText(address)
        self.model.clear()
        self.model.addItems(models)
        self.model.setCurrentIndex(0)
        self.use_model.setFocus()

    def _use_server(self) -> None:
        if model := self.model.currentText():
            attempt = partial(choosing.try_server, self._workspace, self.address.text(), model)
            self._start(f"Testing {model}, which may have to load first…", attempt, self._adopt)
        else:
            self._list()

    # An attempt

    def _start(self, status: str, attempt: Callable[[Job], T], then: Callable[[T], object]) -> None:
        def finish(result: T) -> None:
            self._stop()
            then(result)

        self._pressed = self.focusWidget() or self
        self.error.say("")
        self.status.setText(status)
        self.copy_link.hide()
        self._waiting.show()
        self.cancel.setFocus()
        self._ways.setEnabled(False)
        self._attempt = self._context.look_up(self, attempt, finish, failed=self._failed)

    def _stop(self) -> None:
        self._attempt.cancel()
        self._ways.setEnabled(True)
        if self.cancel.hasFocus():
            self._pressed.setFocus()
        self._waiting.hide()

    def _failed(self, error: CkmError) -> None:
        self._stop()
        self.error.say(str(error))
        if self._page:
            self.show_accounts()

    def _do_without(self) -> None:
        self._adopt(choosing.TestedChoice(choosing.NO_MODEL))

    def _adopt(self, tested: choosing.TestedChoice) -> None:
        self.key.setText("")  # unlike clear(), this also empties the field's history
        self._report = tested.report
        adopt = partial(choosing.adopt, self._workspace, tested.engines)
        self._context.edit(adopt, self._adopted, failed=self._failed)

    def _adopted(self) -> None:
        self.chosen.emit(self._report)


class SignInRow(QWidget):
    """What stands beside the button `begin`: the terms, and the account that is remembered."""

    def __init__(
        self, provider: Provider, sign_in: Callable[[bool], None], sign_out: Callable[[], None]
    ) -> None:
        super().__init__()
        descriptor = describe(provider)
        self.begin = button(sign_ins()[provider].title, partial(sign_in, False))
        self.begin.setAccessibleDescription(descriptor.terms)
        self.account = label()
        self.another = link_button("Another Account", partial(sign_in, True))
        self.leave = link_button("Sign Out", sign_out)
        for link in (self.another, self.leave):
            link.setAccessibleName(f"{link.text()}: {descriptor.name}")
        self._known = boxed(row(self.account, self.another, self.leave, STRETCH, gap=2))
        self._known.hide()
        self.setLayout(column(label(descriptor.terms, "muted", wrap=True), self._known, gap=0))

    def follow(self, account: Account | None) -> None:
        self._known.setVisible(account is not None)
        if account:
            state = "Signed in" if account.is_signed_in else "Last signed in"
            self.account.setText(f"{state} as {account.email}." if account.email else f"{state}.")
            self.leave.setVisible(account.is_signed_in)


def start_signing_out(context: Context, provider: Provider) -> RunningJob:
    """As a job, so that closing a dialog does not leave it half done."""
    work = partial(choosing.sign_out, context.workspace, provider)
    return context.start(f"Sign out of {provider_name(provider)}", work, context.toast)
