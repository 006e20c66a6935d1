"""What the user says about a paper. Votes belong to a topic; read marks and notes do not."""

from collections.abc import Iterable

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.reading import Vote
from ckm_desktop.domain.topic import Topic, TopicKind
from ckm_desktop.workspace import Workspace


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
