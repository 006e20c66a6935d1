"""Backups, settings, the doctor and the launcher."""

from contextlib import closing
from functools import partial
from pathlib import Path

import click

from ckm_desktop.app.desktop import add_to_menu, remove_from_menu
from ckm_desktop.app.doctor import (
    Diagnosis,
    Health,
    ShortfallError,
    check_installation,
    run_check,
    verdict,
)
from ckm_desktop.app.error_log import installation, log_path
from ckm_desktop.app.settings import change_setting, setting_values
from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.cli.support import emit, terminal_job
from ckm_desktop.core.errors import CkmError, NotFoundError
from ckm_desktop.core.job import Compute, Job
from ckm_desktop.notebook import restoring
from ckm_desktop.notebook.backups import Backups, Occasion
from ckm_desktop.notebook.health import cloud_warning
from ckm_desktop.ui.shell import start
from ckm_desktop.workspace import Workspace, notebook_folder


@click.command()
@click.option("--list", "listing", is_flag=True, help="List the backups instead.")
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
def restore(source: str | None) -> None:
    """Replace the notebook with a backup or an export, keeping its present state.

    SOURCE is a number from `ckm backup --list`, a backup's file or an export's folder. Without it,
    the newest backup that passes its test is taken.
    """
    folder = notebook_folder()
    path = None if source is None else _path_of(source, Backups(folder))
    restored = restoring.restore(folder, path, terminal_job())
    emit(restored, restored.summary)


@click.command()
def doctor() -> None:
    """Check the installation and the notebook, and name each cure.

    Changes nothing. Exits with 1 if it finds a problem; a warning is not one.
    """
    job = Job()
    with closing(WorkerPool()) as compute:
        checks = [run_check("Window", partial(_window, compute, job), job)]
        checks += check_installation(notebook_folder(), compute, job)
    failed = [check.name for check in checks if check.state is Health.PROBLEM]
    log = log_path() if log_path().exists() else None
    heading = [installation(), *([f"Unexpected errors are logged in {log}"] if log else [])]
    width = max(len(check.name) for check in checks)
    lines = [*heading, "", *(_lines(check, width) for check in checks), "", verdict(checks)]
    report = {"ok": not failed, "installation": heading[0], "log": log, "checks": checks}
    emit(report, "\n".join(lines))
    if failed:
        raise CkmError(f"These checks failed: {', '.join(failed)}; the report names each cure.")


@click.command()
@click.option("--remove", is_flag=True, help="Take it out of the menu again.")
def launcher(remove: bool) -> None:
    """Put CKM Desktop in the applications menu (Linux)."""
    if remove:
        remove_from_menu()
        emit({"entry": None}, "CKM Desktop is not in the applications menu any more.")
    else:
        entry = add_to_menu()
        emit({"entry": entry}, f"CKM Desktop is in the applications menu, as {entry}.")


@click.group(invoke_without_command=True)
@click.pass_context
def settings(context: click.Context) -> None:
    """Show or change settings. `ckm engine` chooses the engines."""
    if context.invoked_subcommand is None:
        context.invoke(show)


@settings.command()
def show() -> None:
    """List every setting with its value."""
    _emit(setting_values(Workspace()))


@settings.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
def set_value(name: str, value: str) -> None:
    """Change one setting, as in `ckm settings set monthly_budget 5`."""
    workspace, name = Workspace(), name.replace("-", "_")
    change_setting(workspace, name, value)
    _emit({name: setting_values(workspace)[name]})


def _path_of(source: str, backups: Backups) -> Path:
    for each in backups.all():
        if source.lstrip("0") == str(each.number) or source == each.path.name:
            return each.path
    if not source or not Path(source).exists():
        raise NotFoundError(f"There is no backup “{source}”; `ckm backup --list` shows them.")
    return Path(source).absolute()


def _window(compute: Compute, job: Job) -> str:
    if not start.has_display():
        raise ShortfallError(start.library_complaint() or start.NO_DISPLAY)
    try:
        return compute.run(job, start.try_qt)
    except CkmError as error:
        if isinstance(error.__cause__, EOFError | OSError):  # the process ended
            raise CkmError(start.display_failure()) from error
        raise


def _lines(check: Diagnosis, width: int) -> str:
    lead = f"{check.state:<7}  {check.name:<{width}}  "
    return f"{lead}{check.finding}\n{' ' * len(lead)}{check.cure}".rstrip()


def _emit(values: dict[str, object]) -> None:
    width = max(map(len, values))
    lines = [f"{name:{width}}  {_shown(value)}".rstrip() for name, value in values.items()]
    emit(values, "\n".join(lines))


def _shown(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
