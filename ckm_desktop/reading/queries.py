"""The query that fetches a topic's papers."""

import re
from datetime import date

from ckm_desktop.domain.job import Job
from ckm_desktop.domain.topic import Topic
from ckm_desktop.workspace import Workspace


def build_query(name: str) -> str:
    from ckm_desktop.retrieval.words import STOP_WORDS

    found = [w for w in re.findall(r"[^\W_]+", name.lower()) if w not in STOP_WORDS]
    return " AND ".join(f"all:{word}" for word in found or ["topic"])


def fetch_query(workspace: Workspace, topic: Topic, as_of: date, job: Job) -> str:
    return topic.query
