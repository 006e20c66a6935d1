"""`ckm engine` and `ckm spending`."""

import sys
import webbrowser
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial

import click

from ckm_desktop.app import choosing, engines
from ckm_desktop.app.settings import change_setting
from ckm_desktop.cli.support import emit, inert, terminal_job
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job, in_background
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm import keychain, keys
from ckm_desktop.llm.provider import (
    MODEL_PROVIDERS,
    describe,
    hosted_providers,
    is_hosted,
    plan_page,
    provider_name,
    sign_ins,
)
from ckm_desktop.notebook.calls import Price
from ckm_desktop.workspace import Workspace

RECOMMENDED = "recommended"
LOCAL, NONE = "local", "none"  # the ways to a model that are not named after a provider


class _UnquotedChoice(click.Choice[str]):
    """Does not repeat a wrong value, which may be a key given in the wrong place."""

    def get_invalid_choice_message(self, value: object, ctx: click.Context | None) -> str:
        return f"choose one of {', '.join(self.choices)}."


_remote_provider = click.argument(
    "provider", type=_UnquotedChoice(map(str, MODEL_PROVIDERS), case_sensitive=False)
)
_url = click.option("--url", default="", help="A compatible server's address.")
_roles = click.option(
    "--role",
    "roles",
    multiple=True,
    type=click.Choice([role.value for role in Role], case_sensitive=False),
    help="Only this role; may be repeated.",
)


@click.group()
def engine() -> None:
    """Choose a model, sign in, add keys, set the roles apart and test connections."""


def _ways() -> dict[str, str]:
    """Each way to a model, with its terms."""
    named = {str(each): describe(each).terms for each in (*sign_ins(), *hosted_providers())}
    return named | {LOCAL: describe(Provider.COMPATIBLE).terms, NONE: choosing.NO_MODEL_TERMS}


@engine.command(context_settings={"allow_extra_args": True})
@click.argument("way", required=False, type=_UnquotedChoice(_ways(), case_sensitive=False))
@click.option("--key", "pasted", is_flag=True, help="Paste a key instead of signing in.")
@click.option("--another-account", is_flag=True, help="Sign in to a different account.")
@click.option("--scheduled/--no-scheduled", default=None, help="Let scheduled runs use a plan.")
@click.option("--model", default="", help="A local server's model; by default, its first.")
@_url
@click.pass_context
def choose(
    context: click.Context,
    way: str | None,
    pasted: bool,
    another_account: bool,
    scheduled: bool | None,
    model: str,
    url: str,
) -> None:
    """Choose a model in one step: sign in or paste a key, test it, and fill every role."""
    _refuse_key_in(context.args)
    if (way := way or _ask_for_way()) is None:
        return
    if way != LOCAL and (model or url):
        raise CkmError("Only `local` takes a model or an address; `ckm engine use` sets others.")
    workspace, job = Workspace(), _attended_job()
    if way == NONE:
        tested = choosing.TestedChoice(choosing.NO_MODEL)
    elif way == LOCAL:
        tested = _try_server(workspace, url, model, job)
    elif Provider(way) in sign_ins() and not pasted:
        _require_keyring(keychain.is_available(), EngineChoice(Provider(way)))
        tested = choosing.try_sign_in(
            workspace, Provider(way), _open_page, job, another_account=another_account
        )
    else:
        tested = _try_key(workspace, Provider(way), job)
    _require_keyring(tested.is_lasting, tested.engines[Role.GENERATE])
    choosing.adopt(workspace, tested.engines)
    in_use = choosing.model_in_use(workspace)
    click.echo(inert(f"{tested.report}\n{in_use.title}. {in_use.terms}".strip()), err=True)
    if in_use.plan:
        _settle_schedule(workspace, in_use.plan, scheduled)
    _emit_choice(workspace, new_reader=True)


@engine.command("sign-out")
@click.argument("provider", type=_UnquotedChoice(map(str, sign_ins()), case_sensitive=False))
def sign_out(provider: str) -> None:
    """End a sign-in. The roles that it filled are left with no model."""
    outcome = choosing.sign_out(Workspace(), Provider(provider), terminal_job())
    emit({"outcome": outcome}, outcome)


@engine.command("list")
def list_engines() -> None:
    """Show each role's engine, and where its key is."""
    _emit_engines(Workspace())


@engine.command()
@click.argument(
    "provider", type=click.Choice([*map(str, Provider), RECOMMENDED], case_sensitive=False)
)
@click.option("--model", default="", help="By default, the provider's model for each role.")
@_url
@click.option("--context", type=int, help="The model's context in tokens, if it is not found.")
@_roles
def use(provider: str, model: str, url: str, context: int | None, roles: tuple[str, ...]) -> None:
    """Give every role to a provider. `recommended` shares them among those with a key."""
    if provider in (RECOMMENDED, Provider.BUILT_IN) and (model or url or context):
        raise CkmError(f"`{provider}` takes no model, address or context; name a provider.")
    if provider == RECOMMENDED:
        chosen = engines.recommended_engines()
    else:
        chosen = dict.fromkeys(Role, EngineChoice(Provider(provider), model, url, context))
    _use({role: chosen[role] for role in map(Role, roles or Role)})


@engine.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
@_remote_provider
@_url
@click.option("--remove", is_flag=True, help="Delete the key from the keyring.")
@click.pass_context
def key(context: click.Context, provider: str, url: str, remove: bool) -> None:
    """Put a key in the system keyring. It is read from a prompt or standard input."""
    _refuse_key_in(context.args)
    place = engines.endpoint(Provider(provider), url)
    if remove:
        keys.remove_key(place)
        left = _key_place(place)
        emit({"key": left}, f"A key is still set in {left}." if left else "No key is left.")
        return
    lasting = keys.store_key(place, _read_key(place.provider)) is keys.KeyStorage.KEYRING
    if not lasting:
        keys.remove_key(place)
    _require_keyring(lasting, place)
    saved = f"The key is saved in {keys.KeyStorage.KEYRING}."
    if url:
        emit({"key": keys.KeyStorage.KEYRING}, saved)
    elif sys.stdin.isatty() and click.confirm(f"{saved} Use it for every role?", err=True):
        _use(dict.fromkeys(Role, place))
    else:
        hint = f"`ckm engine use {RECOMMENDED}` fills every role."
        emit({"key": keys.KeyStorage.KEYRING}, f"{saved} {hint}")


@engine.command("test")
@_roles
def check(roles: tuple[str, ...]) -> None:
    """Make one small call with each model in use."""
    workspace, job = Workspace(), _attended_job()
    choices = {role: workspace.settings.engine(role) for role in map(Role, roles or Role)}
    one_role_each = {choice: role for role, choice in choices.items()}
    results = {c: engines.check_engine(workspace, role, job) for c, role in one_role_each.items()}
    by_role = {role.value: results[choice] for role, choice in choices.items()}
    emit(by_role, _table(by_role.items()))


@engine.command()
@_remote_provider
@_url
def models(provider: str, url: str) -> None:
    """List a provider's models, with their retirement dates."""
    listed = engines.list_models(engines.endpoint(Provider(provider), url), terminal_job())
    emit(
        [{"model": name, "retires": day or None} for name, day in listed.items()],
        _table((name, day and f"retires {day}") for name, day in listed.items())
        or "It lists no model.",
    )


@engine.command()
def find() -> None:
    """Look for Ollama and LM Studio on this machine's default ports."""
    from ckm_desktop.llm.compatible import NONE_FOUND, find_servers

    servers = find_servers()
    rows = [(each.name, each.address, ", ".join(each.models) or "no models") for each in servers]
    emit(servers, _table(rows) or NONE_FOUND)


@engine.command()
@click.argument("model", required=False)
@click.option("--input", "read", type=float, help="US dollars per million tokens read.")
@click.option("--output", "written", type=float, help="US dollars per million tokens written.")
@click.option("--remove", is_flag=True, help="Return to the listed or assumed price.")
def price(model: str | None, read: float | None, written: float | None, remove: bool) -> None:
    """Show the prices of the models in use, or give one's price."""
    workspace = Workspace()
    chosen = [each for each in engines.models_in_use(workspace) if model in (None, each.model)]
    if model and not chosen:
        raise CkmError("No role uses that model; `ckm engine list` shows those in use.")
    given = None if read is None or written is None else Price(read, written)
    if remove or (read, written) != (None, None):
        if not model or remove == (given is not None):
            raise CkmError("Name the model, and give either --input and --output, or --remove.")
        for choice in chosen:
            engines.set_price(workspace, choice, given)
    prices = [(choice.model, *engines.price_of(workspace, choice)) for choice in chosen]
    rows = [
        (name, f"${each.input:g} in, ${each.output:g} out per million tokens", source)
        for name, each, source in prices
    ]
    emit(
        [{"model": name, **asdict(each), "source": source} for name, each, source in prices],
        _table(rows) or "No role uses a language model.",
    )


@click.command()
def spending() -> None:
    """Show what language models have cost, by month and topic."""
    workspace = Workspace()
    rows = workspace.notebook.calls.spending()
    table = _table([engines.SPENDING_COLUMNS, *map(engines.spending_cells, rows)]) if rows else ""
    emit(
        {
            "budget": workspace.settings.monthly_budget,
            "spent": workspace.notebook.calls.spent(workspace.today()),
            "spending": rows,
        },
        f"{table}\n\n{engines.budget_status(workspace)}".strip(),
    )


def _attended_job() -> Job:
    """Choosing and testing a model is the user's own act, with or without a terminal."""
    job = terminal_job()
    job.unattended = False
    return job


def _ask_for_way() -> str | None:
    """With nobody to ask, it only lists them."""
    ways = _ways()
    listing = [{"way": way, "terms": terms} for way, terms in ways.items()]
    if not sys.stdin.isatty():
        emit(listing, f"{_table(ways.items())}\n\nName one, as in `ckm engine choose chatgpt`.")
        return None
    click.echo(_table(ways.items()), err=True)
    choices = _UnquotedChoice(ways, case_sensitive=False)
    return str(click.prompt("Which", type=choices, show_choices=False, err=True))


def _open_page(page: str) -> None:
    click.echo(f"If no browser opens, visit this address on this computer:\n{page}", err=True)
    in_background(partial(webbrowser.open, page))  # some browsers return only when they close


def _try_key(workspace: Workspace, provider: Provider, job: Job) -> choosing.TestedChoice:
    place = EngineChoice(provider)
    if sys.stdin.isatty() and (found := _key_place(place)):
        click.echo(f"Leave the key empty to use the one in {found}.", err=True)
    if secret := _read_key(provider).strip():
        _require_keyring(keychain.is_available(), place)
    return choosing.try_key(workspace, provider, secret or None, job)


def _try_server(workspace: Workspace, address: str, model: str, job: Job) -> choosing.TestedChoice:
    address, models = choosing.server_models(address, job)
    return choosing.try_server(workspace, address, model or models[0], job)


def _settle_schedule(workspace: Workspace, plan: Provider, allowed: bool | None) -> None:
    name = provider_name(plan)
    if allowed is None and sys.stdin.isatty():
        question = f"May scheduled runs use your {name} plan too, while you are away?"
        allowed = click.confirm(question, workspace.settings.schedule_uses_plan, err=True)
    if allowed is not None:
        change_setting(workspace, choosing.SCHEDULE_CONSENT, allowed)
    may = "may" if workspace.settings.schedule_uses_plan else "will not"
    click.echo(f"Scheduled runs {may} use the plan. Manage usage at {plan_page(plan)}.", err=True)


def _refuse_key_in(arguments: list[str]) -> None:
    if arguments:  # click's own complaint would print the key
        raise CkmError(
            "A key on the command line stays in your shell's history, so it was not saved; "
            "leave it out and paste it at the prompt."
        )


def _read_key(provider: Provider) -> str:
    descriptor = describe(provider)
    if not descriptor.key_variables:
        raise CkmError(f"{descriptor.name} takes no key; `ckm engine choose {provider}` signs in.")
    if not sys.stdin.isatty():
        return sys.stdin.readline()
    where = f" (made at {descriptor.key_page})" if descriptor.key_page else ""
    question = f"{descriptor.name} key{where}"
    return str(click.prompt(question, "", hide_input=True, show_default=False, err=True))


def _require_keyring(is_there: bool, place: EngineChoice) -> None:
    """A command cannot hold a secret in memory for later, as the window does."""
    if is_there:
        return
    descriptor = describe(place.provider)
    if not descriptor.key_variables:
        raise CkmError(
            "There is no unlocked system keyring to keep a sign-in; unlock or start one, or sign "
            "in from the window, which holds it until you quit."
        )
    bound = f" and {descriptor.address_variable}" if place.base_url else ""
    raise CkmError(
        "There is no unlocked system keyring, so the key was not saved; "
        f"set {descriptor.key_variables[0]}{bound} in the environment instead."
    )


def _use(chosen: Mapping[Role, EngineChoice]) -> None:
    workspace = Workspace()
    engines.use_engines(workspace, chosen)
    _emit_choice(workspace, new_reader=Role.EXTRACT in chosen)


def _emit_choice(workspace: Workspace, *, new_reader: bool) -> None:
    _emit_engines(workspace)
    if new_reader and (topics := engines.topics_to_reread(workspace)):
        offer = engines.reread_offer(workspace, topics)
        click.echo(f"{offer} `ckm reread TOPIC` does it.", err=True)


def _emit_engines(workspace: Workspace) -> None:
    values, rows = [], []
    for role in Role:
        choice = workspace.settings.engine(role)
        place = _key_place(choice)
        values.append({"role": role, **asdict(choice), "hosted": is_hosted(choice), "key": place})
        missing = "no key" if choice.provider in hosted_providers() else ""
        where = "hosted" if is_hosted(choice) else "on this machine"
        key_text = f"key in {place}" if place else missing
        if plan_page(choice.provider):
            account = sign_ins()[choice.provider].account()
            signed_in = account.email if account and account.is_signed_in else None
            values[-1]["account"] = signed_in
            key_text = "signed out" if signed_in is None else f"signed in as {signed_in}"
        rows.append((role, choice.base_url or choice.provider, choice.model, where, key_text))
    emit(values, "\n".join([_table(rows), *engines.engine_advice(workspace)]))


def _key_place(choice: EngineChoice) -> keys.KeyStorage | None:
    found = None if choice.provider is Provider.BUILT_IN else keys.find_key(choice)
    return found.place if found else None


def _table(rows: Iterable[tuple[str, ...]]) -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
