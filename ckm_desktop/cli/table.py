"""A topic's literature table."""

from pathlib import Path

import click

from ckm_desktop.cli.support import emit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.cycle.table import (
    Column,
    as_csv,
    as_json,
    as_markdown,
    matching,
    save_table,
    sorted_by,
    table_entries,
)
from ckm_desktop.workspace import Workspace

_COLUMNS = {column.name.lower(): column for column in Column}


@click.command()
@click.argument("name", metavar="TOPIC")
@click.option("--sort", type=click.Choice(list(_COLUMNS)), help="By default, the newest first.")
@click.option("--reverse", is_flag=True, help="Turn the order round.")
@click.option("--filter", "words", default="", help="Only the rows with all of these words.")
@click.option("--csv", is_flag=True, help="Print CSV in place of Markdown.")
@click.option(
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Save it as CSV (.csv), Markdown (.md), or LaTeX (.tex) with a .bib beside it.",
)
def table(
    name: str, sort: str | None, reverse: bool, words: str, csv: bool, output: Path | None
) -> None:
    """Print each paper's approach, result, limitation, datasets, models and code."""
    notebook = Workspace().notebook
    topic = notebook.topics.named(name)
    every = table_entries(notebook, topic.id)
    column, descending = (_COLUMNS[sort], reverse) if sort else (Column.DATE, not reverse)
    entries = sorted_by(matching(every, words), column, descending=descending)
    none = "Nothing has been read yet; `ckm run` reads the topic's papers."
    if every:
        none = "No paper has all of those words; try fewer."
    if output:
        if not entries:
            raise CkmError(none)
        paths = save_table(topic.name, entries, output)
        emit({"files": paths}, f"Saved {' and '.join(map(str, paths))}.")
    else:
        write = as_csv if csv else as_markdown
        rows = [as_json(entry) for entry in entries]
        emit(rows, lambda: write(entries).rstrip() if entries else none)
