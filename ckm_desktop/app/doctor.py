"""Check what the app depends on, and name each cure. Nothing is changed, downloaded or paid for."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import partial
from pathlib import Path

from ckm_desktop.app.error_log import log_unexpected
from ckm_desktop.core.errors import CancelledError, CkmError, DamagedError
from ckm_desktop.core.job import Compute, Job
from ckm_desktop.core.settings import EmbedderChoice, EngineChoice, Provider, Role, Settings
from ckm_desktop.core.strings import counted
from ckm_desktop.llm import catalogue, keychain
from ckm_desktop.llm.provider import describe, hosted_providers, provider_name, recipient
from ckm_desktop.notebook.backups import Backups
from ckm_desktop.notebook.health import DATABASE_NAME, cloud_warning
from ckm_desktop.notebook.opening import inspect_notebook, try_sqlite

_MEGABYTE = 1_000_000
_SPARE_BYTES = 200 * _MEGABYTE


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"  # the app works, with less than it could do
    PROBLEM = "problem"


@dataclass(frozen=True, slots=True)
class Diagnosis:
    name: str
    state: Health
    finding: str
    cure: str = ""


class ShortfallError(CkmError):
    """What a check raises for a warning. Any other error is a problem."""


def check_installation(folder: Path, compute: Compute, job: Job) -> list[Diagnosis]:
    """Everything but the window."""
    settings = Settings()

    def notebook() -> str:
        nonlocal settings
        settings, finding = _notebook(folder)
        return finding

    checks = [
        run_check("Database", try_sqlite, job),
        run_check("Folder", partial(_folder, folder), job),
        run_check("Notebook", notebook, job),
    ]
    readable = checks[-1].state is Health.OK
    if readable:
        checks.append(run_check("Backups", partial(_backups, folder), job))
    checks.append(run_check("Keyring", _keyring, job))
    if not readable:
        cure = "Cure the notebook, which holds their settings, and check again."
        return [*checks, Diagnosis("Models", Health.WARNING, "The models were not checked.", cure)]
    checks.append(run_check("Embedding", partial(_embedder, settings.embedder, compute, job), job))
    for choice, role in {settings.engine(role): role for role in Role}.items():
        engine = partial(_engine, choice, role, job)
        checks.append(run_check(provider_name(choice.provider), engine, job))
    return checks


def run_check(name: str, examine: Callable[[], str], job: Job) -> Diagnosis:
    """`examine` returns what it found, or raises a sentence of the form "cause; cure"."""
    job.report(f"Checking: {name}")
    try:
        return Diagnosis(name, Health.OK, examine())
    except CancelledError:
        raise
    except Exception as error:
        sentence = str(error) if isinstance(error, CkmError) else log_unexpected(error)
        state = Health.WARNING if isinstance(error, ShortfallError) else Health.PROBLEM
    cause, _, cure = sentence.rpartition("; ")
    if not cause:
        return Diagnosis(name, state, sentence)
    return Diagnosis(name, state, f"{cause}.", cure[:1].upper() + cure[1:])


def verdict(checks: list[Diagnosis]) -> str:
    found = [
        counted(number, state.value)
        for state in (Health.PROBLEM, Health.WARNING)
        if (number := sum(check.state is state for check in checks))
    ]
    return f"Found {' and '.join(found)}." if found else "Everything is in order."


def _folder(folder: Path) -> str:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    database = folder / DATABASE_NAME
    elsewhere = "or set CKM_NOTEBOOK to another folder"
    if not nearest.is_dir():
        raise CkmError(f"{nearest} is not a folder; move it away, {elsewhere}.")
    for path in (nearest, database):
        if os.path.lexists(path) and not os.access(path, os.R_OK | os.W_OK):
            raise CkmError(f"{path} cannot be written; make it writable, {elsewhere}.")
    if warning := cloud_warning(folder):
        raise ShortfallError(warning)
    free = shutil.disk_usage(nearest).free
    # A backup is made from a full copy.
    needed = _SPARE_BYTES + (2 * database.stat().st_size if database.exists() else 0)
    if free < needed:
        raise ShortfallError(
            f"The disk of {folder} has {free // _MEGABYTE:,} MB free; "
            f"make room for {needed // _MEGABYTE:,} MB, so that updates and backups fit."
        )
    return f"{folder} can be written, with {free // _MEGABYTE:,} MB free."


def _notebook(folder: Path) -> tuple[Settings, str]:
    backups = Backups(folder)
    if not (folder / DATABASE_NAME).exists() and not backups.all():
        return Settings(), "There is none yet; the first start creates it."
    try:
        found = inspect_notebook(folder)
    except DamagedError as error:
        cure = "it has no backup, so restore an export or move the file away to start afresh"
        if offered := backups.to_offer():
            cure = f"run `ckm restore` to keep it aside and use the backup of {offered[0].when}"
        raise CkmError(f"{folder / DATABASE_NAME} is damaged or missing; {cure}.") from error
    update = " The next start backs it up and updates its format." if found.outdated else ""
    return found.settings, f"It is sound, and holds {counted(found.papers, 'paper')}.{update}"


def _backups(folder: Path) -> str:
    if backups := Backups(folder).all():
        return f"{counted(len(backups), 'backup')}, the latest of {backups[0].when}."
    if (folder / DATABASE_NAME).exists():
        raise ShortfallError("The notebook has no backup; use the File menu, or `ckm backup`.")
    return "There is nothing to back up yet."


def _keyring() -> str:
    import keyring

    if keychain.is_available():
        return f"Keys and sign-ins are kept in {keyring.get_keyring().name}."
    variable = describe(hosted_providers()[0]).key_variables[0]
    start = "start GNOME Keyring or KWallet, or " if sys.platform == "linux" else ""
    raise ShortfallError(
        "There is no system keyring, so a key or a sign-in lasts only until you quit; "
        f"to keep one, {start}set a variable such as {variable}."
    )


def _embedder(choice: EmbedderChoice, compute: Compute, job: Job) -> str:
    from ckm_desktop.text.embedders import embedder_for

    if (embedder := embedder_for(choice)) is None:
        return "It is turned off, so papers are ranked by words alone."
    if not embedder.ready:
        cure = "download it in Settings, or run a topic while you are online"
        if choice.backend != "onnx":
            cure = f"choose the ONNX back end, or install the app's `torch` extra and {cure}"
        raise ShortfallError(
            f"{embedder.model} is not ready, so papers are ranked by words alone; {cure}."
        )
    [vector] = compute.run(job, embedder.embed, ["A sentence to try the model on."])
    return f"{embedder.model} works, with {len(vector)} dimensions."


def _engine(choice: EngineChoice, role: Role, job: Job) -> str:
    """Asks only for the provider's list of models, which is free and sends none of your text."""
    from ckm_desktop.app.engines import list_models

    if choice.provider is Provider.BUILT_IN:
        return "This engine needs no key and no connection."
    model = choice.model or catalogue.default_model(choice.provider, role)
    listed = list_models(choice, job)
    if retirement := catalogue.retirement(choice, role, date.today()):
        raise ShortfallError(retirement)
    # Some servers answer to any name, so only a call could show that this is a problem.
    if not {model, f"{model}:latest"} & listed.keys():
        raise ShortfallError(
            f"{recipient(choice)} does not list {model}; "
            "try it with `ckm engine test`, or choose one from `ckm engine models`."
        )
    return f"{recipient(choice)} answers, and lists {model}."
