"""From the ids or words that a user types to papers that can be parents."""

from collections.abc import Sequence
from datetime import date

from ckm_desktop.domain.errors import CkmError, NotFoundError
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper, sample_id
from ckm_desktop.domain.search import HitKind
from ckm_desktop.domain.topic import Topic, TopicKind
from ckm_desktop.insight.pairs import latest
from ckm_desktop.reading.adding import complete_abstracts, fetch_papers
from ckm_desktop.reading.search import search
from ckm_desktop.workspace import Workspace


def find_papers(
    workspace: Workspace, references: Sequence[str], topic: Topic | None, job: Job
) -> list[Paper]:
    """From the library or else the source; all from the sample, or none."""
    store = workspace.notebook.papers
    known = [store.find(reference) for reference in references]
    samples = store.many(sample_id(paper.public_id) for paper in known if paper)
    all_sampled = len(samples) == len(references)
    if topic and topic.kind is TopicKind.SAMPLE and not all_sampled:
        raise NotFoundError("The sample topic holds only its own papers; choose among those.")
    only_sampled = any(paper and paper.sample for paper in known)
    if all_sampled and (topic.kind is TopicKind.SAMPLE if topic else only_sampled):
        return samples
    papers = fetch_papers(workspace, references, job)
    if lacking := [paper.id for paper in papers if not paper.abstract]:
        complete_abstracts(workspace, lacking, job)
    return store.many(paper.id for paper in papers)


def possible_parents(
    workspace: Workspace, topic: Topic, text: str, limit: int, job: Job
) -> list[Paper]:
    """The library's papers that match the text, or without one the topic's newest."""
    if not text.strip():
        found = latest(workspace, topic, workspace.today())[::-1]
    else:
        hits = search(workspace, text, job, limit=4 * limit, kinds=[HitKind.PAPER])
        found = [hit.paper for hit in hits if hit.paper]
    if topic.kind is TopicKind.SAMPLE:
        twins = dict.fromkeys(sample_id(paper.public_id) for paper in found)
        return workspace.notebook.papers.many(twins)[:limit]
    return [paper for paper in found if paper.abstract and not paper.sample][:limit]


def check_parents(first: Paper, second: Paper, topic: Topic | None, as_of: date | None) -> None:
    """`as_of` is a day in the past, if the insight is to be made as of one."""
    if first.public_id == second.public_id:
        raise CkmError(f"Both parents are {first.public_id}; choose two different papers.")
    for_sample = topic.kind is TopicKind.SAMPLE if topic else first.sample
    for paper in (first, second):
        if paper.sample != for_sample:
            raise CkmError(
                "The sample's papers combine only with each other, in the sample topic; "
                "choose other papers or another topic."
            )
        if not paper.abstract.strip():
            raise CkmError(f"{paper.public_id} has no abstract to build on; choose another paper.")
        if as_of and paper.published > as_of:
            raise CkmError(
                f"{paper.public_id} appeared on {paper.published}, after {as_of}; "
                "choose a later date or an earlier paper."
            )
