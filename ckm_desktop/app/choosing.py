"""Choosing a model in one step. Each way in is tested before it changes anything that works."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from ckm_desktop.app import engines
from ckm_desktop.app.settings import change_setting
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError, ModelError
from ckm_desktop.core.job import Job, interruptibly
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm import catalogue, keys
from ckm_desktop.llm.compatible import NONE_FOUND, find_servers
from ckm_desktop.llm.failures import WrongKeyError
from ckm_desktop.llm.language_model import LanguageModel
from ckm_desktop.llm.ledger import Ledger
from ckm_desktop.llm.provider import (
    Account,
    OpenPage,
    describe,
    is_hosted,
    plan_page,
    provider_name,
    sign_ins,
)
from ckm_desktop.workspace import Workspace

NO_MODEL = dict.fromkeys(Role, EngineChoice())
NO_MODEL_TERMS = "Free; no model sees any text. You get papers, search, alerts and drafts."
SCHEDULE_CONSENT = "schedule_uses_plan"  # the setting
_UNTIL_QUIT = "There is no unlocked keyring, so this lasts only until you quit."
_DECIDED = "model chosen"  # the preference that ends the first run's step


@dataclass(frozen=True, slots=True)
class TestedChoice:
    engines: dict[Role, EngineChoice]
    results: str = ""
    is_lasting: bool = True  # whether its key or sign-in outlives this process

    @property
    def report(self) -> str:
        return self.results if self.is_lasting else f"{self.results} {_UNTIL_QUIT}"


@dataclass(frozen=True, slots=True)
class ModelInUse:
    title: str
    terms: str
    providers: tuple[Provider, ...]  # none without a model
    is_decided: bool  # whether the user has chosen, if only to do without

    @property
    def plan(self) -> Provider | None:
        return next(filter(plan_page, self.providers), None)


def try_sign_in(
    workspace: Workspace,
    provider: Provider,
    open_page: OpenPage,
    job: Job,
    *,
    another_account: bool = False,
) -> TestedChoice:
    """The browser opens only if there is no sign-in that still works."""
    way = sign_ins()[provider]

    def test(account: Account | None) -> TestedChoice:
        tested = _tested(workspace, _offered_models(provider, job), job)
        who = f"Signed in as {account.email}. " if account and account.email else ""
        return TestedChoice(
            tested.engines, who + tested.results, bool(account and account.is_lasting)
        )

    before = interruptibly(way.account, job)
    if before and before.is_signed_in and not another_account:
        try:
            return test(before)
        except WrongKeyError:
            job.report("The earlier sign-in has ended")
    way.begin(open_page, job, another_account)
    after = interruptibly(way.account, job)
    if plan_page(provider) and before and after and before.email != after.email:
        change_setting(workspace, SCHEDULE_CONSENT, False)
    return test(after)


def try_key(workspace: Workspace, provider: Provider, secret: str | None, job: Job) -> TestedChoice:
    """The key is stored once it has worked. None tries the key that the provider already has."""
    tested = _tested(workspace, catalogue.default_engines([provider]), job, secret)
    if secret is None:
        return tested
    place = interruptibly(partial(keys.store_key, EngineChoice(provider), secret), job)
    return replace(tested, is_lasting=place is keys.KeyStorage.KEYRING)


def server_models(address: str, job: Job) -> tuple[str, list[str]]:
    """A server's address and models. With no address, those of Ollama or LM Studio."""
    if not address.strip():
        found = interruptibly(find_servers, job)
        if not found:
            raise CkmError(NONE_FOUND)
        address = max(found, key=lambda server: bool(server.models)).address
    server = engines.endpoint(Provider.COMPATIBLE, address)
    if models := list(engines.list_models(server, job)):
        return server.base_url, models
    raise CkmError(f"The server at {server.base_url} has no model; download one in its own app.")


def try_server(workspace: Workspace, address: str, model: str, job: Job) -> TestedChoice:
    choice = engines.checked(Role.EXTRACT, EngineChoice(Provider.COMPATIBLE, model, address))
    return _tested(workspace, dict.fromkeys(Role, choice), job)


def adopt(workspace: Workspace, chosen: Mapping[Role, EngineChoice]) -> Edit:
    with workspace.notebook.transaction():
        workspace.notebook.preferences.set(_DECIDED, True)
        return engines.use_engines(workspace, chosen)


def sign_out(workspace: Workspace, provider: Provider, job: Job) -> str:
    """The roles that it filled are left with no model, and consent for scheduled runs ends."""
    outcome = interruptibly(sign_ins()[provider].end, job)
    filled = [role for role in Role if workspace.settings.engine(role).provider is provider]
    engines.use_engines(workspace, dict.fromkeys(filled, EngineChoice()))
    if plan_page(provider):
        change_setting(workspace, SCHEDULE_CONSENT, False)
    return outcome


def model_in_use(workspace: Workspace) -> ModelInUse:
    """Reads no key and contacts nobody."""
    used = engines.models_in_use(workspace)
    if not used:
        decided = workspace.notebook.preferences.get(_DECIDED, bool, False)
        return ModelInUse("No model", NO_MODEL_TERMS, (), decided)
    sources = " and ".join(dict.fromkeys(map(_source, used)))
    models = ", ".join(dict.fromkeys(choice.model for choice in used))
    terms = " ".join(dict.fromkeys(map(_terms, used)))
    providers = tuple(dict.fromkeys(choice.provider for choice in used))
    return ModelInUse(f"Using {sources}: {models}", terms, providers, True)


def _source(choice: EngineChoice) -> str:
    name = choice.base_url or provider_name(choice.provider)
    return f"{name} plan" if plan_page(choice.provider) else name


def _terms(choice: EngineChoice) -> str:
    if choice.base_url and is_hosted(choice):
        return f"Text leaves this computer through {choice.base_url}, and may be billed."
    return describe(choice.provider).terms


def _offered_models(provider: Provider, job: Job) -> dict[Role, EngineChoice]:
    """The defaults. A plan has its own list, whose first model stands in for any that it lacks."""
    chosen = catalogue.default_engines([provider])
    if not plan_page(provider):
        return chosen
    listed = interruptibly(lambda: keys.open_adapter(EngineChoice(provider)).models(), job)
    if not listed:
        raise ModelError(f"Your {provider_name(provider)} plan offers no model; choose another.")
    first = EngineChoice(provider, next(iter(listed)))
    return {role: each if each.model in listed else first for role, each in chosen.items()}


def _tested(
    workspace: Workspace, chosen: dict[Role, EngineChoice], job: Job, secret: str | None = None
) -> TestedChoice:
    one_role_each = {choice: role for role, choice in chosen.items()}
    for choice, role in one_role_each.items():
        job.report(f"Testing {choice.model}")
        adapter = interruptibly(partial(keys.open_adapter, choice, secret), job)
        ledger = Ledger(workspace.notebook, choice, role, None, workspace.today)
        results = engines.check_model(LanguageModel(ledger, adapter), job)
    if len(one_role_each) > 1:
        results = f"{' and '.join(choice.model for choice in one_role_each)} answered the test."
    return TestedChoice(chosen, results)
