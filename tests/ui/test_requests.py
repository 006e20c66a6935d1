import pytest

from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.ui.hypotheses.requests import MoreDialog, RefineDialog
from ckm_desktop.ui.hypotheses.tab import HypothesesTab
from tests.cycle.conftest import FEBRUARY, prompts, rlhf_topic
from tests.support.keyboard import press, write
from tests.support.model_server import Fault, ModelServer
from tests.support.scripted_engine import scripted_engine


@pytest.fixture
def server(workspace, monkeypatch):
    with ModelServer(scripted_engine) as server:
        yield server.use(workspace, monkeypatch, roles=[Role.EXTRACT, Role.GENERATE])


@pytest.fixture
def tab(context, workspace, notebook, server, show):
    topic = rlhf_topic(notebook)
    run_cycle(workspace, topic, FEBRUARY, Job())
    tab = show(HypothesesTab(context, topic))
    tab.setFocus()
    return tab


def opened(qapp, kind):
    return next(w for w in qapp.topLevelWidgets() if isinstance(w, kind) and w.isVisible())


def test_more_on_a_sub_theme_opens_the_first_new_card(qapp, tab, server, settle):
    press("M")
    settle()
    dialog = opened(qapp, MoreDialog)
    dialog.about.setCurrentText("Sub-theme: Policy training")
    press("Ctrl+Return")
    settle()

    assert "sub-theme “Policy training”" in prompts(server, "Ideas")[-1]
    assert tab.current.id == 4


def test_an_instruction_survives_a_failure_and_then_gives_a_revision(qapp, tab, server, settle):
    original = tab.current
    server.answer = lambda _: Fault.wrong_key()
    press("F")
    settle()
    write("On a laptop.")
    press("Ctrl+Return")
    settle()
    assert opened(qapp, RefineDialog).instruction.toPlainText() == "On a laptop."

    server.answer = scripted_engine
    press("Ctrl+Return")
    settle()

    assert tab.current.revises == original.id
