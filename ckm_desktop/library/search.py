"""Search the notebook, filter the library by words, and find the papers most like one."""

from collections.abc import Iterable, Iterator
from datetime import date
from itertools import zip_longest

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import Hit, HitKind, Quote, Scope, SearchResults
from ckm_desktop.notebook.papers import PaperStore
from ckm_desktop.notebook.search import SearchStore
from ckm_desktop.text.phrases import key_phrases
from ckm_desktop.text.query import SHORTEST_PREFIX, search_terms
from ckm_desktop.text.sentences import sentences
from ckm_desktop.workspace import Workspace

# Similar papers: a paper's phrases find candidates, and the best of those are embedded.
_PHRASES = 15
_CANDIDATES = 200
_EMBEDDED = 30


def search(
    workspace: Workspace,
    text: str,
    job: Job,
    *,
    scope: Scope = Scope(),  # noqa: B008 (frozen)
    kinds: Iterable[HitKind] = HitKind,
    limit: int = 50,
    quotes: int = 2,
    context: str = "",
    discarded: bool = False,
    quick: bool = False,
    embed: bool = False,
) -> SearchResults:
    """The best of each kind in turn, by words and meaning together.

    `context` is what was asked before, and counts half. `quick` goes by words alone. What shares no
    word is found only by its vector, so a small library is embedded if nothing is found, or at once
    with `embed`.
    """
    from ckm_desktop.library.retrieval import Retrieval
    from ckm_desktop.library.semantic_search import embed_if_few

    notebook, kinds = workspace.notebook, list(kinds)
    if not (terms := search_terms(text)):
        return SearchResults()
    paper = _named(notebook.papers, terms) if HitKind.PAPER in kinds else None
    if paper and notebook.search.includes(scope, paper.id):
        opening = tuple(map(Quote, sentences(paper.abstract)[:quotes]))
        return SearchResults(
            (Hit(HitKind.PAPER, 0, paper.title, paper=paper, quotes=opening),), 1, True
        )
    retrieval = Retrieval(workspace, text, context, scope, discarded, job)
    by_meaning = not quick and retrieval.use_meaning()
    if embed and by_meaning:
        embed_if_few(workspace, kinds, job)
    elif embed:
        job.notice("There is no embedding model, so these match by words.")
    papers, found = retrieval.papers(limit, quotes) if HitKind.PAPER in kinds else ([], None)
    if by_meaning and found is False and embed_if_few(workspace, kinds, job):
        papers, found = retrieval.papers(limit, quotes)
    others = [retrieval.texts(kind, limit) for kind in kinds if kind is not HitKind.PAPER]
    hits = [hit for hits in zip_longest(papers, *others) for hit in hits if hit]
    return SearchResults(tuple(hits[:limit]), retrieval.searched, found, retrieval.stems(hits))


def papers_with_words(
    papers: PaperStore, index: SearchStore, text: str, limit: int | None = None
) -> Iterator[Paper]:
    """A filter: every paper that has all the words, best first, without holding them in memory."""
    if not (terms := search_terms(text)):
        return iter(())
    if paper := _named(papers, terms):
        return iter([paper])
    rows = index.paper_rows(terms, limit)
    if not rows and len(terms[-1]) >= SHORTEST_PREFIX:
        rows = index.paper_rows(terms, limit, unfinished=True)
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


def _named(papers: PaperStore, terms: list[str]) -> Paper | None:
    return papers.find(terms[0]) if len(terms) == 1 else None
