"""What the commands share: options, progress on standard error, and output."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import click
from pydantic_core import to_json

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job, Progress
from ckm_desktop.core.settings import Provider, Role

if TYPE_CHECKING:
    from ckm_desktop.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

_JSON = "ckm.json"
_AT_ONCE = 200  # items to a write
# Terminal escapes in a title or a model's answer would otherwise act on the user's terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Date(click.ParamType[date]):
    name = "date"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value).strip())
        except ValueError:
            self.fail(f"{value!r} is not a date; write it as 2024-12-31.", param, ctx)


def _remember_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    context.meta[_JSON] = context.meta.get(_JSON) or wanted


DATE = _Date()
_JSON_OPTION = click.Option(
    ["--json"],
    is_flag=True,
    expose_value=False,
    callback=_remember_json,
    help="Print one JSON value.",
)


def accept_json(command: click.Command) -> None:
    """Give a command and all its subcommands `--json`, which `emit` obeys."""
    if _JSON_OPTION not in command.params:
        command.params.append(_JSON_OPTION)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            accept_json(subcommand)


def inert(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("", text)


def emit(value: object, text: str | Callable[[], str]) -> None:
    """Print a command's result: `value` under `--json`, else `text`."""
    if _wants_json():
        click.echo(_json(value))
    elif shown := text if isinstance(text, str) else text():
        click.echo(inert(shown))


def emit_each(
    items: Iterable[T], value: Callable[[T], object], line: Callable[[T], str], none: str
) -> None:
    """Print a list as it is read: each item's `value` under `--json`, else its `line`."""
    if _wants_json():
        _stream_json(b"[", (list(map(value, part)) for part in _parts(items)), b",", b"]")
    elif not _stream_text(f"{line(item)}\n" for item in items):
        click.echo(none)


def emit_long(name: str, pieces: Iterable[str]) -> None:
    """Print a text as it is made; under `--json`, as an object's one field."""
    if _wants_json():
        _stream_json(b'{%b:"' % _json(name), map("".join, _parts(pieces)), b"", b'"}')
    else:
        _stream_text(pieces)


def _wants_json() -> bool:
    return bool(click.get_current_context().meta.get(_JSON))


def _json(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")


def _parts(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while part := list(islice(remaining, _AT_ONCE)):
        yield part


def _stream_json(opening: bytes, parts: Iterable[object], between: bytes, closing: bytes) -> None:
    """The parts are lists or strings, which join once they lose their own brackets or quotes."""
    insides = (_json(part)[1:-1] for part in parts)
    click.echo(opening + next(insides, b""), nl=False)
    for inside in insides:
        click.echo(between + inside, nl=False)
    click.echo(closing)


def _stream_text(pieces: Iterable[str]) -> bool:
    """Whether there were any."""
    printed = False
    for part in _parts(pieces):
        click.echo(inert("".join(part)), nl=False)
        printed = True
    return printed


def require_consent(yes: bool) -> None:
    """Ask before spending. A script has nobody to ask, and must pass --yes."""
    if not yes and not (sys.stdin.isatty() and click.confirm("Go on?", err=True)):
        raise CkmError("Nothing was started; add --yes to accept the estimate.")


def offer_model(workspace: "Workspace", task: str, role: Role = Role.GENERATE) -> None:
    """Say how to get a model, if the role has none. `task` completes "A model would…"."""
    if workspace.settings.engine(role).provider is Provider.BUILT_IN:
        click.echo(f"A model would {task}; `ckm engine choose` sets one up.", err=True)


def terminal_job() -> Job:
    """A job that prints each new stage and notice.

    With no terminal, as under cron, it is unattended.
    """
    shown = Progress()

    def show(progress: Progress) -> None:
        nonlocal shown
        lines = [*progress.notices[len(shown.notices) :]]
        if progress.stage != shown.stage:
            lines.append(f"{progress.stage}…")
        shown = progress
        for line in lines:
            print(inert(line), file=sys.stderr)

    job = Job(show)
    job.unattended = not any(each and each.isatty() for each in (sys.stdin, sys.stdout, sys.stderr))
    return job
