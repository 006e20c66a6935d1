"""The Model tab: the model in use and, under Advanced, the keys and the engine of each role."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QComboBox, QGridLayout, QSpinBox

from ckm_desktop.app import engines
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.core.strings import counted
from ckm_desktop.llm.provider import provider_name, recipient, takes_address
from ckm_desktop.ui.settings.form import SettingsForm
from ckm_desktop.ui.settings.model import ModelRow, RereadOffer
from ckm_desktop.ui.settings.providers import ModelList, Providers
from ckm_desktop.ui.widgets.basics import GAP, STRETCH, boxed, button, column, label, row, scrolling
from ckm_desktop.ui.widgets.screens import Dialog

_PURPOSES = {
    Role.EXTRACT: "Reads papers and updates the knowledge",
    Role.GENERATE: "Writes hypotheses",
    Role.PREFILTER: "Screens later papers against each hypothesis",
    Role.JUDGE: "Decides whether a paper confirms a hypothesis",
}
_LARGEST_CONTEXT = 10_000_000


class EnginesTab(SettingsForm):
    def __init__(self, dialog: Dialog) -> None:
        super().__init__(dialog)
        # Every provider and known server, with its models once they have been listed.
        self.models: dict[EngineChoice, list[str]] = {
            EngineChoice(provider): [] for provider in Provider if not takes_address(provider)
        }
        self.providers = Providers(dialog)
        self.providers.connected.connect(self.add_listing)
        self.providers.said.connect(self.say)
        self.offer = RereadOffer(dialog)
        grid = QGridLayout()
        grid.setSpacing(GAP)
        self.roles = {role: RoleRow(self, role, grid) for role in Role}
        grid.setColumnStretch(1, 1)
        grid.setColumnMinimumWidth(0, self.providers.server_title.sizeHint().width())
        self.advice = label(role="warning", wrap=True)
        self.status = label(role="muted", wrap=True)
        self.in_use = ModelRow(self.context)
        keys, roles = label("Keys and servers", "strong"), label("Roles", "strong")
        details = scrolling(column(keys, self.providers, roles, grid, self.advice, STRETCH))
        details.hide()
        self.advanced = button("Advanced", lambda: details.setVisible(self.advanced.isChecked()))
        self.advanced.setCheckable(True)
        self.form.addRow(boxed(column(self.in_use, margin=12), panel=True))
        self.add_switch(
            "share_own_words", "Let hosted models see my notes, drafts, hypotheses and pilots"
        )
        self.form.addRow(row(self.advanced, STRETCH))
        self.page.insertWidget(1, details, 100)
        self.page.addWidget(self.status)
        self.page.addWidget(self.offer)

    def refresh(self) -> None:
        super().refresh()
        workspace = self.workspace
        self.context.read(
            self,
            lambda: (workspace.settings.engines, engines.engine_advice(workspace)),
            self._show_engines,
            key="engines",
        )

    def say(self, text: str) -> None:
        self.dialog.show_error("")
        self.status.setText(text)

    def fail(self, error: CkmError) -> None:
        self.status.clear()
        self.dialog.show_error(error)
        for line in self.roles.values():
            line.redraw()

    def add_listing(self, listing: ModelList) -> None:
        endpoint, models = listing
        self.models[endpoint] = models
        for line in self.roles.values():
            line.redraw()

    def _show_engines(self, found: tuple[dict[Role, EngineChoice], list[str]]) -> None:
        chosen, advice = found
        for choice in chosen.values():
            self.models.setdefault(_endpoint(choice), [])
        for role, line in self.roles.items():
            line.follow(chosen.get(role, EngineChoice()))
        self.advice.setText("\n".join(advice))


class RoleRow(QObject):
    def __init__(self, tab: EnginesTab, role: Role, grid: QGridLayout) -> None:
        super().__init__(tab)
        self._tab = tab
        self._role = role
        self._choice = EngineChoice()
        self.engine = QComboBox(minimumContentsLength=12)
        self.engine.activated.connect(self._choose_engine)
        self.model = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.model.activated.connect(self._choose_model)
        if field := self.model.lineEdit():
            field.setPlaceholderText(_PURPOSES[role])
            field.editingFinished.connect(self._choose_model)
        for box in (self.engine, self.model):
            box.setSizeAdjustPolicy(box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.tokens = QSpinBox(maximum=_LARGEST_CONTEXT, singleStep=1024)
        self.tokens.setSpecialValueText("Auto context")
        self.tokens.setToolTip("The model's context in tokens, if the server does not tell it")
        self.tokens.editingFinished.connect(self._choose_model)
        self.list_models = button("List Models", self._list)
        self.test = button("Test", self._test)
        title = label(engines.ROLE_NAMES[role])
        title.setToolTip(_PURPOSES[role])
        line = list(Role).index(role)
        grid.addWidget(title, line, 0)
        controls = {
            "engine": self.engine,
            "model": self.model,
            "context": self.tokens,
            "list models": self.list_models,
            "test connection": self.test,
        }
        for name, control in controls.items():
            control.setAccessibleName(f"{title.text()}: {name}")
        grid.addLayout(row(*controls.values(), stretch=(0, 1)), line, 1)
        self.redraw()

    def follow(self, choice: EngineChoice) -> None:
        if choice != self._choice or self.engine.count() != len(self._tab.models):
            self._choice = choice
            self.redraw()

    def redraw(self) -> None:
        choice, endpoints = self._choice, list(self._tab.models)
        self.engine.clear()
        self.engine.addItems([_engine_name(endpoint) for endpoint in endpoints])
        self.engine.setCurrentIndex(endpoints.index(_endpoint(choice)))
        self.model.clear()
        self.model.addItems(self._tab.models[_endpoint(choice)] or [choice.model])
        self.model.setCurrentIndex(self.model.findText(choice.model))
        self.model.setEditText(choice.model)
        self.tokens.setValue(choice.context_tokens or 0)
        self.tokens.setVisible(bool(choice.base_url))
        for control in (self.model, self.list_models, self.test):
            control.setEnabled(choice.provider is not Provider.BUILT_IN)

    def _choose_engine(self, index: int) -> None:
        endpoint = list(self._tab.models)[index]
        if endpoint == _endpoint(self._choice):
            return
        if endpoint.base_url:
            endpoint = replace(endpoint, model=next(iter(self._models_of(endpoint)), ""))
        self._use(endpoint)

    def _models_of(self, endpoint: EngineChoice) -> list[str]:
        in_use = [line._choice for line in self._tab.roles.values()]
        return [c.model for c in in_use if _endpoint(c) == endpoint] or self._tab.models[endpoint]

    def _choose_model(self) -> None:
        tokens = self.tokens.value() or None
        choice = replace(self._choice, model=self.model.currentText(), context_tokens=tokens)
        if choice != self._choice:
            self._use(choice)

    def _use(self, choice: EngineChoice) -> None:
        tab = self._tab
        tab.say("")
        tab.context.edit(
            partial(engines.use_engines, tab.workspace, {self._role: choice}),
            tab.offer.refresh if self._role is Role.EXTRACT else None,
            failed=tab.fail,
        )

    def _list(self) -> None:
        tab, endpoint = self._tab, _endpoint(self._choice)
        tab.say("Listing models…")
        tab.context.look_up(
            self,
            lambda job: (endpoint, list(engines.list_models(endpoint, job))),
            self._show_listing,
            failed=tab.fail,
        )

    def _show_listing(self, listing: ModelList) -> None:
        endpoint, models = listing
        self._tab.add_listing(listing)
        self._tab.say(f"{recipient(endpoint)} lists {counted(len(models), 'model')}.")
        self.model.showPopup()

    def _test(self) -> None:
        self._tab.say("Testing…")
        self._tab.context.after_writes(self._run_test)  # the model's name may be just typed

    def _run_test(self) -> None:
        tab = self._tab
        check = partial(engines.check_engine, tab.workspace, self._role)
        tab.context.look_up(self, check, tab.say, failed=tab.fail)


def _endpoint(choice: EngineChoice) -> EngineChoice:
    return EngineChoice(choice.provider, base_url=choice.base_url)


def _engine_name(endpoint: EngineChoice) -> str:
    address = endpoint.base_url.partition("://")[2].removesuffix("/v1")
    return address or provider_name(endpoint.provider)
