"""The library's papers that come nearest to an insight, and so may already have had it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import Span
from ckm_desktop.insight.pairs import Parents
from ckm_desktop.retrieval.embedders import OnnxEmbedder
from ckm_desktop.retrieval.matching import key_words, matcher_embedder, overlaps
from ckm_desktop.workspace import Workspace

SHOWN = 3
_READ_CLOSELY = 12
_SEARCH_WORDS, _SEARCH_RESULTS = 16, 200


@dataclass(frozen=True, slots=True)
class Precedent:
    paper: Paper
    quote: str  # its sentence that shares most with the insight


def nearest_work(
    workspace: Workspace, card: Card, parents: Parents, as_of: date, job: Job
) -> list[Precedent]:
    """Nearest first, through that day, without any version of either parent."""
    job.report("Looking for prior work")
    found = workspace.notebook.verdicts.papers_using(
        key_words(card, _SEARCH_WORDS),
        Span(date.min, as_of),
        _SEARCH_RESULTS,
        sample=parents[0].sample,
    )
    embedder = matcher_embedder(workspace.settings.embedder)
    return workspace.compute.run(job, _nearest, card, parents, found, embedder)


def _nearest(
    card: Card, parents: Parents, found: Sequence[Paper], embedder: OnnxEmbedder | None
) -> list[Precedent]:
    from ckm_desktop.insight.pairing import SAME_WORK, word_likeness

    to_parents = word_likeness([*parents, *found])[:2, 2:].max(axis=0)
    others = {
        paper.id: paper
        for paper, likeness in zip(found, to_parents, strict=True)
        if likeness <= SAME_WORK and not paper.withdrawn
    }
    [closest] = overlaps([card], list(others.values()), embedder, _READ_CLOSELY)
    return [Precedent(others[one.paper_id], one.quote) for one in closest[:SHOWN]]
