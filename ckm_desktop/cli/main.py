"""The root command. Each subcommand's module loads only when it is called."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from ckm_desktop.cli.support import accept_json, inert
from ckm_desktop.core.errors import INTERRUPTED_STATUS, CkmError
from ckm_desktop.core.strings import one_line

# The command's name, then its module in this package and its function there.
COMMANDS = {
    "activity": "today:activity",
    "add": "topics:add",
    "alerts": "evaluation:alerts",
    "answer": "asking:answer",
    "ask": "asking:ask",
    "backtest": "evaluation:backtest",
    "backup": "maintenance:backup",
    "briefing": "briefing:briefing",
    "check": "check:check",
    "claim": "knowledge:claim",
    "compare": "evaluation:compare",
    "concept": "forecast:concept",
    "demo": "cycle:demo",
    "discard": "hypotheses:discard",
    "doctor": "maintenance:doctor",
    "engine": "engines:engine",
    "export": "library:export",
    "forecast": "forecast:forecast",
    "hypotheses": "hypotheses:hypotheses",
    "hypothesis": "hypotheses:hypothesis",
    "import": "library:import_files",
    "insight": "insight:insight",
    "judge": "evaluation:judge",
    "knowledge": "knowledge:knowledge",
    "launcher": "maintenance:launcher",
    "match": "evaluation:match",
    "mcp": "mcp:mcp",
    "paper": "reading:paper",
    "papers": "library:papers",
    "pilot": "hypotheses:pilot",
    "promote": "hypotheses:promote",
    "propose": "hypotheses:propose",
    "rank": "reading:rank",
    "record": "evaluation:record",
    "refine": "hypotheses:refine",
    "reread": "cycle:reread",
    "restore": "maintenance:restore",
    "run": "cycle:run",
    "search": "library:search",
    "settings": "maintenance:settings",
    "spending": "engines:spending",
    "table": "table:table",
    "today": "today:today",
    "topic": "topics:topic",
    "tray": "today:tray",
    "validate": "evaluation:validate",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"{__package__}.{module}"), function)
        if cmd_name != "tray":  # which prints nothing
            accept_json(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _failing_in_one_line(ctx):
            # Python passes on undecodable bytes as surrogates, which no notebook can store.
            if re.search("[\ud800-\udfff]", "".join(args)):
                raise CkmError(
                    "The command holds text that is not UTF-8; set the terminal to UTF-8, "
                    "or rename the file."
                )
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _failing_in_one_line(ctx):
            return super().invoke(ctx)


@contextmanager
def _failing_in_one_line(context: click.Context) -> Iterator[None]:
    try:
        yield
    except CkmError as error:
        raise click.ClickException(inert(str(error))) from error
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        problem = inert(one_line(error.format_message())).removesuffix(".")
        command = (error.ctx or context).command_path
        print(f"Error: {problem} (see `{command} --help`).", file=sys.stderr)
        context.exit(error.exit_code)
    except EOFError as error:  # click would take this bug for the user's Ctrl+D
        raise RuntimeError from error
    except KeyboardInterrupt:
        print("\nStopped; what was saved before is safe.", file=sys.stderr)
        context.exit(INTERRUPTED_STATUS)


@click.group(cls=_Commands, invoke_without_command=True)
@click.version_option(package_name="ckm-desktop")
@click.pass_context
def ckm(context: click.Context) -> None:
    """Track research topics and turn new papers into testable hypotheses.

    With no command, opens the window.
    """
    if context.invoked_subcommand is None:
        from ckm_desktop.ui.shell.start import run_app

        context.exit(run_app())


accept_json(ckm)
