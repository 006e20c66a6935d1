"""`ckm doctor` and `ckm launcher`."""

from contextlib import closing
from functools import partial

import click

from ckm_desktop.cli.support import emit, json_option
from ckm_desktop.domain.compute import Compute
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.error_log import installation, log_path
from ckm_desktop.routine.doctor import (
    Check,
    ShortfallError,
    State,
    check_installation,
    run_check,
    verdict,
)
from ckm_desktop.routine.launcher import add_to_menu, remove_from_menu
from ckm_desktop.ui import app, system_libraries
from ckm_desktop.worker_process import WorkerProcess
from ckm_desktop.workspace import notebook_folder


@click.command()
@json_option
def doctor() -> None:
    """Check the installation and the notebook, and name each cure.

    Changes nothing. Exits with 1 if it finds a problem; a warning is not one.
    """
    job = Job()
    with closing(WorkerProcess()) as compute:
        checks = [run_check("Window", partial(_window, compute, job), job)]
        checks += check_installation(notebook_folder(), compute, job)
    failed = [check.name for check in checks if check.state is State.PROBLEM]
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
@json_option
def launcher(remove: bool) -> None:
    """Put CKM Desktop in the applications menu (Linux)."""
    if remove:
        remove_from_menu()
        emit({"entry": None}, "CKM Desktop is not in the applications menu any more.")
    else:
        entry = add_to_menu()
        emit({"entry": entry}, f"CKM Desktop is in the applications menu, as {entry}.")


def _window(compute: Compute, job: Job) -> str:
    if not app.has_display():
        raise ShortfallError(system_libraries.complaint() or app.NO_DISPLAY)
    try:
        return compute.run(job, app.try_qt)
    except CkmError as error:
        if isinstance(error.__cause__, EOFError | OSError):  # the process ended
            raise CkmError(app.display_failure()) from error
        raise


def _lines(check: Check, width: int) -> str:
    lead = f"{check.state:<7}  {check.name:<{width}}  "
    return f"{lead}{check.finding}\n{' ' * len(lead)}{check.cure}".rstrip()
