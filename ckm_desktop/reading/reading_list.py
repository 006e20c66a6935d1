"""Each topic's ranked list, and the few papers in it that count as unread."""

from collections.abc import Iterable
from datetime import date, timedelta

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.reading import Listed, Ranked, Shelf, Vote
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.notebook import Notebook
from ckm_desktop.reading.ranking import rank_papers
from ckm_desktop.reading.rules import hidden_by_rules
from ckm_desktop.workspace import Workspace

RANKED_PAPERS = 1000  # the latest; older ones follow by date
MOST_UNREAD = 20  # of the latest week
MOST_KEPT = 20  # of those left unread from earlier weeks
FRESH = timedelta(days=7)


def refresh(workspace: Workspace, topic: Topic, job: Job) -> None:
    """Rank the topic's latest papers again, after a fetch, a vote or a change of rules."""
    notebook = workspace.notebook
    topic = notebook.topics.get(topic.id)
    arrivals = notebook.reading.arrivals(topic.id, RANKED_PAPERS)
    ranked = rank_papers(workspace, topic, notebook.papers.many(arrivals), date.max, job)
    job.check()
    with notebook.transaction():
        notebook.topics.get(topic.id)  # it may have been deleted meanwhile
        votes = notebook.reading.votes(topic.id)
        dismissed = notebook.papers.many(
            key for key, vote in votes.items() if vote is Vote.DISMISSED and key in arrivals
        )
        candidates = [item for item in ranked if votes.get(item.paper.id) is not Vote.SEED]
        recommended, fresh = _best_of_week(topic, candidates, dismissed, arrivals)
        earlier = notebook.reading.recommended(topic.id) - fresh
        # Finished papers stay recommended, so that undo makes them unread again.
        finished = notebook.reading.read_among(earlier) | (earlier & votes.keys())
        left = earlier - finished
        kept = [item.paper.id for item in ranked if item.on_topic and item.paper.id in left]
        notebook.reading.store_list(topic.id, ranked, {*recommended, *finished, *kept[:MOST_KEPT]})
    job.committed()


def rank_as_listed(
    workspace: Workspace, topic: Topic, papers: Iterable[Paper], as_of: date, job: Job
) -> list[Ranked]:
    """The topic's list as of a day, with these papers in it.

    Whether a paper is on topic depends on the papers ranked with it. So a cycle ranks the same ones
    as `refresh`, and reads no paper that the list would call loosely related.
    """
    latest = workspace.notebook.reading.arrivals(topic.id, RANKED_PAPERS, as_of)
    pool = [*workspace.notebook.papers.many(latest), *papers]
    return rank_papers(workspace, topic, pool, as_of, job)


def shelf(
    workspace: Workspace, topic: Topic, which: Shelf, limit: int, job: Job, text: str = ""
) -> tuple[list[Listed], bool]:
    """The shelf's first papers, and whether more follow."""
    listed = workspace.notebook.reading.shelf(topic.id, which, limit, text)
    # Papers in the stored list have passed the rules already.
    unranked = [item.paper for item in listed if not item.reason]
    hidden = hidden_by_rules(workspace, topic.id, unranked, topic.include, topic.exclude, job)
    return [item for item in listed if item.paper.id not in hidden], len(listed) == limit


def unread_counts(workspace: Workspace) -> dict[int, int]:
    """Topics with nothing unread are left out."""
    return workspace.notebook.reading.unread_counts()


def what_is_left(notebook: Notebook, topic_id: int) -> str:
    """A sentence on the papers that the user has not read; empty if there are none."""
    if unread := notebook.reading.unread_counts().get(topic_id):
        return f"Its Unread list still has {counted(unread, 'paper')}."
    if others := notebook.reading.passed_over(topic_id):
        return f"The All list has {counted(others, 'more paper')} on the topic, not yet read."
    return ""


def _best_of_week(
    topic: Topic, ranked: list[Ranked], dismissed: list[Paper], arrivals: dict[str, date]
) -> tuple[set[str], set[str]]:
    """The best of the last week's arrivals, and all of them.

    Finished ones keep their places, so the list ends.
    """
    everything = [*(item.paper for item in ranked), *dismissed]
    days = [arrivals[paper.id] for paper in everything if paper.published >= topic.since]
    first, last = min(days, default=topic.created), max(days, default=topic.created)

    def fresh(paper: Paper) -> bool:
        """Papers from before the topic's start count as part of its first fetch."""
        return last - (arrivals[paper.id] if paper.published >= topic.since else first) < FRESH

    def backdated(paper: Paper) -> bool:
        """A new topic's first fetch brings months at once; its newest papers go first."""
        return arrivals[paper.id] == first and first - paper.published > 2 * FRESH

    papers = [item.paper for item in ranked if item.on_topic and fresh(item.paper)]
    papers.sort(key=lambda paper: (paper.published < topic.since, backdated(paper)))
    places = MOST_UNREAD - sum(map(fresh, dismissed))
    return {paper.id for paper in papers[: max(places, 0)]}, {paper.id for paper in papers}
