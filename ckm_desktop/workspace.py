"""Everything a workflow may reach outside itself, passed to it as one explicit argument."""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path

import platformdirs

from ckm_desktop.domain.compute import Compute, InProcess
from ckm_desktop.domain.settings import Settings
from ckm_desktop.notebook import Notebook


def notebook_folder() -> Path:
    if chosen := os.environ.get("CKM_NOTEBOOK"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("ckm-desktop", appauthor=False)


class Workspace:
    """Adapters load on first use, so that a start pays only for what it needs."""

    def __init__(
        self,
        folder: Path | None = None,
        *,
        today: Callable[[], date] = date.today,
        compute: Compute | None = None,
    ) -> None:
        self.notebook = Notebook(folder or notebook_folder())
        self.today = today
        self.compute = compute or InProcess()

    @property
    def settings(self) -> Settings:
        return self.notebook.preferences.settings()
