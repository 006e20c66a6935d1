import pytest

from tests.support.answering import PAPERS, answer_from
from tests.support.builders import add_topic
from tests.support.model_server import ModelServer


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, papers=PAPERS)


@pytest.fixture
def server(workspace, monkeypatch):
    with ModelServer(answer_from) as server:
        yield server.use(workspace, monkeypatch)
