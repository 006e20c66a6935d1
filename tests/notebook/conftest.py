import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.cycle.files import set_notes
from ckm_desktop.notebook.backups import Occasion
from tests.support.builders import add_hypothesis, add_topic
from tests.support.mornings import claim, publish


@pytest.fixture
def topic(notebook):
    """With one claim, one card, and notes in its knowledge file."""
    topic = add_topic(notebook)
    publish(notebook, topic, 1, [claim(1, 1)])
    add_hypothesis(notebook, topic)
    set_notes(notebook, topic, "Theme", "My first thought.", was="")
    return topic


@pytest.fixture
def folder(notebook, topic):
    return notebook.folder


@pytest.fixture
def backup(notebook, topic):
    return notebook.backups.make(Occasion.MANUAL, Job())
