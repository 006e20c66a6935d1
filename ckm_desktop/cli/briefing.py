"""Reading and exporting a topic's briefing."""

from datetime import date
from pathlib import Path

import click

from ckm_desktop.cli.support import DATE, emit, terminal_job
from ckm_desktop.core.dates import refuse_future
from ckm_desktop.core.errors import CkmError
from ckm_desktop.cycle.briefing.documents import as_json, as_markdown
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.workspace import Workspace

_NOTHING_READ = "Nothing has been read yet; `ckm run` reads the topic's papers."


@click.command()
@click.argument("name", metavar="TOPIC")
@click.option("--since", type=DATE, help="Say what changed from this day on.")
@click.option("--window", type=click.IntRange(0, 10**6), help="As it stood after this window.")
@click.option("--quotes", is_flag=True, help="List each source's quotations under it.")
@click.option("--rewrite", is_flag=True, help="First have the model write it anew.")
@click.option(
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Save it as Markdown (.md), or as LaTeX (.tex) with a .bib beside it.",
)
def briefing(
    name: str,
    since: date | None,
    window: int | None,
    quotes: bool,
    rewrite: bool,
    output: Path | None,
) -> None:
    """Print a topic's briefing: approaches, results, disagreements, open problems and changes."""
    workspace = Workspace()
    topic = workspace.notebook.topics.named(name)
    refuse_future(since or date.min, workspace.today())
    if rewrite:
        from ckm_desktop.cycle.running import rewrite_briefing

        rewrite_briefing(workspace, topic, terminal_job())
    overview = Overview.load(workspace.notebook, topic, window, since)
    if overview is None:
        if output:
            raise CkmError(_NOTHING_READ)
        emit([], _NOTHING_READ)
    elif output:
        from ckm_desktop.cycle.briefing.export import save_document

        paths = save_document(overview, output, quotes=quotes)
        emit({"files": paths}, f"Saved {' and '.join(map(str, paths))}.")
    else:
        emit(as_json(overview), lambda: as_markdown(overview, quotes=quotes))
