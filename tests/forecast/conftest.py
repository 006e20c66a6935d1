import pytest

from ckm_desktop.core.forecast import ConceptEdits
from ckm_desktop.forecast.graph import read_papers
from ckm_desktop.forecast.model import fit
from tests.support.builders import add_topic
from tests.support.clinic import clinic


@pytest.fixture(scope="session")
def model():
    return fit(*read_papers(clinic(), ConceptEdits()))


@pytest.fixture
def topic(notebook):
    return add_topic(notebook, "clinic", clinic())
