"""More like this: the library's papers that are nearest to one paper."""

from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.search import HitKind
from ckm_desktop.domain.span import Span
from ckm_desktop.workspace import Workspace

_PHRASES = 15
_CANDIDATES = 200
_EMBEDDED = 30


def similar_papers(workspace: Workspace, paper: Paper, job: Job, limit: int = 8) -> list[Paper]:
    """Nearest first. Works offline, and never mixes the sample with real papers."""
    from ckm_desktop.retrieval.phrases import key_phrases
    from ckm_desktop.retrieval.words import word_similarity

    notebook = workspace.notebook
    if paper.sample:
        found = notebook.papers.published_in(Span(date.min, date.max), sample=True)
    else:
        phrases = list(key_phrases([(paper, 1)], _PHRASES)) or [paper.title]
        hits = notebook.search.with_any(HitKind.PAPER, phrases, _CANDIDATES)
        found = [hit.paper for hit in hits if hit.paper and not hit.paper.sample]
    found = [other for other in found if other.id != paper.id]
    texts = [other.text for other in found]
    scores = workspace.compute.run(job, word_similarity, [paper.text], texts, pairs=True)[0]
    best = (-scores).argsort(kind="stable")[: max(_EMBEDDED, limit)]
    found, scores = [found[place] for place in best], scores[best]
    if (vectors := workspace.vectors.of_papers([paper, *found], job)) is not None:
        scores = scores + vectors[1:] @ vectors[0]
    return [found[place] for place in (-scores).argsort(kind="stable")[:limit]]
