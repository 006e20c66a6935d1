"""A small cycle through a real model and server. It proves the plumbing, not the prompts."""

import os
from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.app.engines import check_engine, use_engines
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.core.topic import CyclePlan
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.llm.language_model import UnusableAnswerError
from ckm_desktop.llm.openai import ChatCompletions
from tests.support import real_model
from tests.support.builders import add_topic, paper

pytestmark = pytest.mark.skipif(
    os.environ.get("CKM_TEST_REAL_MODEL") != "1", reason="set CKM_TEST_REAL_MODEL=1"
)

MOST_TOKENS = 700
UNTIL = date(2024, 2, 29)
PAPERS = [
    paper(
        1,
        "Ensembles of reward models",
        "We average five reward models. The ensemble delays reward hacking on summarisation.",
        "2023-11-10",
    ),
    paper(
        2,
        "Length bias in reward models",
        "We test reward models on dialogue. They prefer long answers whatever their quality.",
        "2023-12-05",
    ),
    paper(
        3,
        "Averaging the weights of reward models",
        "We merge reward models into one. It resists reward hacking as well as an ensemble.",
        "2024-01-12",
    ),
    paper(
        4,
        "A length head for reward models",
        "We give reward models a separate head for length. Dropping it removes length bias.",
        "2024-02-08",
    ),
]


@pytest.fixture(autouse=True)
def short_answers(monkeypatch):
    """A model this small can loop until its cap, which takes minutes on one thread."""
    complete = ChatCompletions.complete

    def capped(adapter, prompt):
        return complete(adapter, replace(prompt, output_cap=min(prompt.output_cap, MOST_TOKENS)))

    monkeypatch.setattr(ChatCompletions, "complete", capped)


def test_a_cycle_runs_on_a_local_model(workspace, notebook):
    notebook.papers.add(PAPERS)
    topic = add_topic(notebook, "reward models", plan=CyclePlan(window_hypotheses=1))
    with real_model.served_model() as address:
        choice = EngineChoice(Provider.COMPATIBLE, real_model.NAME, address)
        use_engines(workspace, dict.fromkeys(Role, choice))
        assert f"{real_model.CONTEXT:,} tokens" in check_engine(workspace, Role.EXTRACT, Job())
        try:
            run_cycle(workspace, topic, UNTIL, Job())
        except UnusableAnswerError:  # a card may be beyond so small a model; the cycle must resume
            use_engines(workspace, {Role.GENERATE: EngineChoice()})
            run_cycle(workspace, topic, UNTIL, Job())

    windows = notebook.windows.done(topic.id)
    assert [(w.papers, w.engine) for w in windows] == [(2, real_model.NAME)] * 2
    calls = notebook.database.rows("select role, digest, usable from calls where topic_id")
    assert {call["role"] for call in calls} == {Role.EXTRACT, Role.GENERATE}
    answered = [call["digest"] for call in calls if call["usable"]]
    assert len(answered) == len(set(answered)) >= 2
    texts = {item.id: item.text for item in PAPERS}
    evidence = [e for claim in notebook.knowledge.state(topic.id).claims for e in claim.evidence]
    assert {item.paper_id for item in evidence} == set(texts)
    assert all(item.quote in texts[item.paper_id] for item in evidence)
