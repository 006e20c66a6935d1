import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.hypotheses.insights import anticipate
from tests.support.builders import add_topic
from tests.support.model_server import ModelServer
from tests.support.parents import FERN, MOSS, PAPERS, draft


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, "caches", PAPERS)


@pytest.fixture
def server():
    with ModelServer(lambda call: draft()) as server:
        yield server


@pytest.fixture
def insight_of(workspace, topic):
    """Call it for the insight of two papers, by the engine that is set."""

    def insight_of(papers=(FERN, MOSS), job=None, **options):
        model = workspace.model(Role.GENERATE)
        return anticipate(workspace, model, papers, job or Job(), topic=topic, **options)

    return insight_of
