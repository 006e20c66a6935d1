"""`ckm settings`."""

import click

from ckm_desktop.cli.support import emit, json_option
from ckm_desktop.routine.settings import change_setting, setting_values
from ckm_desktop.workspace import Workspace


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def settings(context: click.Context) -> None:
    """Show or change settings. `ckm engine` chooses the engines."""
    if context.invoked_subcommand is None:
        context.invoke(show)


@settings.command()
@json_option
def show() -> None:
    """List every setting with its value."""
    _emit(setting_values(Workspace()))


@settings.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
@json_option
def set_value(name: str, value: str) -> None:
    """Change one setting, as in `ckm settings set monthly_budget 5`."""
    workspace, name = Workspace(), name.replace("-", "_")
    change_setting(workspace, name, value)
    _emit({name: setting_values(workspace)[name]})


def _emit(values: dict[str, object]) -> None:
    width = max(map(len, values))
    lines = [f"{name:{width}}  {_shown(value)}".rstrip() for name, value in values.items()]
    emit(values, "\n".join(lines))


def _shown(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
