"""Search papers, claims and hypotheses, and find the papers that are most like one."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import zip_longest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import shorten
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.papers import PaperStore
from ckm_desktop.notebook.search import SearchStore
from ckm_desktop.text.phrases import key_phrases
from ckm_desktop.text.query import Hit, HitKind, search_terms
from ckm_desktop.text.sentences import sentences
from ckm_desktop.workspace import Workspace

_SHORTEST_PREFIX = 3

# Similar papers: a paper's phrases find candidates, and the best of those are embedded.
_PHRASES = 15
_CANDIDATES = 200
_EMBEDDED = 30


def search(
    workspace: Workspace,
    text: str,
    job: Job,
    *,
    by_meaning: bool = False,
    limit: int = 50,
    kinds: Iterable[HitKind] = HitKind,
    embed: bool = True,
) -> list[Hit]:
    """The best of each kind in turn. Without `embed`, meaning uses cached vectors and is quick."""
    notebook, kinds = workspace.notebook, list(kinds)
    if not (terms := search_terms(text)):
        return []
    if HitKind.PAPER in kinds and (paper := _named(notebook.papers, terms)):
        return [Hit(HitKind.PAPER, 0, paper.title, paper=paper)]
    if by_meaning:
        from ckm_desktop.library.semantic_search import closest

        found = closest(workspace, terms, kinds, limit, job, embed=embed)
    else:
        found = _with_words(notebook, terms, kinds, limit)
    return [hit for hits in zip_longest(*found) for hit in hits if hit][:limit]


def papers_with_words(papers: PaperStore, index: SearchStore, text: str) -> Iterator[Paper]:
    """Every paper that a search by words finds, best first, without holding them in memory."""
    if not (terms := search_terms(text)):
        return iter(())
    if paper := _named(papers, terms):
        return iter([paper])
    rows = index.paper_rows(terms)
    if not rows and _may_be_unfinished(terms):
        rows = index.paper_rows(terms, unfinished=True)
    return papers.in_rows(rows)


def similar_papers(workspace: Workspace, paper: Paper, job: Job, limit: int = 8) -> list[Paper]:
    """Nearest first. Works offline, and never mixes the sample with real papers."""
    from ckm_desktop.text.weighting import word_similarity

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


def excerpt(hit: Hit, text: str) -> str:
    """The sentence of a paper's abstract that has most of what was searched for."""
    if not hit.paper:
        return ""
    # Without their endings, so that "rewards" finds "reward".
    starts = [term.casefold()[: max(len(term) - 2, 4)] for term in search_terms(text)]
    best = max(
        sentences(readable(hit.paper.abstract)),
        key=lambda sentence: sum(start in sentence.casefold() for start in starts),
        default="",
    )
    return shorten(best, 300)


def _named(papers: PaperStore, terms: list[str]) -> Paper | None:
    return papers.find(terms[0]) if len(terms) == 1 else None


def _may_be_unfinished(terms: list[str]) -> bool:
    return len(terms[-1]) >= _SHORTEST_PREFIX


def _with_words(
    notebook: Notebook, terms: list[str], kinds: list[HitKind], limit: int
) -> list[list[Hit]]:
    found = [notebook.search.with_all(kind, terms, limit) for kind in kinds]
    if any(found) or not _may_be_unfinished(terms):
        return found
    return [notebook.search.with_all(kind, terms, limit, unfinished=True) for kind in kinds]
