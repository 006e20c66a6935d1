"""The step of choosing a model, from a first start to a briefing and cards."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QGuiApplication
from PySide6.QtWidgets import QApplication

from ckm_desktop.app.demo import sample_papers
from ckm_desktop.app.update import run_topic
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Provider, Role
from ckm_desktop.cycle.briefing.overview import Overview
from ckm_desktop.library.topics import add_topic
from ckm_desktop.llm import compatible
from ckm_desktop.ui.base.actions import PageName, Tab
from ckm_desktop.ui.settings.model import ModelDialog
from ckm_desktop.ui.shell.scheduler import Scheduler
from ckm_desktop.ui.topics.dialogs import NewTopicDialog
from ckm_desktop.ui.widgets.model_offer import ModelOffer
from tests.llm.test_sign_in import is_listening
from tests.support.keyboard import press, write
from tests.support.keyrings import system_keyring
from tests.support.model_server import KEYS, ModelServer
from tests.support.provider_servers import (
    ANTHROPIC_KEY,
    AnthropicServer,
    ChatGPTServer,
    OpenRouterServer,
    any_request,
    browse,
    plan_error,
)

__all__ = ["system_keyring"]

TOPIC = "reinforcement learning from human feedback"


class Browser(QObject):
    """Takes the place of the system's, so that no page is really opened."""

    def __init__(self):
        super().__init__()
        self.pages = []
        self.answers = True

    @Slot(QUrl)
    def open(self, url):
        self.pages.append(url.toString(QUrl.ComponentFormattingOption.FullyEncoded))
        if self.answers and url.host() == "127.0.0.1":
            browse(self.pages[-1])


@pytest.fixture(autouse=True)
def browser(qapp, system_keyring, arxiv_server):
    arxiv_server.papers = [replace(paper, id=paper.arxiv_id) for paper in sample_papers()[::3]]
    browser = Browser()
    for scheme in ("http", "https"):
        QDesktopServices.setUrlHandler(scheme, browser, "open")
    yield browser
    for scheme in ("http", "https"):
        QDesktopServices.unsetUrlHandler(scheme)


@pytest.fixture
def chatgpt(monkeypatch):
    with ChatGPTServer(any_request) as server:
        yield server.stand_in(monkeypatch)


def paste(field, text):
    QGuiApplication.clipboard().setText(text)
    field.setFocus()
    press("Ctrl+V")


def stand_in(way, monkeypatch):
    kinds = {"chatgpt": ChatGPTServer, "openrouter": OpenRouterServer, "anthropic": AnthropicServer}
    if kind := kinds.get(way.removesuffix(" key")):
        return kind(any_request).stand_in(monkeypatch)
    server = ModelServer(any_request)
    server.pages["/v1/models"] = {"data": [{"id": "qwen3"}]}
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
    monkeypatch.setattr(compatible, "USUAL_ADDRESSES", {"Ollama": f"{server.url}/v1"})
    return server


def actions_of(way, routes, server):
    """What the user does to choose. Approving in the browser is one more action."""
    if way == "local":
        return [routes.find_local.click, lambda: press("Space")]
    if not way.endswith(" key"):
        return [routes.sign_ins[Provider(way)].begin.click]
    provider = way.removesuffix(" key")
    secret = {**KEYS, "anthropic": ANTHROPIC_KEY}.get(provider) or server.issue_key()
    return [lambda: paste(routes.key, secret), lambda: press("Return")]


@pytest.mark.parametrize(
    "way",
    [
        "chatgpt",
        "openrouter",
        "gemini key",
        "openai key",
        "anthropic key",
        "openrouter key",
        "local",
    ],
)
def test_five_actions_lead_from_the_first_start_to_a_models_cards(
    way, window, workspace, browser, monkeypatch, show, settle, ckm
):
    def name_the_topic():
        show(window.findChild(NewTopicDialog))
        write(TOPIC)

    with stand_in(way, monkeypatch) as server:
        actions = actions_of(way, window.page.model_step.routes, server)
        actions += [lambda: press("Space"), name_the_topic, lambda: press("Return")]
        for action in actions:
            action()
            settle()
    show(window)

    assert len(actions) + len(browser.pages) == 5
    shown = window.page.tabs[Tab.HYPOTHESES].list.rows[0].value
    assert shown.author == workspace.model(Role.GENERATE).name
    briefing = Overview.load(workspace.notebook, window.topic)
    assert all(point.evidence for point in briefing.sections[0].points)
    assert briefing.written
    assert getattr(server, "broken_rules", []) == []
    assert [job["outcome"] for job in ckm.json("activity")] == ["done"]


def test_a_key_is_sent_nowhere_until_its_provider_is_confirmed(
    window, monkeypatch, settle, browser
):
    routes = window.page.model_step.routes
    with stand_in("openai key", monkeypatch) as server:
        paste(routes.key, "of-no-known-shape")
        press("Return")
        settle()
        assert (server.requests, routes.use_key.isEnabled()) == ([], False)
        routes.provider.setCurrentText("OpenAI")
        assert routes.use_key.text() == "Use with OpenAI"
        routes.get_key.click()
        assert browser.pages == ["https://platform.openai.com/api-keys"]
        routes.key.clear()
        paste(routes.key, ANTHROPIC_KEY)
        assert "Anthropic" in routes.key_terms.text()
        routes.provider.setCurrentText("OpenAI")
        routes.use_key.click()
        settle()
        assert ("not sent" in routes.error.text(), server.requests) == (True, [])
        assert routes.key.text() == ANTHROPIC_KEY


def test_the_first_run_asks_once_and_empty_places_offer_the_step(
    window, context, chatgpt, show, settle
):
    step = window.page.model_step
    step.routes.no_model.click()
    settle()
    assert (step.routes.isVisible(), step.in_use.title.text()) == (False, "No model")
    offer = ModelOffer(context, "write this")
    step.layout().addWidget(offer)
    settle()
    assert offer.isVisible()
    offer.button.click()
    show(window.findChild(ModelDialog)).step.routes.sign_ins[Provider.CHATGPT].begin.click()
    settle()
    assert offer.isHidden()
    assert step.in_use.title.text().startswith("Using ChatGPT plan")
    step.in_use.sign_out.click()
    settle()
    assert (offer.isVisible(), chatgpt.refresh) == (True, {})


@pytest.mark.parametrize("leaving", ["cancel", "page", "dialog"])
def test_leaving_a_sign_in_closes_its_listener(
    leaving, window, context, chatgpt, browser, qtbot, show, settle
):
    browser.answers = False
    owner = show(ModelDialog(context)).step if leaving == "dialog" else window.page.model_step
    owner.routes.sign_ins[Provider.CHATGPT].begin.click()
    qtbot.waitUntil(lambda: bool(browser.pages))
    assert is_listening(browser.pages[0])
    assert QApplication.focusWidget() is owner.routes.cancel
    if leaving == "page":
        context.show_page(PageName.LIBRARY)
    else:
        press("Space" if leaving == "cancel" else "Esc")
    settle()
    assert not is_listening(browser.pages[0])


def test_an_ineligible_account_can_be_left_for_another(window, chatgpt, settle):
    chatgpt.answer = lambda _: plan_error(403, "user_not_eligible")
    routes = window.page.model_step.routes
    line = routes.sign_ins[Provider.CHATGPT]
    line.begin.click()
    settle()
    assert "Plus or Pro" in routes.error.text()
    assert line.account.text() == "Signed in as ada@example.org."
    chatgpt.answer, chatgpt.user = any_request, "grace"
    line.another.click()
    settle()
    assert routes.isHidden()


def test_topics_are_offered_a_new_reading_with_its_cost(context, workspace, chatgpt, show, settle):
    run_topic(workspace, add_topic(workspace, TOPIC, Job()), Job())
    dialog = show(ModelDialog(context))
    dialog.step.routes.sign_ins[Provider.CHATGPT].begin.click()
    settle()
    assert "tokens from your plan" in dialog.offer.text.text()
    assert {call.schema_name for call in chatgpt.calls} == {"_Ready"}
    dialog.offer.accept.click()
    settle()
    assert {window.engine for window in workspace.notebook.windows.done(1)} == {"gpt-6-luna"}


def test_the_schedule_needs_consent_and_a_limit_pauses_only_the_model(
    window, context, workspace, notebook, chatgpt, settle, ckm, monkeypatch
):
    step = window.page.model_step
    step.routes.sign_ins[Provider.CHATGPT].begin.click()
    settle()
    chatgpt.calls.clear()
    topic = add_topic(workspace, TOPIC, Job())
    monkeypatch.setattr("ckm_desktop.ui.shell.scheduler.due_topics", lambda _: [topic])
    scheduler = Scheduler(context)
    scheduler.run_due()
    settle()
    assert "scheduled runs may not use" in notebook.activity.cycles(topic.id)[0].reason
    assert "scheduled runs may not use" in ckm.error("run")  # with no terminal, as under cron
    assert chatgpt.calls == []
    assert notebook.papers.of_topic(topic.id)

    step.in_use.scheduled.click()
    settle()
    chatgpt.answer = lambda _: plan_error(429, "usage_limit_exceeded")
    assert "usage limit" in ckm.error("run")
    assert ckm.json("papers", TOPIC)
    chatgpt.answer = any_request
    scheduler.run_due()
    settle()
    scheduler.deleteLater()  # its timers must not outlive the context
    assert notebook.hypotheses.of_topic(topic.id)
