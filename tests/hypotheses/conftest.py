import pytest

from tests.support.cards import stock_topic


@pytest.fixture
def stocked(notebook):
    return stock_topic(notebook)


@pytest.fixture
def topic(stocked):
    return stocked[0]


@pytest.fixture
def hypothesis(stocked):
    return stocked[1]
