"""The one ranker, for the reading list, `ckm rank` and each window's selection."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING

from ckm_desktop.core.dates import Span
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper, Ranked, Vote
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.library.rules import hidden_by_rules
from ckm_desktop.library.topic_query import readings
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.query import parse_query, wanted_terms
from ckm_desktop.workspace import Workspace

# The two stages need NumPy, which the window does not load at its start.
if TYPE_CHECKING:
    from ckm_desktop.library.interest import Interest
    from ckm_desktop.text.embedders import Matrix

_MOST_VOTES = 100  # of each kind, the latest


def rank_library(workspace: Workspace, topic: Topic, span: Span, job: Job) -> list[Ranked]:
    """The library's papers of a span, gathered by the topic or not."""
    papers = workspace.notebook.papers.published_in(span, sample=topic.kind is TopicKind.SAMPLE)
    return rank_papers(workspace, topic, papers, span.end, job)


def rank_papers(
    workspace: Workspace, topic: Topic, papers: Iterable[Paper], as_of: date, job: Job
) -> list[Ranked]:
    """Best first, without later, withdrawn or dismissed papers, or those that the rules hide."""
    from ckm_desktop.library.interest import shortlist
    from ckm_desktop.library.relevance import explained_ranking

    votes = workspace.notebook.reading.votes(topic.id)
    pool = [
        paper
        for _, paper in sorted({paper.id: paper for paper in papers}.items())
        if paper.published <= as_of
        and not paper.withdrawn
        and votes.get(paper.id) is not Vote.DISMISSED
    ]
    hidden = hidden_by_rules(workspace, topic.id, pool, topic.include, topic.exclude, job)
    if not (pool := [paper for paper in pool if paper.id not in hidden]):
        return []
    interest = interest_of(workspace.notebook, topic, as_of)
    short = workspace.compute.run(job, shortlist, interest, pool)
    vectors = _vectors(workspace, topic, interest, [pool[place] for place in short.best], job)
    verdicts = workspace.compute.run(job, explained_ranking, interest, pool, short, vectors, votes)
    curated = topic.kind is TopicKind.SAMPLE
    return [
        Ranked(pool[place], score, reason, on_topic or curated)
        for place, score, reason, on_topic in verdicts
    ]


def interest_of(notebook: Notebook, topic: Topic, as_of: date) -> Interest:
    from ckm_desktop.library.interest import Interest

    query = parse_query(topic.query)
    read = readings(topic.name)
    own = [reading.subject for reading in read if reading.query == query]
    parts = [subject for subject in own or [r.subject for r in read[:1]] if subject]
    if not parts or not own:
        # Under a query of the user's own, the name may be a mere label such as "Thesis".
        parts += dict.fromkeys(term.text for term in wanted_terms(query))
    votes = notebook.reading.votes(topic.id)
    voted = [paper for paper in notebook.papers.many(votes) if paper.published <= as_of]
    liked = [paper for paper in voted if votes[paper.id] is not Vote.DISMISSED]
    disliked = [paper for paper in voted if votes[paper.id] is Vote.DISMISSED]
    return Interest(
        ", ".join(parts), query, tuple(liked[-_MOST_VOTES:]), tuple(disliked[-_MOST_VOTES:])
    )


def _vectors(
    workspace: Workspace, topic: Topic, interest: Interest, best: list[Paper], job: Job
) -> Matrix | None:
    import numpy as np

    vectors = workspace.vectors
    if topic.kind is not TopicKind.SAMPLE:
        vectors.ensure(job)
    papers = vectors.of_papers([*best, *interest.liked, *interest.disliked], job)
    description = vectors.of_texts([interest.description], job)
    return None if papers is None or description is None else np.vstack([papers, description])
