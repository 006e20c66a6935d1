"""Which papers a forecast reads, putting forecasts on record, and settling them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

from dateutil.relativedelta import relativedelta

from ckm_desktop.core.dates import DAY, Span
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.forecast import Concept, Forecast, ForecastOutcome, Issued
from ckm_desktop.core.job import Job
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.library.adding import search_source
from ckm_desktop.notebook.forecasts import StoredPapers
from ckm_desktop.text.query import outright, parse_query
from ckm_desktop.workspace import Workspace

_HISTORY_QUARTERS = 12
_PAPERS_A_QUARTER = 500


def paper_ids(workspace: Workspace, topic: Topic | None, span: Span) -> list[str]:
    """The library's papers; or those that match a topic outright and those that it has read.

    A topic also gathers strays, whose concepts would lead its forecasts.
    """
    notebook = workspace.notebook
    if topic is None or topic.kind is not TopicKind.TRACKED:
        return sorted(notebook.forecasts.paper_ids(topic.id if topic else None, span))
    matching = notebook.queries.ids(outright(parse_query(topic.query)), span)
    return sorted({*matching, *notebook.windows.read_ids(topic.id, span)})


def can_fetch_history(topic: Topic | None) -> bool:
    return bool(topic and topic.online)


def fetch_history(workspace: Workspace, topic: Topic | None, job: Job) -> int:
    """Add three years of earlier matches to the library, not to the reading list. Counts them."""
    if topic is None or not can_fetch_history(topic):
        raise CkmError("Only a topic that follows a source can fetch history; import older papers.")
    earlier = Span(date.min, topic.since)
    before = len(paper_ids(workspace, topic, earlier))
    for quarter in range(_HISTORY_QUARTERS):
        end, start = (topic.since - relativedelta(months=3 * n) for n in (quarter, quarter + 1))
        search_source(workspace, topic.query, Span(start, end - DAY), _PAPERS_A_QUARTER, job)
    return len(paper_ids(workspace, topic, earlier)) - before


def issue(
    workspace: Workspace,
    topic: Topic | None,
    forecasts: Iterable[Forecast],
    as_of: date,
    months: int,
) -> None:
    """A pair that is already on record keeps its first date and probability."""
    due, past = as_of + relativedelta(months=months), as_of < workspace.today()
    issued = [Issued(forecast=one, as_of=as_of, due=due, retrospective=past) for one in forecasts]
    workspace.notebook.forecasts.add(topic.id if topic else None, issued)


def settle(workspace: Workspace, topic: Topic | None, until: date, job: Job) -> None:
    notebook = workspace.notebook
    waiting = [
        issued
        for issued in notebook.forecasts.of(topic.id if topic else None)
        if issued.outcome is ForecastOutcome.OPEN and issued.as_of < until
    ]
    if not waiting:
        return
    span = Span(min(issued.as_of for issued in waiting) + DAY, until)
    if ids := paper_ids(workspace, topic, span):
        job.report("Settling forecasts")
        papers = StoredPapers(notebook.database.path, ids, until)
        notebook.forecasts.settle(workspace.compute.run(job, _settled, waiting, papers))


def score(record: Sequence[Issued]) -> str:
    """Live and retrospective forecasts are counted apart."""
    lines = []
    for name, retrospective in (("Live", False), ("Retrospective", True)):
        if group := [issued for issued in record if issued.retrospective is retrospective]:
            tally = ", ".join(
                f"{sum(i.outcome is o for i in group):,} {o}" for o in ForecastOutcome
            )
            line = f"{name}: {tally}."
            if expected := sum(issued.forecast.probability or 0 for issued in group):
                line += f" Expected by their due dates: {counted(round(expected), 'link')}."
            lines.append(line)
    return " ".join(lines) or "No forecast is on record yet."


def _settled(waiting: list[Issued], stored: StoredPapers) -> list[Issued]:
    from ckm_desktop.forecast.graph import quotes
    from ckm_desktop.forecast.scan import Scan, paper_sentences
    from ckm_desktop.forecast.vocabulary import Vocabulary

    papers = list(stored)
    scan = Scan(map(paper_sentences, papers))

    @cache
    def naming(concept: Concept) -> set[int]:
        # One at a time, as fits of different dates may give a form to different concepts.
        return set(scan.document_at(Vocabulary((concept,)).mentions(scan).start).tolist())

    settled, reached = [], max((paper.earliest for paper in papers), default=date.min)
    for issued in waiting:
        pair = issued.forecast.subject, issued.forecast.object
        both = (papers[row] for row in sorted(naming(pair[0]) & naming(pair[1])))
        in_time = (p for p in both if issued.as_of < p.earliest and p.published <= issued.due)
        if first := next(in_time, None):
            evidence = tuple(quotes(first, pair))
            settled.append(replace(issued, outcome=ForecastOutcome.LINKED, evidence=evidence))
        elif reached > issued.due:  # until then, the library may just be behind
            settled.append(replace(issued, outcome=ForecastOutcome.MISSED))
    return settled
