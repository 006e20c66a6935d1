"""Earlier papers that may already have done what a hypothesis or an insight proposes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations

from ckm_desktop.core.dates import EARLIEST, Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.hypothesis import Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.hypotheses.matcher import key_words, matcher_embedder, overlaps
from ckm_desktop.hypotheses.pairs import Parents
from ckm_desktop.hypotheses.shortlist import (
    SHORTLIST_LENGTH,
    MatchedPaper,
    closest,
    library_candidates,
    with_papers,
)
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.text.embedders import OnnxEmbedder
from ckm_desktop.workspace import Workspace

_QUERY_WORDS = 5
_SOURCE_RESULTS = 50


def prior_art(
    workspace: Workspace, hypothesis: Hypothesis, job: Job, limit: int = SHORTLIST_LENGTH
) -> list[MatchedPaper]:
    """The closest earlier papers in the whole library and, once, on arXiv.

    They are stored with any verdicts, so that the user or a judge can confirm them.
    """
    verdicts = workspace.notebook.verdicts
    job.report(f"Looking for prior art of {hypothesis.label}")
    earlier = Span(EARLIEST, hypothesis.generated)
    searched = verdicts.searched([hypothesis.id])
    fetched = [] if searched else _ask_arxiv(workspace, hypothesis, earlier, job)
    papers = [*library_candidates(workspace, hypothesis, earlier), *(fetched or [])]
    verdicts.shortlist(closest(workspace, [hypothesis], papers, job, limit))
    if not searched and fetched is not None:
        verdicts.save_search(hypothesis.id, workspace.today())
    return with_papers(
        workspace, [m for m in verdicts.matches([hypothesis.id]) if m.earlier][:limit]
    )


def _ask_arxiv(
    workspace: Workspace, hypothesis: Hypothesis, span: Span, job: Job
) -> list[Paper] | None:
    """None if arXiv did not answer or may not be asked yet, so that it is asked next time."""
    topic = workspace.notebook.topics.get(hypothesis.topic_id)
    if not topic.online:
        return []
    if not Disclosure.to_sources(workspace.notebook).allows_hypothesis(hypothesis):
        return None
    from ckm_desktop.hypotheses.matcher import key_words
    from ckm_desktop.library.adding import search_source

    pairs = combinations(key_words(hypothesis.card, _QUERY_WORDS), 2)
    query = " OR ".join(f'(all:"{one}" AND all:"{other}")' for one, other in pairs)
    try:
        return search_source(workspace, query, span, _SOURCE_RESULTS, job) if query else []
    except SourceError:
        job.notice("arXiv did not answer, so prior art was looked for in the library alone.")
        return None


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
    from ckm_desktop.hypotheses.pairs import SAME_WORK, paper_similarity

    to_parents = paper_similarity([*parents, *found])[:2, 2:].max(axis=0)
    others = {
        paper.id: paper
        for paper, likeness in zip(found, to_parents, strict=True)
        if likeness <= SAME_WORK and not paper.withdrawn
    }
    [closest] = overlaps([card], list(others.values()), embedder, _READ_CLOSELY)
    return [Precedent(others[one.paper_id], one.quote) for one in closest[:SHOWN]]
