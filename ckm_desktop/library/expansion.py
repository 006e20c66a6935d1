"""Query expansion: papers like a topic's seeds and saved papers, which its query may miss.

No Boolean query finds these without drowning in others. So the source is asked, month by month,
for its most relevant answers to a list of their phrases.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from urllib.parse import quote

from ckm_desktop.core.dates import DAY, Span, month_of
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Expansion, Paper, Vote
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import Topic
from ckm_desktop.library.adding import store_papers
from ckm_desktop.library.interest import Interest, shortlist
from ckm_desktop.library.ranking import interest_of
from ckm_desktop.library.relevance import assess
from ckm_desktop.library.sieve import is_excluded
from ckm_desktop.notebook.disclosure import Disclosure
from ckm_desktop.text.phrases import key_phrases
from ckm_desktop.text.query import Group, Query, Term
from ckm_desktop.text.words import STOP_WORDS, words
from ckm_desktop.workspace import Workspace

_PHRASES = 40
_TERMS = 75  # shared out among the phrases
_LONGEST = 1400  # characters as sent; OpenAlex refuses a search of over 1,500
_NAME_WORDS = 6
_NAME_REPEATS = 3
_EXEMPLARS = 60
_EXEMPLAR_WEIGHT = 3  # in all, against 1 for the liked papers

MONTHLY_PAPERS = 200  # matches included
MONTHLY_PAPERS_PER_VOTE = 40

ANNOUNCEMENT_LAG = timedelta(days=4)
_AFTER_NEW_VOTES = timedelta(days=60)
_RECENT = timedelta(days=180)
_MOST_RECENT = 1000


def fetch_similar(
    workspace: Workspace, topic: Topic, through: date, job: Job, *, today: date
) -> None:
    """Call once the query's own matches are fetched, as they come first in each month's share."""
    notebook = workspace.notebook
    votes = notebook.reading.votes(topic.id)
    chosen = notebook.papers.many(key for key, vote in votes.items() if vote is not Vote.DISMISSED)
    if topic.source is not Source.LIBRARY:
        chosen = Disclosure.to_sources(notebook).papers(chosen)
    liked = sorted(paper.id for paper in chosen if paper.published <= through)
    basis = hashlib.sha256(repr((topic.source, topic.query, liked)).encode()).hexdigest()
    start = topic.since
    if done := notebook.reading.expansion(topic.id):
        if done.through >= through and (done.basis == basis or through < today):
            return
        again = ANNOUNCEMENT_LAG if done.basis == basis else _AFTER_NEW_VOTES
        settled = done.basis == basis and done.through < done.day - again
        start = max(start, min(done.through, through) + (DAY if settled else -again))
    monthly = min(MONTHLY_PAPERS, MONTHLY_PAPERS_PER_VOTE * len(liked))
    for span in _months(Span(start, through)) if liked else ():
        if (room := _room(workspace, topic, span, monthly)) > 0:
            job.report("Finding papers like those you chose")
            found = _similar(workspace, topic, span, through, room, job)
            if notebook.topics.attach(topic.id, found, today):
                job.committed()
    notebook.reading.record_expansion(topic.id, Expansion(basis, through, today))


def wider_query(interest: Interest, recent: Sequence[Paper]) -> Query:
    """To be sorted by relevance. The topic's best recent papers bring the field's newest words."""
    examples = [(paper, 1 / len(interest.liked)) for paper in interest.liked]
    if recent:
        best = shortlist(interest, recent).best[:_EXEMPLARS]
        examples += [(recent[place], _EXEMPLAR_WEIGHT / len(best)) for place in best]
    weights = key_phrases(examples, _PHRASES)
    total = sum(weights.values())
    # A search engine adds up its terms' scores, so a phrase is repeated to give it its weight.
    texts = [text for text in weights for _ in range(round(_TERMS * weights[text] / total))]
    named = [word for word in words(interest.description) if word not in STOP_WORDS]
    terms: list[Query] = []
    length = 0
    for text in [*named[:_NAME_WORDS] * _NAME_REPEATS, *texts]:
        length += len(quote(text, safe=" ")) + len('"" OR ')
        if length <= _LONGEST:
            # arXiv makes one search clause of an abs: term, and about 47 of an all: term.
            terms.append(Term("abs", text))
    return Group("OR", tuple(terms)) if terms else interest.query


def best_by_words(interest: Interest, pool: Sequence[Paper], limit: int) -> list[str]:
    """The ids of the best papers that are on topic."""
    if not pool:
        return []
    found = assess(interest, pool, shortlist(interest, pool), None)
    return [pool[place].id for place in found.order if found.on_topic[place]][:limit]


def _months(span: Span) -> Iterator[Span]:
    start = span.start
    while start <= span.end:
        end = min(month_of(start).end, span.end)
        yield Span(start, end)
        start = end + DAY


def _room(workspace: Workspace, topic: Topic, span: Span, monthly: int) -> int:
    """What is left of the month's papers, which are released day by day."""
    month, gathered = month_of(span.end), workspace.notebook.reading.gathered_ids
    elapsed = Span(max(month.start, topic.since), span.end)
    share = monthly * elapsed.days // month.days
    return min(share - len(gathered(topic.id, elapsed)), monthly - len(gathered(topic.id, month)))


def _similar(
    workspace: Workspace, topic: Topic, span: Span, as_of: date, room: int, job: Job
) -> list[str]:
    notebook = workspace.notebook
    interest = interest_of(notebook, topic, as_of)
    known = notebook.reading.gathered_ids(topic.id, span)

    def allowed(paper: Paper) -> bool:
        return not is_excluded(paper, interest.query)

    if topic.source is Source.LIBRARY:
        # The search index ranks by the whole library's statistics, later papers' included.
        pool = list(filter(allowed, notebook.papers.published_in(span)))
        found = workspace.compute.run(job, best_by_words, interest, pool, room + len(known))
    else:
        public = Disclosure.to_sources(notebook).papers
        interest = replace(interest, liked=tuple(public(interest.liked)))
        lately = public(notebook.papers.of_topic(topic.id, Span(span.end - _RECENT, span.end)))
        recent = [paper for paper in lately[-_MOST_RECENT:] if paper not in interest.disliked]
        query = workspace.compute.run(job, wider_query, interest, recent)
        catalogue = workspace.sources.catalogue(topic.source, all_fields=topic.all_fields)
        page = catalogue.top(query, span, "relevant", room + len(known), job)
        wanted = [p for p in page.papers if p.published in span and allowed(p)]
        found = store_papers(workspace, wanted, job)
    return [key for key in found if key not in known][:room]
