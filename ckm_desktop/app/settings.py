"""Reading and changing settings by name, as in `theme` or `plan.window_papers`."""

from dataclasses import asdict
from functools import partial
from math import isfinite
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ckm_desktop.app import desktop
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.settings import Settings
from ckm_desktop.workspace import Workspace

START_AT_LOGIN = "start_at_login"  # kept by the system, not in the notebook
LONGEST_TEXT = 1000


def setting_values(workspace: Workspace) -> dict[str, Any]:
    """Every setting but the engines, which have their own workflows."""
    values = {START_AT_LOGIN: desktop.starts_at_login()}
    for name, value in asdict(workspace.settings).items():
        if not isinstance(value, dict):
            values[name] = value
        elif name != "engines":
            values |= {f"{name}.{part}": inner for part, inner in value.items()}
    return dict(sorted(values.items()))


def change_setting(workspace: Workspace, name: str, value: object) -> Edit:
    """The value may also be text as typed, such as "yes", "12" or, for the budget, "none"."""
    with workspace.notebook.transaction():
        before = setting_values(workspace)
        if name not in before:
            raise CkmError(f"There is no setting “{name}”; `ckm settings` lists them.")
        try:
            if name == START_AT_LOGIN:
                desktop.set_start_at_login(TypeAdapter(bool).validate_python(value))
            else:
                workspace.notebook.preferences.save_settings(_with(workspace.settings, name, value))
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input should be", "give").split(", unable")
            raise CkmError(f"That is not a value for {name}; {reason[0]}.") from None
    return Edit("Change Setting", partial(change_setting, workspace, name, before[name]))


def _with(settings: Settings, name: str, value: object) -> Settings:
    if isinstance(value, str):
        value = value.strip()
        if len(value) > LONGEST_TEXT:
            raise CkmError(f"That is too long for {name}; keep it to {LONGEST_TEXT:,} characters.")
        if name == "monthly_budget":
            value = None if value.casefold() == "none" else value.removeprefix("$")
    fields = asdict(settings)
    group, _, part = name.rpartition(".")
    (fields[group] if group else fields)[part] = value
    changed = TypeAdapter(Settings).validate_python(fields)
    budget = changed.monthly_budget
    if budget is not None and not (isfinite(budget) and budget >= 0):
        raise CkmError("That is not a budget; give US dollars from 0 up, or “none” for no limit.")
    return changed
