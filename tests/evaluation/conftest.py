import pytest

from ckm_desktop.core.settings import Role
from tests.support.cards import stock_topic
from tests.support.judging import scripted_judges
from tests.support.model_server import ModelServer


@pytest.fixture
def stock(notebook):
    return stock_topic(notebook)


@pytest.fixture
def topic(stock):
    return stock[0]


@pytest.fixture
def hypothesis(stock):
    return stock[1]


@pytest.fixture
def judges(workspace, monkeypatch):
    """Both judges, hosted, which pass and confirm everything until `answer` is replaced."""
    with ModelServer(scripted_judges()) as server:
        yield server.use(workspace, monkeypatch, roles=[Role.PREFILTER, Role.JUDGE])
