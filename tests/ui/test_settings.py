import re
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit

from ckm_desktop.app import desktop
from ckm_desktop.app.engines import topics_to_reread, use_engines
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import EngineChoice, Provider, Role
from ckm_desktop.cycle.running import run_cycle
from ckm_desktop.llm import compatible, keys
from ckm_desktop.ui.settings.dialog import SettingsDialog
from tests.llm.asking import request
from tests.support.builders import add_topic, paper
from tests.support.keyrings import no_keyring
from tests.support.model_server import Fault, ModelServer

__all__ = ["no_keyring"]

SECRET = "planted-5e2b71c9a04d8f36"


@pytest.fixture
def server(monkeypatch, no_keyring):
    with ModelServer(lambda _: {"ready": True, "text": ""}) as server:
        server.pages["/v1/models"] = {"data": [{"id": "gpt-6-luna"}, {"id": "qwen3"}]}
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setattr(compatible, "USUAL_ADDRESSES", {"Ollama": f"{server.url}/v1"})
        yield server


@pytest.fixture
def dialog(context, show, server):
    dialog = SettingsDialog(context)
    dialog.engines.advanced.click()
    return show(dialog)


@pytest.fixture
def enter(qtbot, settle):
    def enter(field, text):
        field.setFocus()
        field.selectAll()
        qtbot.keyClicks(field, text)
        qtbot.keyClick(field, Qt.Key.Key_Return)
        settle()

    return enter


@pytest.fixture
def tab(dialog, settle):
    def tab(page):
        dialog.tabs.setCurrentWidget(page)
        settle()
        return page

    return tab


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def test_opening_contacts_nobody_and_names_every_input(dialog, server):
    assert (server.requests, dialog.isModal()) == ([], False)
    for widget in (*dialog.findChildren(QComboBox), *dialog.findChildren(QLineEdit)):
        assert widget.accessibleName() or widget.parent().accessibleName()


def test_a_key_under_advanced_serves_the_roles_that_are_given_to_it(
    dialog, workspace, context, enter, settle
):
    page = dialog.engines
    field = page.providers.keys[Provider.OPENAI]
    enter(field, SECRET)
    assert (field.text(), field.isUndoAvailable(), dialog.isVisible()) == ("", False, True)
    assert "until you quit" in page.status.text()
    assert workspace.settings.engines == {}
    for role in (Role.GENERATE, Role.JUDGE):
        choose(page.roles[role].engine, "OpenAI")
        settle()
    assert page.in_use.title.text().startswith("Using OpenAI: gpt-")
    assert "own model family" in page.advice.text()
    assert page.offer.isHidden()
    context.undo()
    settle()
    assert page.roles[Role.JUDGE].engine.currentText() == "Built-in"
    page.providers.remove[Provider.OPENAI].click()
    settle()
    assert keys.find_key(EngineChoice(Provider.OPENAI)) is None


def test_rereading_waits_for_consent_to_its_cost(dialog, server, workspace, ckm, enter, settle):
    notebook, offer = workspace.notebook, dialog.engines.offer
    abstract = "We propose an ensemble of reward models. Results show that it delays hacking."
    notebook.papers.add([paper(1, abstract=abstract, published="2023-12-01")])
    topic = add_topic(notebook)
    run_cycle(workspace, topic, topic.since, Job())
    enter(dialog.engines.providers.keys[Provider.OPENAI], SECRET)
    choose(dialog.engines.roles[Role.EXTRACT].engine, "OpenAI")
    settle()
    assert re.match(r"Re-reading 1 topic .* tokens and \$0\.00", offer.text.text())
    assert "ckm reread" in ckm.run("engine", "use", "openai").stderr
    assert server.calls == []
    offer.accept.click()
    settle()
    assert abstract[:30] in server.calls[0].material
    assert topics_to_reread(workspace) == []


def test_a_wrong_key_is_reported_and_offers_nothing(dialog, server, enter):
    server.pages["/v1/models"] = Fault.http(401, {"error": {"message": SECRET}})
    enter(dialog.engines.providers.keys[Provider.OPENAI], SECRET)
    assert "did not accept the key" in dialog.error.text()
    assert dialog.engines.offer.isHidden()


def test_a_local_server_is_found_chosen_and_tested(dialog, server, workspace, enter, settle):
    page, judge = dialog.engines, dialog.engines.roles[Role.JUDGE]
    page.providers.find_local.click()
    settle()
    assert page.status.text() == "Found Ollama with 2 models."
    choose(judge.engine, server.url.removeprefix("http://"))
    settle()
    choose(judge.model, "qwen3")
    settle()
    enter(judge.tokens, "8192")
    wanted = EngineChoice(Provider.COMPATIBLE, "qwen3", f"{server.url}/v1", 8192)
    assert workspace.settings.engines == {Role.JUDGE: wanted}
    judge.test.click()
    settle()
    assert page.status.text().startswith("qwen3 answered in")
    enter(judge.tokens, "5")
    assert ("too small" in dialog.error.text(), judge.tokens.value()) == (True, 8192)


def test_the_budget_and_spending(dialog, workspace, notebook, tab, enter, settle):
    keys.store_key(EngineChoice(Provider.OPENAI), SECRET)
    use_engines(workspace, {Role.JUDGE: EngineChoice(Provider.OPENAI)})
    workspace.model(Role.JUDGE, add_topic(notebook, "<b>RLHF</b>").id).ask(request(), Job())
    page = tab(dialog.spending)
    assert page.table.topLevelItem(0).text(1) == "<b>RLHF</b>"
    enter(page.amount, "3")
    assert "of a budget of $3.00" in page.status.text()
    page.limited.click()
    settle()
    assert workspace.settings.monthly_budget is None


def test_an_assumed_price_is_replaced_by_the_users(dialog, workspace, tab, enter, settle):
    use_engines(workspace, {Role.JUDGE: EngineChoice(Provider.OPENAI, "unheard-of")})
    (line,) = tab(dialog.spending).prices.values()
    assert (line.input.value(), line.source.text()) == (5, "Assumed: give yours")
    enter(line.input, "0.25")
    enter(line.output, "2")
    assert workspace.model(Role.JUDGE).price(1_000_000, 1_000_000) == 2.25
    line.reset.click()
    settle()
    assert line.output.value() == 25


@pytest.mark.skipif(sys.platform != "linux", reason="would write the real login entry")
def test_changes_apply_at_once_and_on_closing(dialog, workspace, qtbot, tab, enter, settle):
    dialog.engines.inputs["share_own_words"].click()
    enter(tab(dialog.reading).inputs["plan.window_papers"], "40")
    inputs = tab(dialog.general).inputs
    inputs["compute"].setFocus()
    qtbot.keyClicks(inputs["compute"], "One laptop")
    choose(inputs["theme"], "Dark")
    inputs["start_at_login"].click()
    settle()
    dialog.reject()
    settle()
    settings = workspace.settings
    assert (settings.theme, settings.compute) == ("dark", "One laptop")
    assert (settings.share_own_words, settings.plan.window_papers) == (True, 40)
    assert desktop.starts_at_login()
