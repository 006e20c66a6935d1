"""The bundled sample: real RLHF papers, each with a summary written for this app."""

import json
from datetime import date

from ckm_desktop.core.bundled import resource
from ckm_desktop.core.paper import Paper, sample_id
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.workspace import Workspace

NAME = "RLHF (sample)"
QUERY = 'all:"reinforcement learning from human feedback" OR all:RLHF'
SINCE, UNTIL = date(2024, 1, 1), date(2025, 2, 28)


def sample_papers() -> list[Paper]:
    lines = resource("sample.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        Paper(
            id=sample_id(record["id"]),
            arxiv_id=record["id"],
            title=record["title"],
            abstract=record["summary"],
            published=date.fromisoformat(record["published"]),
            authors=tuple(record["authors"]),
            sample=True,
        )
        for record in map(json.loads, lines)
    ]


def sample_topic(workspace: Workspace) -> Topic:
    """The sample's topic, installed if need be. Running it computes its claims and hypotheses."""
    notebook, today = workspace.notebook, workspace.today()
    with notebook.transaction():
        for topic in notebook.topics.visible():
            if topic.kind is TopicKind.SAMPLE:
                return topic
        topic = notebook.topics.add(
            Topic(0, NAME, QUERY, SINCE, today, Source.LIBRARY, TopicKind.SAMPLE)
        )
        stored = notebook.papers.add(sample_papers())
        notebook.topics.attach(topic.id, [paper.id for paper in stored], today)
        return topic
