"""A topic's interest as of a date: its name, its query and the user's votes."""

from datetime import date

from ckm_desktop.domain.query import parse_query
from ckm_desktop.domain.reading import Vote
from ckm_desktop.domain.topic import Topic
from ckm_desktop.notebook import Notebook
from ckm_desktop.retrieval.interest import Interest, wanted_terms
from ckm_desktop.retrieval.names import readings

_MOST_VOTES = 100  # of each kind, the latest


def interest_of(notebook: Notebook, topic: Topic, as_of: date) -> Interest:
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
