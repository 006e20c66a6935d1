"""Attach to a topic every paper that matches it, in few requests, and learn of withdrawals."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from ckm_desktop.core.dates import DAY, EARLIEST, Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.source import Source
from ckm_desktop.core.strings import shorten
from ckm_desktop.core.topic import Coverage, FetchOutcome, Topic, TopicKind
from ckm_desktop.library.adding import store_papers
from ckm_desktop.library.expansion import fetch_similar
from ckm_desktop.library.sieve import sieved
from ckm_desktop.sources.catalogue import Catalogue
from ckm_desktop.text.query import Query, in_titles, parse_query
from ckm_desktop.workspace import Workspace

RECENT = timedelta(days=7)  # listed again on each run
# A count cannot see one paper arrive while a revised one stops matching; the sweep can.
SWEEP = timedelta(days=120)
SWEEP_EVERY = timedelta(days=7)
RELIST_AT_MOST = 400  # papers; a longer stretch whose count is off is halved first

CHECK_EVERY = timedelta(days=30)  # whether a cited paper has been withdrawn
# A request is worth making for a full batch, or once any paper has waited a week more.
GRACE = timedelta(days=7)
BATCH = 200

POOL_FACTOR = 3  # newest papers, and as many relevant ones, for each that initialisation reads
RELEVANT_HISTORY = timedelta(days=730)
IDS_PER_COMMIT = 2000
STAND_BY_PAPERS = 100
STAND_BY_NOTICE = "arXiv gave no answer, so OpenAlex stood in; the next run fetches what it lacked."


def fetch_earlier(workspace: Workspace, topic: Topic, job: Job) -> None:
    """The newest matches before the topic's start, however old, and the most relevant of late."""
    if topic.kind is not TopicKind.SAMPLE:
        _Fetch(workspace, topic, workspace.today(), job).history()


def fetch_matches(
    workspace: Workspace, topic: Topic, through: date, job: Job, *, today: date
) -> None:
    """Every match from the topic's start to `through`; later ones too if they came on its page."""
    if topic.kind is not TopicKind.SAMPLE and through >= topic.since:
        _Fetch(workspace, topic, today, job).matches(through)


def history_row(workspace: Workspace, topic: Topic) -> int | None:
    """The library's last row when the topic's present search was first made; None until then."""
    return workspace.notebook.coverage.history_row(topic.id, _scope(topic))


def search_is_new(workspace: Workspace, topic: Topic) -> bool:
    """Whether the topic is new, or its search has been edited since it last ran."""
    return topic.kind is not TopicKind.SAMPLE and history_row(workspace, topic) is None


def check_withdrawals(workspace: Workspace, topic: Topic, today: date, job: Job) -> None:
    """At most one request. A failure only postpones the check."""
    notebook = workspace.notebook
    due = notebook.coverage.cited_unchecked(topic.id, today - CHECK_EVERY, BATCH)
    overdue = notebook.coverage.cited_unchecked(topic.id, today - CHECK_EVERY - GRACE, 1)
    if len(due) < BATCH and not overdue:
        return
    job.report("Checking cited papers for withdrawals")
    with suppress(SourceError):
        latest = workspace.sources.arxiv.by_ids([paper.public_id for paper in due], job)
        gone = {paper.arxiv_id for paper in latest if paper.withdrawn}
        withdrawn = [replace(paper, withdrawn=True) for paper in due if paper.arxiv_id in gone]
        with notebook.transaction():
            notebook.papers.add(withdrawn)
            notebook.coverage.record_checked((paper.id for paper in due), today)
        for paper in withdrawn:
            job.notice(f"“{shorten(paper.title, 80)}” ({paper.public_id}) has been withdrawn.")


def _scope(topic: Topic) -> str:
    """Editing any of these makes the topic fetch from its start again."""
    return f"{topic.source} {topic.all_fields} {topic.since} {topic.query}"


@dataclass(slots=True)
class _Run:
    """What one job has learnt, so that a cycle's later windows do not ask again."""

    revisited: set[tuple[int, date]] = field(default_factory=set)  # topic id and today
    arxiv_failure: str = ""  # set once OpenAlex has stood in
    stood_in_through: dict[int, date] = field(default_factory=dict)


class _Fetch:
    def __init__(self, workspace: Workspace, topic: Topic, today: date, job: Job) -> None:
        self._workspace, self._topic, self._today, self._job = workspace, topic, today, job
        self._store = workspace.notebook.coverage
        self._query = parse_query(topic.query)
        self._scope = _scope(topic)
        self._before = Span(EARLIEST, topic.since - DAY)
        # A revision's text could tell a backtest what came after the paper's date.
        self._first_versions = topic.kind is TopicKind.BACKTEST
        self._run = job.state(_Run)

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
            fetch_similar(self._workspace, topic, through, self._job, today=today)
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
        listing = _DailyListing(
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


@dataclass(slots=True)
class _DailyListing:
    """Lists a source's matches day by day, and finds those that were announced late.

    A source dates a paper by its submission but shows it only once announced, which can be months
    later. So each run lists the last days again, each week the last months, and for all earlier
    days it compares the source's count of matches with its own. Papers are kept before the
    coverage that counts them is saved, so a stop loses nothing.
    """

    catalogue: Catalogue
    query: Query
    coverage: Coverage
    today: date
    job: Job
    keep: Callable[[list[Paper]], object]
    save: Callable[[Coverage], object]

    def extend(self, through: date) -> None:
        if self.coverage.span.end < through:
            self._list_from(self.coverage.span.end + DAY, through)

    def revisit(self, through: date) -> None:
        """Extend the coverage, and find what has been announced late within it."""
        covered = self.coverage.span
        # A stopped sweep leaves the coverage ending where it stopped, so the next run finishes it.
        if sweeping := abs(self.today - self.coverage.swept) >= SWEEP_EVERY:
            self.coverage = replace(self.coverage, swept=self.today)
        start = max(covered.start, min(covered.end, through) - (SWEEP if sweeping else RECENT))
        self._list_from(start, through)
        if start > covered.start:
            settled = Span(covered.start, start - DAY)
            self._reconcile(settled, self._count(settled))

    def _list_from(self, start: date, through: date) -> None:
        """List to `through`, and on towards today as far as the last page reaches."""
        span = Span(start, max(through, self.today))
        stage = f"Fetching papers from {self.catalogue.name}"
        counts = Counter({day: n for day, n in self.coverage.counts.items() if day < start})
        listed, last_day = 0, start
        self.job.report(stage)
        for page in self.catalogue.scan(self.query, span, self.job):
            self.keep(page.papers)
            counts.update(page.days)
            last_day = max([last_day, *page.days])
            complete = last_day - DAY if page.remaining else span.end
            self._record(Span(self.coverage.span.start, complete), counts)
            if complete >= through:
                return
            listed += len(page.days)
            self.job.report(stage, listed, listed + page.remaining)

    def _reconcile(self, span: Span, total: int) -> None:
        """Find and list again the days on which the source's `total` departs from our counts."""
        if total == self.coverage.count(span):
            return
        if total <= RELIST_AT_MOST or span.days == 1:
            counts = Counter({day: n for day, n in self.coverage.counts.items() if day not in span})
            for page in self.catalogue.scan(self.query, span, self.job):
                self.keep(page.papers)
                counts.update(page.days)
            self._record(self.coverage.span, counts)
            return
        later = Span(span.start + span.days // 2 * DAY, span.end)
        later_total = self._count(later)
        self._reconcile(later, later_total)
        self._reconcile(Span(span.start, later.start - DAY), total - later_total)

    def _count(self, span: Span) -> int:
        return self.catalogue.top(self.query, span, "newest", 1, self.job).total

    def _record(self, span: Span, counts: Counter[date]) -> None:
        whole_days = {day: number for day, number in counts.items() if day in span}
        self.coverage = replace(self.coverage, span=span, counts=whole_days)
        self.save(self.coverage)
