"""Attach to a topic every paper that matches it."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from weakref import WeakKeyDictionary

from ckm_desktop.domain.coverage import Coverage, FetchOutcome
from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.query import Query, in_titles, parse_query
from ckm_desktop.domain.span import DAY, EARLIEST, Span
from ckm_desktop.domain.topic import Source, Topic, TopicKind
from ckm_desktop.reading.adding import store_papers
from ckm_desktop.reading.listing import RECENT, Listing
from ckm_desktop.reading.sieve import sieved
from ckm_desktop.reading.widening import gather_similar
from ckm_desktop.reading.withdrawals import check_withdrawals
from ckm_desktop.sources.catalogue import Catalogue
from ckm_desktop.workspace import Workspace

POOL_FACTOR = 3  # newest papers, and as many relevant ones, for each that initialisation reads
RELEVANT_HISTORY = timedelta(days=730)
IDS_PER_COMMIT = 2000
STAND_BY_PAPERS = 100
STAND_BY_NOTICE = "arXiv gave no answer, so OpenAlex stood in; the next run fetches what it lacked."


@dataclass(slots=True)
class _Run:
    """What one job has learnt, so that a cycle's later windows do not ask again."""

    revisited: set[tuple[int, date]] = field(default_factory=set)  # topic id and today
    arxiv_failure: str = ""  # set once OpenAlex has stood in
    stood_in_through: dict[int, date] = field(default_factory=dict)


_runs: WeakKeyDictionary[Job, _Run] = WeakKeyDictionary()


def gather_history(workspace: Workspace, topic: Topic, job: Job) -> None:
    """The newest matches before the topic's start, however old, and the most relevant of late."""
    if topic.kind is not TopicKind.SAMPLE:
        _Gathering(workspace, topic, workspace.today(), job).history()


def gather(workspace: Workspace, topic: Topic, through: date, job: Job, *, today: date) -> None:
    """Every match from the topic's start to `through`; later ones too if they came on its page."""
    if topic.kind is not TopicKind.SAMPLE and through >= topic.since:
        _Gathering(workspace, topic, today, job).matches(through)


def history_row(workspace: Workspace, topic: Topic) -> int | None:
    """The library's last row when the topic's present search was first made; None until then."""
    return workspace.notebook.coverage.history_row(topic.id, _scope(topic))


def search_is_new(workspace: Workspace, topic: Topic) -> bool:
    """Whether the topic is new, or its search has been edited since it last ran."""
    return topic.kind is not TopicKind.SAMPLE and history_row(workspace, topic) is None


def _scope(topic: Topic) -> str:
    """Editing any of these starts the topic's gathering again."""
    return f"{topic.source} {topic.all_fields} {topic.since} {topic.query}"


class _Gathering:
    def __init__(self, workspace: Workspace, topic: Topic, today: date, job: Job) -> None:
        self._workspace, self._topic, self._today, self._job = workspace, topic, today, job
        self._store = workspace.notebook.coverage
        self._query = parse_query(topic.query)
        self._scope = _scope(topic)
        self._before = Span(EARLIEST, topic.since - DAY)
        # A revision's text could tell a backtest what came after the paper's date.
        self._first_versions = topic.kind is TopicKind.BACKTEST
        self._run = _runs.setdefault(job, _Run())

    def history(self) -> None:
        topic, before = self._topic, self._before
        known = self._store.history_row(topic.id, self._scope) is not None
        lately = Span(before.end - RELEVANT_HISTORY, before.end)
        size = POOL_FACTOR * topic.plan.initial_papers
        if topic.source is Source.LIBRARY:
            self._attach(self._in_library(self._query, before, limit=size))
            self._attach(self._in_library(in_titles(self._query), lately, limit=size))
        elif not known:
            self._job.report("Finding earlier papers")
            try:
                newest = self._catalogue().top(self._query, before, "newest", size, self._job)
                self._keep(newest.papers, before)
                if newest.remaining:
                    best = self._catalogue().top(self._query, lately, "relevant", size, self._job)
                    self._keep(best.papers, before)
            except SourceError as error:
                self._stand_in(before, error)
                return
        if not known:
            self._store.record_history(topic.id, self._scope)

    def matches(self, through: date) -> None:
        topic, today = self._topic, self._today
        try:
            if topic.source is Source.LIBRARY:
                self._from_library(through)
            else:
                self._from_catalogue(through)
        except SourceError as error:
            covered = min(self._coverage().span.end, through)
            start = max(covered - RECENT, self._run.stood_in_through.get(topic.id, EARLIEST))
            self._stand_in(Span(min(max(start, topic.since), through), through), error)
            return
        if through >= today or self._coverage().span.end >= today:
            self._store.record_fetch(topic.id, today, FetchOutcome.COMPLETE)
        try:
            gather_similar(self._workspace, topic, through, self._job, today=today)
        except SourceError as error:
            self._job.notice(f"The search for similar papers waits for the next run. {error}")
        if topic.online and through >= today:
            check_withdrawals(self._workspace, topic, today, self._job)

    def _from_library(self, through: date) -> None:
        self._attach(self._in_library(self._query, Span(self._topic.since, through)))
        if (row := self._store.history_row(self._topic.id, self._scope)) is None:
            self._store.record_history(self._topic.id, self._scope)
        else:
            self._attach(self._in_library(self._query, self._before, after_row=row))

    def _from_catalogue(self, through: date) -> None:
        topic = self._topic
        listing = Listing(
            self._catalogue(),
            self._query,
            self._coverage(),
            self._today,
            self._job,
            keep=lambda papers: self._keep(papers, Span(topic.since, date.max)),
            save=lambda coverage: self._store.save(topic.id, coverage),
        )
        if (topic.id, self._today) in self._run.revisited:
            listing.extend(through)
        else:
            listing.revisit(through)
            self._run.revisited.add((topic.id, self._today))

    def _stand_in(self, span: Span, failure: SourceError) -> None:
        """Let OpenAlex answer for arXiv, or raise the failure. The coverage stays as it was."""
        topic = self._topic
        found = self._ask_openalex(span) if topic.source is Source.ARXIV else []
        if not found:
            self._store.record_fetch(topic.id, self._today, FetchOutcome.FAILED, str(failure))
            raise failure
        self._store.record_fetch(topic.id, self._today, FetchOutcome.STAND_BY, STAND_BY_NOTICE)
        self._attach(found)
        self._run.arxiv_failure = str(failure)
        self._run.stood_in_through[topic.id] = span.end
        self._job.notice(STAND_BY_NOTICE)

    def _ask_openalex(self, span: Span) -> list[str]:
        try:
            openalex = self._workspace.sources.openalex()
            page = openalex.top(self._query, span, "relevant", STAND_BY_PAPERS, self._job)
        except SourceError:
            return []
        found = set(store_papers(self._workspace, page.papers, self._job))
        # OpenAlex matches more loosely; keep only what arXiv would have matched.
        return [key for key in self._in_library(self._query, span) if key in found]

    def _catalogue(self) -> Catalogue:
        if self._run.arxiv_failure and self._topic.source is Source.ARXIV:
            raise SourceError(self._run.arxiv_failure)
        topic = self._topic
        return self._workspace.sources.catalogue(topic.source, all_fields=topic.all_fields)

    def _coverage(self) -> Coverage:
        nothing = Span(self._topic.since, self._before.end)
        known = self._store.get(self._topic.id, self._scope)
        return known or Coverage(scope=self._scope, span=nothing, swept=self._today)

    def _in_library(self, query: Query, span: Span, **bounds: int) -> list[str]:
        queries = self._workspace.notebook.queries
        return queries.ids(query, span, first_versions=self._first_versions, **bounds)

    def _keep(self, papers: list[Paper], span: Span) -> None:
        # OpenAlex lists the journal copy of an older preprint under the journal's date.
        dated = [paper for paper in papers if paper.published in span]
        matching = sieved(dated, self._query, self._topic.source)
        ids = store_papers(self._workspace, matching, self._job)
        if self._first_versions:
            ids = [p.id for p in self._workspace.notebook.papers.many(ids) if p.text_version == 1]
        self._attach(ids)

    def _attach(self, paper_ids: list[str]) -> None:
        for start in range(0, len(paper_ids), IDS_PER_COMMIT):
            chunk = paper_ids[start : start + IDS_PER_COMMIT]
            if self._workspace.notebook.topics.attach(self._topic.id, chunk, self._today):
                self._job.committed()
