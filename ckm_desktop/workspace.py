"""Everything a workflow may reach outside itself, passed to it as one explicit argument."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from ckm_desktop.core.job import Compute, InProcess
from ckm_desktop.core.settings import Role, Settings
from ckm_desktop.notebook import Notebook

if TYPE_CHECKING:
    from ckm_desktop.llm.language_model import LanguageModel
    from ckm_desktop.notebook.embeddings import Vectors
    from ckm_desktop.sources import Sources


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

    @cached_property
    def sources(self) -> Sources:
        from ckm_desktop.sources import Sources

        return Sources()

    @property
    def vectors(self) -> Vectors:
        from ckm_desktop.notebook.embeddings import Vectors

        return Vectors(self.notebook.vectors, self.settings.embedder, self.compute)

    def model(self, role: Role, topic_id: int | None = None) -> LanguageModel | None:
        """The role's language model, which bills the topic; None for the built-in engine."""
        from ckm_desktop.llm.language_model import connect

        return connect(self.notebook, role, topic_id, self.today)
