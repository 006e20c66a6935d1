"""Search papers, claims and hypotheses by their words or by their meaning."""

from collections.abc import Iterable
from itertools import zip_longest

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.search import Hit, HitKind, search_terms
from ckm_desktop.domain.text import sentences, shorten
from ckm_desktop.notebook import Notebook
from ckm_desktop.workspace import Workspace

_SHORTEST_PREFIX = 3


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
    if HitKind.PAPER in kinds and len(terms) == 1 and (paper := notebook.papers.find(terms[0])):
        return [Hit(HitKind.PAPER, 0, paper.title, paper=paper)]
    if by_meaning:
        from ckm_desktop.reading.meaning import closest

        found = closest(workspace, terms, kinds, limit, job, embed=embed)
    else:
        found = _with_words(notebook, terms, kinds, limit)
    return [hit for hits in zip_longest(*found) for hit in hits if hit][:limit]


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


def _with_words(
    notebook: Notebook, terms: list[str], kinds: list[HitKind], limit: int
) -> list[list[Hit]]:
    found = [notebook.search.with_all(kind, terms, limit) for kind in kinds]
    if any(found) or len(terms[-1]) < _SHORTEST_PREFIX:
        return found
    return [notebook.search.with_all(kind, terms, limit, unfinished=True) for kind in kinds]
