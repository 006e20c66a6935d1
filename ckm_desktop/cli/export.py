"""`ckm export`: what leaves the notebook as a file."""

from pathlib import Path

import click

from ckm_desktop.cli.backup import whole_notebook
from ckm_desktop.cli.library import bibtex
from ckm_desktop.cli.support import emit, json_option
from ckm_desktop.triage.plan import pilot_plan, plan_name, save_plan
from ckm_desktop.workspace import Workspace


@click.group()
@json_option
def export() -> None:
    """Export a pilot plan, citations or the whole notebook."""


@export.command()
@click.argument("label", metavar="HYPOTHESIS")
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    help="Write to this file, or into this folder, instead of printing.",
)
@json_option
def pilot(label: str, output: Path | None) -> None:
    """Print a promoted hypothesis as a Markdown pilot plan."""
    workspace = Workspace()
    hypothesis = workspace.notebook.hypotheses.named(label)
    if output is None:
        plan = pilot_plan(workspace, hypothesis.id)
        emit({"id": hypothesis.label, "markdown": plan}, plan.rstrip())
    else:
        path = output / f"{plan_name(hypothesis)}.md" if output.is_dir() else output
        save_plan(workspace, hypothesis.id, path)
        emit({"id": hypothesis.label, "file": path}, f"Wrote {path}.")


export.add_command(bibtex)
export.add_command(whole_notebook)
