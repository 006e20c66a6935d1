"""A run while the model fails."""

from datetime import date

import pytest

from ckm_desktop.app import update
from ckm_desktop.app.today import State, gather_digest
from ckm_desktop.app.update import run_topic
from ckm_desktop.core.errors import ModelError
from ckm_desktop.core.hypothesis import Status
from ckm_desktop.core.job import Job
from ckm_desktop.core.settings import Role
from ckm_desktop.core.source import Source
from tests.cycle.conftest import APRIL, FEBRUARY, library_papers, rlhf_topic
from tests.support.arxiv_server import ArxivServer
from tests.support.builders import add_hypothesis, add_topic
from tests.support.cards import CARD
from tests.support.judging import scoop, scripted_judges
from tests.support.model_server import Fault, ModelServer
from tests.support.scripted_engine import scripted_engine

JUNE = date(2024, 6, 30)


@pytest.fixture
def server(workspace, monkeypatch):
    with ModelServer(scripted_engine) as server:
        yield server.use(workspace, monkeypatch, roles=[Role.EXTRACT, Role.GENERATE])


@pytest.mark.parametrize("fault", ["wrong_key", "spent_quota", "invalid_json"])
def test_free_work_goes_on_and_the_model_catches_up(
    workspace, notebook, server, monkeypatch, fault
):
    settled = []
    monkeypatch.setattr(
        update, "settle", lambda _workspace, _topic, until, _job: settled.append(until)
    )
    server.answer = lambda _: getattr(Fault, fault)()
    topic = rlhf_topic(notebook, [], source=Source.ARXIV)
    add_hypothesis(notebook, topic, CARD, status=Status.PROMOTED)
    quiet = add_hypothesis(notebook, topic, CARD)
    with ArxivServer([*library_papers(), scoop()]) as arxiv:
        arxiv.use(monkeypatch)
        for day in (APRIL, JUNE):
            arxiv.today, workspace.today = day, lambda day=day: day
            with pytest.raises(ModelError):
                run_topic(workspace, topic, Job())

        today = gather_digest(workspace)
        assert scoop().id in {alert.paper.id for alert in today.alerts}
        assert any(item.paper.published > APRIL for item in today.papers)
        assert [status.state for status in today.statuses] == [State.FAILED]
        assert today.statuses[0].why.endswith("New papers still arrive, and will be read later.")
        assert notebook.verdicts.checks([quiet.id])[quiet.id].through == JUNE
        assert settled == [APRIL, JUNE]

        server.answer = scripted_engine
        windows = run_topic(workspace, topic, Job())

    assert [window.span.end for window in windows[1:]] == [FEBRUARY, APRIL, JUNE]


def test_without_a_key_every_topic_of_a_run_gets_its_papers(ckm, notebook, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    topics = [rlhf_topic(notebook), add_topic(notebook, "reward model")]

    assert "needs a key" in ckm.error("run", "--until", JUNE)

    assert notebook.reading.unread_counts().keys() == {topic.id for topic in topics}
    assert all(notebook.papers.of_topic(topic.id)[-1].published > APRIL for topic in topics)


def test_a_judge_that_failed_catches_up_on_a_day_without_papers(workspace, notebook, monkeypatch):
    topic = add_topic(notebook, query="all:reward", papers=[scoop()])
    hypothesis = add_hypothesis(notebook, topic, CARD, status=Status.PROMOTED)
    with ModelServer(lambda _: Fault.spent_quota()) as judges:
        judges.use(workspace, monkeypatch, roles=[Role.PREFILTER, Role.JUDGE])
        with pytest.raises(ModelError):
            run_topic(workspace, topic, Job(), JUNE)
        judges.answer = scripted_judges()

        run_topic(workspace, topic, Job(), JUNE)

    assert [match.final.score for match in notebook.verdicts.matches([hypothesis.id])] == [8]


@pytest.mark.parametrize("refused", ["Notes", "Update", "Ideas"])
def test_a_refusal_holds_nothing_up_and_is_not_asked_again(workspace, notebook, server, refused):
    topic, job = rlhf_topic(notebook), Job()
    server.answer = lambda call: (
        Fault.refusal() if call.schema_name == refused else scripted_engine(call)
    )

    windows = run_topic(workspace, topic, job, APRIL)

    assert windows[-1].span.end == APRIL
    assert all(notebook.knowledge.state(topic.id).changes(window.number) for window in windows)
    assert any("declined" in notice or "passed over" in notice for notice in job.progress.notices)
    server.calls.clear()
    assert (run_topic(workspace, topic, Job(), APRIL), server.calls) == ([], [])
