"""What the commands share: options, progress on standard error, and output."""

import sys
from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar

import click
from pydantic_core import to_json

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job, Progress

F = TypeVar("F", bound=Callable[..., Any])

_JSON = "ckm.json"
_SLICE = 1_000_000
# Terminal escapes in a title or a model's answer would otherwise act on the user's terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)])


class _Date(click.ParamType[date]):
    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value).strip())
        except ValueError:
            self.fail(f"{value!r} is not a date; write it as 2024-12-31.", param, ctx)


DATE = _Date()


def json_option(command: F) -> F:
    """Accept `--json`, which `emit` obeys."""

    def remember(context: click.Context, _: click.Parameter, wanted: bool) -> None:
        context.meta[_JSON] = context.meta.get(_JSON) or wanted

    return click.option(
        "--json", is_flag=True, expose_value=False, callback=remember, help="Print one JSON value."
    )(command)


def inert(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)


def emit(value: object, text: str | Callable[[], str]) -> None:
    """Print a command's result: `value` under `--json`, else `text`."""
    if click.get_current_context().meta.get(_JSON):
        click.echo(to_json(value, inf_nan_mode="null"))
    elif shown := text if isinstance(text, str) else text():
        # In slices, because each step of printing copies the text, which may be a whole library.
        for start in range(0, len(shown), _SLICE):
            click.echo(inert(shown[start : start + _SLICE]), nl=False)
        click.echo()


def require_consent(yes: bool) -> None:
    """Ask before spending. A script has nobody to ask, and must pass --yes."""
    if not yes and not (sys.stdin.isatty() and click.confirm("Go on?", err=True)):
        raise CkmError("Nothing was started; add --yes to accept the estimate.")


def terminal_job() -> Job:
    """A job that prints each new stage and notice."""
    shown = Progress()

    def show(progress: Progress) -> None:
        nonlocal shown
        lines = [*progress.notices[len(shown.notices) :]]
        if progress.stage != shown.stage:
            lines.append(f"{progress.stage}…")
        shown = progress
        for line in lines:
            print(inert(line), file=sys.stderr)

    return Job(show)
