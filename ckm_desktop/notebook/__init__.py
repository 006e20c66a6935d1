"""The user's notebook: a folder with one SQLite file. All SQL is in this package."""

from contextlib import AbstractContextManager
from pathlib import Path

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.hypotheses import HypothesisStore
from ckm_desktop.notebook.knowledge import KnowledgeStore
from ckm_desktop.notebook.migrations import migrate
from ckm_desktop.notebook.papers import PaperStore
from ckm_desktop.notebook.preferences import PreferenceStore
from ckm_desktop.notebook.topics import TopicStore
from ckm_desktop.notebook.windows import WindowStore

DATABASE_NAME = "notebook.db"


class Notebook:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = database = Database(folder / DATABASE_NAME)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            migrate(database)
        except OSError as error:
            raise CkmError(
                f"The notebook's folder {folder} cannot be used ({error.strerror}); "
                "make it writable, or set CKM_NOTEBOOK to another."
            ) from error
        self.hypotheses = HypothesisStore(database)
        self.knowledge = KnowledgeStore(database)
        self.papers = PaperStore(database)
        self.preferences = PreferenceStore(database)
        self.topics = TopicStore(database)
        self.windows = WindowStore(database)

    def transaction(self) -> AbstractContextManager[None]:
        """Never hold one across a network call."""
        return self.database.transaction()
