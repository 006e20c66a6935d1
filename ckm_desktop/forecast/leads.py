"""A topic's strongest links for the cycle to draft from: ranked, not calibrated, and so quick."""

from collections.abc import Sequence
from datetime import date

from ckm_desktop.core.dates import Span
from ckm_desktop.core.forecast import ConceptEdits, Lead, StatedFact
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.topic import Topic
from ckm_desktop.notebook.forecasts import StoredPapers
from ckm_desktop.workspace import Workspace

_PAPERS = 2_500
_CONCEPTS = 600
_YEAR = 365


def strongest_links(
    workspace: Workspace, topic: Topic, as_of: date, job: Job, limit: int
) -> list[Lead]:
    """Best first, no concept twice, from the topic's latest papers through that day."""
    notebook = workspace.notebook
    gathered = notebook.reading.gathered_ids(topic.id, Span(date.min, as_of))
    ids = notebook.forecasts.oldest_first(gathered)[-_PAPERS:]
    papers, stated = StoredPapers(notebook.database.path, ids, as_of), notebook.concepts.stated(ids)
    return workspace.compute.run(job, _rank_links, papers, notebook.concepts.edits(), stated, limit)


def _rank_links(
    stored: StoredPapers, edits: ConceptEdits, stated: Sequence[StatedFact], limit: int
) -> list[Lead]:
    from ckm_desktop.forecast.graph import about, read_papers
    from ckm_desktop.forecast.relations import suggested_by_roles
    from ckm_desktop.forecast.signals import PRIOR, Signals, best_pairs, varied
    from ckm_desktop.forecast.snapshot import take_snapshot

    papers = list(stored)
    graph, prose = read_papers(papers, edits, stated)
    snapshot = take_snapshot(graph, prose, graph.last_day, _YEAR, _CONCEPTS)
    if snapshot is None:
        return []
    concepts = [graph.vocabulary.concepts[number] for number in snapshot.concepts]
    by_id = {paper.id: paper for paper in papers}

    def paper_on(row: int) -> Paper:
        return by_id[about(graph, snapshot.concepts[row], by_id.__getitem__).paper_id]

    best = best_pairs(Signals(snapshot, len(papers)), PRIOR)
    leads = []
    for first, second, _ in varied(best, concepts, snapshot, limit, 1).tolist():
        one, relation, other = suggested_by_roles(snapshot, first, second)
        subject, target = concepts[one], concepts[other]
        reason = f"Forecast link: {subject.label} {relation.label} {target.label}."
        leads.append(Lead((paper_on(one), paper_on(other)), reason, (subject.name, target.name)))
    return leads
