"""The user's notebook: a folder with one SQLite file. All SQL is in this package."""

from contextlib import AbstractContextManager
from pathlib import Path

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.notebook.activity import ActivityStore
from ckm_desktop.notebook.backtests import BacktestStore
from ckm_desktop.notebook.calls import CallStore
from ckm_desktop.notebook.concepts import ConceptStore
from ckm_desktop.notebook.coverage import CoverageStore
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.files import FileStore
from ckm_desktop.notebook.forecasts import ForecastStore
from ckm_desktop.notebook.fulltexts import FullTextStore
from ckm_desktop.notebook.hypotheses import HypothesisStore
from ckm_desktop.notebook.knowledge import KnowledgeStore
from ckm_desktop.notebook.migrations import migrate
from ckm_desktop.notebook.papers import PaperStore
from ckm_desktop.notebook.preferences import PreferenceStore
from ckm_desktop.notebook.queries import QueryStore
from ckm_desktop.notebook.reading import ReadingStore
from ckm_desktop.notebook.search import SearchStore
from ckm_desktop.notebook.topics import TopicStore
from ckm_desktop.notebook.vectors import VectorStore
from ckm_desktop.notebook.verdicts import VerdictStore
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
        self.activity = ActivityStore(database)
        self.backtests = BacktestStore(database)
        self.calls = CallStore(database)
        self.concepts = ConceptStore(database)
        self.coverage = CoverageStore(database)
        self.files = FileStore(database)
        self.forecasts = ForecastStore(database)
        self.fulltexts = FullTextStore(database)
        self.hypotheses = HypothesisStore(database)
        self.knowledge = KnowledgeStore(database)
        self.papers = PaperStore(database)
        self.preferences = PreferenceStore(database)
        self.queries = QueryStore(database)
        self.reading = ReadingStore(database)
        self.search = SearchStore(database)
        self.topics = TopicStore(database)
        self.vectors = VectorStore(database)
        self.verdicts = VerdictStore(database)
        self.windows = WindowStore(database)

    def transaction(self) -> AbstractContextManager[None]:
        """Never hold one across a network call."""
        return self.database.transaction()
