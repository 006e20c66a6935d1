"""Which papers a forecast reads, and fetching more of them."""

from datetime import date

from dateutil.relativedelta import relativedelta

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.query import outright, parse_query
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic, TopicKind
from ckm_desktop.reading.adding import search_source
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
