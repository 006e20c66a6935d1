"""`ckm backup`, `ckm restore` and `ckm export notebook`."""

from pathlib import Path

import click

from ckm_desktop.cli.support import emit, json_option, terminal_job
from ckm_desktop.domain.errors import NotFoundError
from ckm_desktop.notebook import restoring
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.workspace import Workspace, notebook_folder


@click.command()
@click.option("--list", "listing", is_flag=True, help="List the backups instead.")
@json_option
def backup(listing: bool) -> None:
    """Back up the notebook and its knowledge files now."""
    if listing:
        backups = Backups(notebook_folder())
        found = backups.all()
        lines = [f"{each.number:4}  {each.when}  {each.details}" for each in found]
        emit(
            found, "\n".join([*lines, f"They are in {backups.folder}."] if found else ["None yet."])
        )
        return
    notebook, job = Workspace().notebook, terminal_job()
    if warning := cloud_warning(notebook.folder):
        job.notice(warning)
    made = notebook.backups.make(Occasion.MANUAL, job)
    emit(made, f"Wrote and tested {made.path}.")


@click.command()
@click.argument("source", required=False)
@json_option
def restore(source: str | None) -> None:
    """Replace the notebook with a backup or an export, keeping its present state.

    SOURCE is a number from `ckm backup --list`, a backup's file or an export's folder. Without it,
    the newest backup that passes its test is taken.
    """
    folder = notebook_folder()
    path = None if source is None else _path_of(source, Backups(folder))
    restored = restoring.restore(folder, path, terminal_job())
    emit(restored, restored.summary)


@click.command("notebook")
@click.argument("folder", type=click.Path(path_type=Path))
@json_option
def whole_notebook(folder: Path) -> None:
    """Write everything as Markdown and JSON, which `ckm restore` reads back.

    FOLDER is created. If it exists, the export goes into a new folder inside it.
    """
    from ckm_desktop.routine.export import export_notebook

    written = export_notebook(Workspace(), folder, terminal_job())
    emit({"folder": written}, f"Exported the notebook to {written}.")


def _path_of(source: str, backups: Backups) -> Path:
    for each in backups.all():
        if source.lstrip("0") == str(each.number) or source == each.path.name:
            return each.path
    if not source or not Path(source).exists():
        raise NotFoundError(f"There is no backup “{source}”; `ckm backup --list` shows them.")
    return Path(source).absolute()
