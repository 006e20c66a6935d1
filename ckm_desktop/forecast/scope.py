"""Which papers a forecast reads, and fetching more of them."""

from datetime import date

from dateutil.relativedelta import relativedelta

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.query import parse_query
from ckm_desktop.domain.span import DAY, Span
from ckm_desktop.domain.topic import Topic, TopicKind
from ckm_desktop.reading.adding import search_source
from ckm_desktop.workspace import Workspace

_HISTORY_QUARTERS = 12
_PAPERS_A_QUARTER = 500


def paper_ids(workspace: Workspace, topic: Topic | None, span: Span) -> list[str]:
    """The library's papers; or those that a topic gathered and those that match its query."""
    notebook = workspace.notebook
    ids = notebook.forecasts.paper_ids(topic.id if topic else None, span)
    if topic and topic.kind is TopicKind.TRACKED:
        ids += notebook.queries.ids(parse_query(topic.query), span)
    return sorted(set(ids))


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
