"""Earlier papers that may already have done what a hypothesis proposes."""

from itertools import combinations

from ckm_desktop.domain.errors import SourceError
from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.span import EARLIEST, Span
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.validation.shortlist import (
    SHORTLIST_LENGTH,
    Listed,
    closest,
    library_candidates,
    listed,
)
from ckm_desktop.workspace import Workspace

_QUERY_WORDS = 5
_SOURCE_RESULTS = 50


def prior_art(
    workspace: Workspace, hypothesis: Hypothesis, job: Job, limit: int = SHORTLIST_LENGTH
) -> list[Listed]:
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
    return listed(workspace, [m for m in verdicts.matches([hypothesis.id]) if m.earlier][:limit])


def _ask_arxiv(
    workspace: Workspace, hypothesis: Hypothesis, span: Span, job: Job
) -> list[Paper] | None:
    """None if arXiv did not answer or may not be asked yet, so that it is asked next time."""
    topic = workspace.notebook.topics.get(hypothesis.topic_id)
    if not topic.online:
        return []
    if not Disclosure.to_sources(workspace.notebook).allows_hypothesis(hypothesis):
        return None
    from ckm_desktop.reading.adding import search_source
    from ckm_desktop.retrieval.matching import key_words

    pairs = combinations(key_words(hypothesis.card, _QUERY_WORDS), 2)
    query = " OR ".join(f'(all:"{one}" AND all:"{other}")' for one, other in pairs)
    try:
        return search_source(workspace, query, span, _SOURCE_RESULTS, job) if query else []
    except SourceError:
        job.notice("arXiv did not answer, so prior art was looked for in the library alone.")
        return None
