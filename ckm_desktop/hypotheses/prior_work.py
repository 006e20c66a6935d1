"""Earlier papers that may already have done what an idea proposes.

`nearest_work` is the search, for a card, an insight or any text. It stores nothing and sends
nothing. `prior_art` runs it for a stored hypothesis, adds the source's papers and keeps the result.
"""

import re
from collections.abc import Sequence
from datetime import date
from itertools import chain, combinations

from ckm_desktop.core.dates import EARLIEST, Span
from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.hypothesis import Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.source import ONLINE_SOURCES, Source
from ckm_desktop.core.topic import Topic, TopicKind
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
from ckm_desktop.library.adding import search_source, sources_of, store_papers
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.text.query import Term, joined
from ckm_desktop.workspace import Workspace

_QUERY_WORDS = 5
_SOURCE_RESULTS = 50
_PER_DRAFT = 3
_DRAFTS_PER_QUERY = 6  # a source answers only one query every few seconds


def nearest_work(
    workspace: Workspace,
    idea: str | Card,
    as_of: date,
    job: Job,
    *,
    sources: Sequence[Paper] = (),
    fetched: Sequence[Paper] = (),
    sample: bool | None = False,
    within: int | None = None,
    limit: int = SHORTLIST_LENGTH,
    spare: int = SPARE,
) -> list[ScoredPaper]:
    """The library's papers through that day that are closest to the idea, best first.

    No version of the idea's own `sources` is among them. `fetched` papers compete even if the
    library's word search misses them. `sample` searches the bundled sample instead, or as well if
    it is None. `within` keeps to one topic's papers.
    """
    card = Card(statement=idea) if isinstance(idea, str) else idea
    span = Span(date.min, as_of)
    papers = [*library_candidates(workspace, card, span, sample=sample, within=within), *fetched]
    [scored] = score_papers(workspace, [card], not_withdrawn(papers), job, limit + spare)
    return without_versions(scored, sources, limit)


def prior_work_of_drafts(
    workspace: Workspace,
    topic: Topic,
    drafts: Sequence[tuple[Card, Sequence[str]]],
    as_of: date,
    job: Job,
) -> list[list[Paper]]:
    """For each unsaved card, with its search phrases, the few closest papers through that day.

    The topic's source is searched as well as the library, which keeps only the closest.
    """
    notebook = workspace.notebook
    fetched = _search_phrases(workspace, topic, drafts, as_of, job) if topic.online else []
    found = []
    for number, (card, _) in enumerate(drafts):
        job.report("Looking for prior art", number, len(drafts))
        nearest = nearest_work(
            workspace,
            card,
            as_of,
            job,
            sources=notebook.papers.many(card.sources),
            fetched=fetched,
            sample=topic.kind is TopicKind.SAMPLE,
            limit=_PER_DRAFT,
            spare=2 * _PER_DRAFT,
        )
        found.append([scored.paper for scored in nearest])
    new = [p for p in dict.fromkeys(chain.from_iterable(found)) if not notebook.papers.many([p.id])]
    stored = dict(zip(new, store_papers(workspace, new, job), strict=True))
    return [notebook.papers.many(stored.get(p, p.id) for p in papers) for papers in found]


def prior_art(
    workspace: Workspace, hypothesis: Hypothesis, job: Job, limit: int = SHORTLIST_LENGTH
) -> list[MatchedPaper]:
    """The closest earlier papers in the whole library and, once, at the topic's source.

    They are stored with any verdicts, so that the user or a judge can confirm them.
    """
    notebook, verdicts = workspace.notebook, workspace.notebook.verdicts
    job.report(f"Looking for prior art of {hypothesis.label}")
    searched = verdicts.searched([hypothesis.id])
    fetched = [] if searched else _search_own_source(workspace, hypothesis, job)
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


def _search_own_source(
    workspace: Workspace, hypothesis: Hypothesis, job: Job
) -> list[Paper] | None:
    """Earlier papers at the topic's source.

    None if the source did not answer or may not be asked yet, so that it is asked next time.
    """
    topic = workspace.notebook.topics.get(hypothesis.topic_id)
    if not topic.online:
        return []
    if not Disclosure.to_sources(workspace.notebook).allows_hypothesis(hypothesis):
        return None
    found = search_sources(workspace, hypothesis.card, hypothesis.generated, topic, job)
    return found.get(topic.source)


def search_sources(
    workspace: Workspace, card: Card, as_of: date, topic: Topic | None, job: Job
) -> dict[Source, list[Paper]]:
    """Papers that use two of the card's key words, from each source that answered.

    The words leave the machine, so the caller must have the right to send them.
    """
    from ckm_desktop.hypotheses.matcher import key_words

    words = [f'all:"{word}"' for word in key_words(card, _QUERY_WORDS)]
    if not words:
        return {}
    query = " OR ".join(f"({one} AND {other})" for one, other in combinations(words, 2)) or words[0]
    earlier, found = Span(EARLIEST, as_of), {}
    for source, all_fields in sources_of(workspace, topic).items():
        try:
            found[source] = search_source(
                workspace,
                query,
                earlier,
                _SOURCE_RESULTS,
                job,
                source=source,
                all_fields=all_fields,
            )
        except SourceError:
            job.notice(_unanswered(source))
    return found


def _search_phrases(
    workspace: Workspace,
    topic: Topic,
    drafts: Sequence[tuple[Card, Sequence[str]]],
    as_of: date,
    job: Job,
) -> list[Paper]:
    """The source's earlier papers that use all of some draft's phrases."""
    disclosure = Disclosure.to_sources(workspace.notebook)
    queries = []
    for card, phrases in drafts:
        plain = [" ".join(re.findall(r"[^\W_]+", phrase[:60])[:4]) for phrase in phrases[:2]]
        public = all(map(disclosure.allows_paper, workspace.notebook.papers.many(card.sources)))
        if any(plain) and public and disclosure.allows_text(" ".join(plain)):
            queries.append(joined("AND", (Term("all", phrase) for phrase in plain if phrase)))
    catalogue = workspace.sources.catalogue(topic.source, all_fields=topic.all_fields)
    earlier = Span(EARLIEST, as_of)
    found: list[Paper] = []
    try:
        for start in range(0, len(queries), _DRAFTS_PER_QUERY):
            query = joined("OR", queries[start : start + _DRAFTS_PER_QUERY])
            found += catalogue.top(query, earlier, "relevant", 2 * _SOURCE_RESULTS, job).papers
    except SourceError:
        job.notice(_unanswered(topic.source))
    return [paper for paper in found if paper.published <= as_of]


def _unanswered(source: Source) -> str:
    return f"{ONLINE_SOURCES[source].name} did not answer, so prior art was not looked for there."
