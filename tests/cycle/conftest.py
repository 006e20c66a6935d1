from dataclasses import replace
from datetime import date

import pytest

from ckm_desktop.app.demo import sample_papers
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.cycle.running import run_cycle
from tests.support.builders import add_topic
from tests.support.model_server import ModelServer
from tests.support.scripted_engine import scripted_engine

FEBRUARY, APRIL, DECEMBER = date(2024, 2, 29), date(2024, 4, 30), date(2024, 12, 31)
QUERY = "all:reward OR all:preference OR all:feedback OR all:RLHF"


def library_papers():
    """The sample's records, posing as fetched ones."""
    return [replace(p, id=p.arxiv_id, sample=False, text_version=1) for p in sample_papers()]


def rlhf_topic(notebook, papers=None, name="reinforcement learning from human feedback", **fields):
    notebook.papers.add(library_papers() if papers is None else papers)
    return add_topic(notebook, name, query=QUERY, **fields)


def prompts(server, schema_name):
    return [call.material for call in server.calls if call.schema_name == schema_name]


def snapshot(notebook, topic):
    """All that a cycle produces."""
    cards = [(h.generated, h.card) for h in notebook.hypotheses.of_topic(topic.id)]
    return notebook.windows.done(topic.id), notebook.knowledge.state(topic.id), cards


@pytest.fixture
def topic(notebook):
    return rlhf_topic(notebook)


@pytest.fixture
def run(workspace, topic):
    return lambda until=APRIL, job=None: run_cycle(workspace, topic, until, job or Job())


@pytest.fixture
def server(workspace, monkeypatch):
    with ModelServer(scripted_engine) as server:
        yield server.use(workspace, monkeypatch, roles=[Role.EXTRACT, Role.GENERATE])


@pytest.fixture
def answering(server):
    """Call it with a schema's name and a function of the request's material."""

    def answering(schema_name, answer):
        server.answer = lambda call: (
            answer(call.material) if call.schema_name == schema_name else scripted_engine(call)
        )

    return answering


@pytest.fixture
def second_workspace(workspace, tmp_path):
    """Call it for another notebook with the same settings."""

    def second_workspace(name="second"):
        other = type(workspace)(tmp_path / name, today=workspace.today)
        other.notebook.preferences.save_settings(workspace.settings)
        return other

    return second_workspace
