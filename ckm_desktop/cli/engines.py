"""`ckm engine` and `ckm spending`."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict

import click

from ckm_desktop.app import engines
from ckm_desktop.cli.support import emit, terminal_job
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.llm import keys
from ckm_desktop.llm.provider import MODEL_PROVIDERS, describe, hosted_providers, is_hosted
from ckm_desktop.notebook.calls import Price
from ckm_desktop.workspace import Workspace

RECOMMENDED = "recommended"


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
    """Choose the engine of each role, add keys and test connections."""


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
    if context.args:  # click's own complaint would print the key
        raise CkmError(
            "A key on the command line stays in your shell's history, so it was not saved; "
            "leave it out and paste it at the prompt."
        )
    place = engines.endpoint(Provider(provider), url)
    if remove:
        keys.remove_key(place)
        left = _key_place(place)
        emit({"key": left}, f"A key is still set in {left}." if left else "No key is left.")
        return
    interactive = sys.stdin.isatty()
    secret = click.prompt("Key", hide_input=True, err=True) if interactive else sys.stdin.readline()
    if keys.store_key(place, secret) is keys.KeyStorage.MEMORY:
        keys.remove_key(place)
        descriptor = describe(place.provider)
        bound = f" and {descriptor.address_variable}" if url else ""
        raise CkmError(
            "There is no unlocked system keyring, so the key was not saved; "
            f"set {descriptor.key_variables[0]}{bound} in the environment instead."
        )
    saved = f"The key is saved in {keys.KeyStorage.KEYRING}."
    if url:
        emit({"key": keys.KeyStorage.KEYRING}, saved)
    elif interactive and click.confirm(f"{saved} Use it for every role?", err=True):
        _use(engines.recommended_engines())
    else:
        hint = f"`ckm engine use {RECOMMENDED}` fills every role."
        emit({"key": keys.KeyStorage.KEYRING}, f"{saved} {hint}")


@engine.command("test")
@_roles
def check(roles: tuple[str, ...]) -> None:
    """Make one small call with each model in use."""
    workspace, job = Workspace(), terminal_job()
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


def _use(chosen: Mapping[Role, EngineChoice]) -> None:
    workspace = Workspace()
    engines.use_engines(workspace, chosen)
    _emit_engines(workspace)
    if Role.EXTRACT in chosen and (topics := engines.topics_to_reread(workspace)):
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
        rows.append((role, choice.base_url or choice.provider, choice.model, where, key_text))
    emit(values, "\n".join([_table(rows), *engines.engine_advice(workspace)]))


def _key_place(choice: EngineChoice) -> keys.KeyStorage | None:
    found = None if choice.provider is Provider.BUILT_IN else keys.find_key(choice)
    return found.place if found else None


def _table(rows: Iterable[tuple[str, ...]]) -> str:
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
