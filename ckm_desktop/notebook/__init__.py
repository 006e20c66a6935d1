"""The user's notebook: a folder with one SQLite file. All SQL is in this package."""

import weakref
from contextlib import AbstractContextManager
from pathlib import Path

from ckm_desktop.notebook.activity import ActivityStore
from ckm_desktop.notebook.answers import AnswerStore
from ckm_desktop.notebook.backups import Backups
from ckm_desktop.notebook.briefings import BriefingStore
from ckm_desktop.notebook.calls import CallStore
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.files import FileStore
from ckm_desktop.notebook.forecasts import ConceptStore, ForecastStore
from ckm_desktop.notebook.health import DATABASE_NAME, Presence
from ckm_desktop.notebook.hypotheses import HypothesisStore
from ckm_desktop.notebook.knowledge import KnowledgeStore, WindowStore
from ckm_desktop.notebook.opening import open_notebook
from ckm_desktop.notebook.papers import FullTextStore, PaperStore
from ckm_desktop.notebook.preferences import PreferenceStore
from ckm_desktop.notebook.reading import ReadingStore
from ckm_desktop.notebook.search import QueryStore, SearchStore
from ckm_desktop.notebook.topics import ClockStore, CoverageStore, TopicStore
from ckm_desktop.notebook.vectors import VectorStore
from ckm_desktop.notebook.verdicts import BacktestStore, VerdictStore


class Notebook:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.backups = Backups(folder)
        self.database = database = Database(folder / DATABASE_NAME, self.backups.damage_found)
        presence = open_notebook(database, self.backups)
        self._finalizer = weakref.finalize(self, _leave, database, presence)
        self.activity = ActivityStore(database)
        self.answers = AnswerStore(database)
        self.backtests = BacktestStore(database)
        self.briefings = BriefingStore(database)
        self.calls = CallStore(database)
        self.clock = ClockStore(database)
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

    def close(self) -> None:
        """Once other threads have finished with it. Exiting, or dropping it, does the same."""
        self._finalizer()


def _leave(database: Database, presence: Presence) -> None:
    database.close()
    presence.leave()
