"""Small domain values for tests."""

from datetime import date

from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Card, Hypothesis
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import Topic


def paper(number=1, title=None, abstract="We study reward models.", published="2024-01-15", **more):
    arxiv_id = f"2401.{number:05}"
    return Paper(
        **{"id": arxiv_id, "arxiv_id": arxiv_id, "text_version": 1, **more},
        title=title or f"Reward modelling, part {number}",
        abstract=abstract,
        published=date.fromisoformat(str(published)),
    )


def add_topic(notebook, name="reward models", papers=(), **fields):
    defaults = {
        "query": f'all:"{name}"',
        "since": date(2024, 1, 1),
        "created": date(2024, 1, 1),
        "source": Source.LIBRARY,
    }
    topic = notebook.topics.add(Topic(0, name, **{**defaults, **fields}))
    stored = notebook.papers.add(papers)
    notebook.topics.attach(topic.id, [item.id for item in stored], topic.created)
    return topic


def add_hypothesis(notebook, topic, card=None, **fields):
    defaults = {"generated": date(2024, 2, 29), "author": BUILT_IN_AUTHOR}
    card = card or Card(statement="Ensembles of reward models will delay reward hacking.")
    return notebook.hypotheses.add(
        Hypothesis(topic_id=topic.id, card=card, **{**defaults, **fields})
    )
