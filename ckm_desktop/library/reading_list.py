"""Each topic's ranked list, its unread papers, and the user's votes, read marks and notes."""

from collections.abc import Iterable
from datetime import date, timedelta

from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Listed, Paper, Ranked, Shelf, Vote
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.library.ranking import rank_papers
from ckm_desktop.library.rules import hidden_by_rules
from ckm_desktop.notebook import Notebook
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


def add_seeds(workspace: Workspace, topic: Topic, paper_ids: Iterable[str]) -> Edit:
    return _vote(workspace, topic, paper_ids, Vote.SEED, "Add Seed Papers")


def save(workspace: Workspace, topic: Topic, paper_id: str) -> Edit:
    return _vote(workspace, topic, [paper_id], Vote.SAVED, "Save Paper")


def dismiss(workspace: Workspace, topic: Topic, paper_id: str) -> Edit:
    return _vote(workspace, topic, [paper_id], Vote.DISMISSED, "Dismiss Paper")


def clear_vote(workspace: Workspace, topic: Topic, paper_id: str) -> Edit:
    return _vote(workspace, topic, [paper_id], None, "Clear Vote")


def mark_read(workspace: Workspace, paper_ids: Iterable[str], *, read: bool = True) -> Edit:
    reading = workspace.notebook.reading
    wanted = set(paper_ids)
    with workspace.notebook.transaction():
        already = reading.read_among(wanted)
        changed = wanted - already if read else already
        reading.set_read(changed, read)
    return Edit("Mark Read" if read else "Mark Unread", lambda: reading.set_read(changed, not read))


def write_note(workspace: Workspace, paper_id: str, note: str) -> Edit:
    reading = workspace.notebook.reading
    before = reading.note(paper_id)
    reading.set_note(paper_id, note.strip())
    return Edit("Edit Note", lambda: reading.set_note(paper_id, before))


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


def _vote(
    workspace: Workspace, topic: Topic, paper_ids: Iterable[str], vote: Vote | None, label: str
) -> Edit:
    notebook = workspace.notebook
    papers = notebook.papers.many(paper_ids)
    if any(paper.sample != (topic.kind is TopicKind.SAMPLE) for paper in papers):
        raise CkmError("The sample's papers and real papers do not mix; choose another topic.")
    with notebook.transaction():
        votes = notebook.reading.votes(topic.id)
        before = {paper.id: votes.get(paper.id) for paper in papers}
        notebook.reading.set_votes(topic.id, dict.fromkeys(before, vote))
    return Edit(label, lambda: notebook.reading.set_votes(topic.id, before))
