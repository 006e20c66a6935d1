"""The notebook as a Model Context Protocol server, on standard input and output."""

import inspect
import os
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from pydantic_core import to_json, to_jsonable_python

from ckm_desktop.app.assistant import SERVER_NAME, AssistantWorkspace, client_setups
from ckm_desktop.cli.support import emit
from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.strings import shorten

if TYPE_CHECKING:
    from mcp.server import MCPServer

LONGEST_RESULT = 60_000  # characters
# A result that is too long is cut to these lengths of a text and of a list, until it fits.
_CUTS = ((LONGEST_RESULT - 1, 200), (12_000, 50), (2_000, 20), (500, 10), (100, 5), (40, 2))


@click.command()
@click.option("--notebook", type=click.Path(path_type=Path), help="Instead of CKM_NOTEBOOK.")
@click.option("--setup", is_flag=True, help="Only print the lines that connect each assistant.")
def mcp(notebook: Path | None, setup: bool) -> None:
    """Serve the notebook to an assistant, such as Claude, Codex or Cursor.

    The assistant starts this command itself. It can read and add, but not change or delete.
    """
    if notebook:
        os.environ["CKM_NOTEBOOK"] = str(notebook)
    if setup:
        setups = client_setups()
        return emit(setups, "\n\n".join(f"{s.client}. {s.where}\n\n{s.lines}" for s in setups))
    # While it serves, the transport sends whatever else is printed to standard error.
    return make_server().run("stdio")


def make_server() -> "MCPServer":
    from mcp import MCPError
    from mcp.server import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp_types import INVALID_PARAMS, ToolAnnotations

    from ckm_desktop.cli import mcp_tools as tools

    server = MCPServer(
        SERVER_NAME,
        title="CKM Desktop",
        instructions=prompt("assistant_server"),
        version=version("ckm-desktop"),
        log_level="WARNING",
    )
    for tool in (*tools.READING, *tools.ADDING):
        hints = ToolAnnotations(read_only_hint=tool in tools.READING, destructive_hint=False)
        server.add_tool(_served(tool, ToolError), annotations=hints, structured_output=False)
    proposing = _served(tools.propose_hypotheses, lambda why: MCPError(INVALID_PARAMS, why))
    server.prompt(description="Propose hypotheses for a topic, and add the best.")(proposing)
    return server


def _served(tool: Callable[..., Any], failure: Callable[[str], Exception]) -> Callable[..., str]:
    """The tool without its first argument. No call leaves the notebook open, to block a restore."""

    @wraps(tool)
    def call(**arguments: object) -> str:
        try:
            workspace = AssistantWorkspace()
            with closing(workspace.notebook):
                return _bounded(tool(workspace, **arguments))
        except CkmError as error:
            raise failure(str(error)) from error

    signature = inspect.signature(tool)
    _, *parameters = signature.parameters.values()
    vars(call)["__signature__"] = signature.replace(parameters=parameters, return_annotation=str)
    return call


def _bounded(result: object) -> str:
    plain = to_jsonable_python(result, inf_nan_mode="null")
    cuts = (_cut(plain, *lengths) for lengths in _CUTS)
    texts = (cut if isinstance(cut, str) else to_json(cut).decode() for cut in cuts)
    return next(text for text in texts if len(text) <= LONGEST_RESULT)


def _cut(value: object, characters: int, items: int) -> object:
    match value:
        case str():
            return shorten(value, characters)
        case list():
            return [_cut(item, characters, items) for item in value[:items]]
        case dict():
            return {key: _cut(item, characters, items) for key, item in value.items()}
    return value
