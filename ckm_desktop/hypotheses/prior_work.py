"""Earlier papers that may already have done what an idea proposes.

`nearest_work` is the search, for a card, an insight or any text. It stores nothing and sends
nothing. `prior_art` runs it for a stored hypothesis, adds arXiv's papers and keeps the result.
"""

from collections.abc import Sequence
from datetime import date
from itertools import combinations

from ckm_desktop.core.dates import EARLIEST, Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.hypothesis import Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.hypotheses.shortlist import (
    SHORTLIST_LENGTH,
    SPARE,
    MatchedPaper,
    ScoredPaper,
    library_candidates,
    not_withdrawn,
    score_papers,
    with_papers,
    without_versions,
)
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.workspace import Workspace

_QUERY_WORDS = 5
_SOURCE_RESULTS = 50


def nearest_work(
    workspace: Workspace,
    idea: str | Card,
    as_of: date,
    job: Job,
    *,
    sources: Sequence[Paper] = (),
    fetched: Sequence[Paper] = (),
    sample: bool = False,
    limit: int = SHORTLIST_LENGTH,
    spare: int = SPARE,
) -> list[ScoredPaper]:
    """The library's papers through that day that are closest to the idea, best first.

    No version of the idea's own `sources` is among them. `fetched` papers compete even if the
    library's word search misses them. `sample` searches the bundled sample instead.
    """
    card = Card(statement=idea) if isinstance(idea, str) else idea
    papers = [*library_candidates(workspace, card, Span(date.min, as_of), sample=sample), *fetched]
    [scored] = score_papers(workspace, [card], not_withdrawn(papers), job, limit + spare)
    return without_versions(scored, sources, limit)


def prior_art(
    workspace: Workspace, hypothesis: Hypothesis, job: Job, limit: int = SHORTLIST_LENGTH
) -> list[MatchedPaper]:
    """The closest earlier papers in the whole library and, once, on arXiv.

    They are stored with any verdicts, so that the user or a judge can confirm them.
    """
    notebook, verdicts = workspace.notebook, workspace.notebook.verdicts
    job.report(f"Looking for prior art of {hypothesis.label}")
    searched = verdicts.searched([hypothesis.id])
    fetched = [] if searched else search_arxiv(workspace, hypothesis, job)
    found = nearest_work(
        workspace,
        hypothesis.card,
        hypothesis.generated,
        job,
        sources=notebook.papers.many(hypothesis.card.sources),
        fetched=fetched or (),
        sample=notebook.topics.get(hypothesis.topic_id).kind is TopicKind.SAMPLE,
        limit=limit,
    )
    verdicts.shortlist([scored.match(hypothesis) for scored in found])
    if not searched and fetched is not None:
        verdicts.save_search(hypothesis.id, workspace.today())
    earlier = [match for match in verdicts.matches([hypothesis.id]) if match.earlier]
    return with_papers(workspace, earlier[:limit])


def search_arxiv(workspace: Workspace, hypothesis: Hypothesis, job: Job) -> list[Paper] | None:
    """Earlier papers that use two of the card's key words. The hypothesis may be unsaved.

    None if arXiv did not answer or may not be asked yet, so that it is asked next time.
    """
    if not workspace.notebook.topics.get(hypothesis.topic_id).online:
        return []
    if not Disclosure.to_sources(workspace.notebook).allows_hypothesis(hypothesis):
        return None
    from ckm_desktop.hypotheses.matcher import key_words
    from ckm_desktop.library.adding import search_source

    pairs = combinations(key_words(hypothesis.card, _QUERY_WORDS), 2)
    query = " OR ".join(f'(all:"{one}" AND all:"{other}")' for one, other in pairs)
    earlier = Span(EARLIEST, hypothesis.generated)
    try:
        return search_source(workspace, query, earlier, _SOURCE_RESULTS, job) if query else []
    except SourceError:
        job.notice("arXiv did not answer, so prior art was looked for in the library alone.")
        return None
