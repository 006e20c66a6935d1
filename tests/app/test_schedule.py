import plistlib
import sys
from datetime import UTC, datetime, timedelta

import pytest

from ckm_desktop.app import desktop
from ckm_desktop.app.schedule import due_topics, recorded
from ckm_desktop.core.errors import CancelledError, CkmError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import JobOutcome, Schedule, TopicKind
from tests.conftest import TODAY
from tests.support.builders import add_topic
from tests.support.mornings import record_cycle


def due_after(workspace, days, hour=9):
    workspace.today = lambda: TODAY + timedelta(days=days)
    return [topic.name for topic in due_topics(workspace, datetime.now(UTC).replace(hour=hour))]


@pytest.mark.parametrize(
    ("days", "hour", "due"),
    [
        (0, 23, []),
        (1, 0, []),
        (1, 5, ["daily"]),
        (2, 0, ["daily"]),
        (6, 9, ["daily"]),
        (7, 9, ["daily", "weekly"]),
        (40, 1, ["daily", "weekly"]),
        (-1, 9, []),
        (-300, 9, ["daily", "weekly"]),
    ],
)
def test_topics_fall_due_by_their_schedule(workspace, notebook, days, hour, due):
    for schedule in Schedule:
        record_cycle(workspace, add_topic(notebook, schedule.value, schedule=schedule))
    assert due_after(workspace, days, hour) == due


def test_one_cycle_catches_up_a_month_away(workspace, notebook):
    record_cycle(workspace, topic := add_topic(notebook))
    assert due_after(workspace, 30) == [topic.name]
    record_cycle(workspace, topic)
    assert due_after(workspace, 30) == []


def test_only_tracked_topics_that_are_not_paused_are_scheduled(workspace, notebook):
    add_topic(notebook, "paused", paused=True)
    add_topic(notebook, "trashed", trashed=True)
    add_topic(notebook, "sample", kind=TopicKind.SAMPLE)
    add_topic(notebook, "backtest", kind=TopicKind.BACKTEST)
    add_topic(notebook, "just added", created=TODAY)
    assert due_after(workspace, 0) == []
    assert due_after(workspace, 1) == ["just added"]


@pytest.mark.parametrize(("failures", "minutes"), [(1, 15), (2, 30), (4, 120), (60, 480)])
def test_the_wait_doubles_after_each_failure(workspace, notebook, failures, minutes):
    topic = add_topic(notebook)
    for _ in range(failures):
        record_cycle(workspace, topic, SourceError("No network."))
    [last] = notebook.activity.recent(1)
    assert due_topics(workspace, last.started + timedelta(minutes=minutes - 1)) == []
    assert due_topics(workspace, last.started + timedelta(minutes=minutes + 1)) == [topic]


def test_a_cycle_cancelled_by_quitting_resumes_at_the_next_start(workspace, notebook):
    record_cycle(workspace, topic := add_topic(notebook), CancelledError())
    assert due_topics(workspace) == [topic]


def test_each_job_is_recorded_with_its_own_spending_and_failure(ckm, workspace, notebook):
    job = Job()
    with recorded(workspace, "First", None, job):
        job.spend(100, 0.25)
    job.report("Reading")
    with pytest.raises(CkmError), recorded(workspace, "Second", None, job):  # noqa: PT012
        job.spend(7, 0.5)
        raise CkmError("The key is wrong; replace it.")
    second, first = notebook.activity.recent(5)
    assert (first.outcome, first.tokens, first.cost) == (JobOutcome.DONE, 100, 0.25)
    assert (second.outcome, second.tokens, second.stage) == (JobOutcome.FAILED, 7, "Reading")
    assert "Second. The key is wrong; replace it." in ckm.run("activity").stdout


def test_the_history_never_quotes_an_unknown_exception(workspace, notebook):
    with pytest.raises(KeyError), recorded(workspace, "Job", None, Job()):
        raise KeyError("planted-key")
    [item] = notebook.activity.recent(5)
    assert item.reason == "An unexpected KeyError stopped it; try again."


@pytest.mark.skipif(sys.platform != "linux", reason="writes a desktop entry")
def test_start_at_login_on_linux(tmp_path, monkeypatch):
    monkeypatch.setenv("CKM_NOTEBOOK", "/notes/100% $mine")
    desktop.set_start_at_login(True)
    entry = (tmp_path / "config/autostart/ckm-desktop.desktop").read_text()
    assert entry.endswith('"tray" "--notebook" "/notes/100%% \\\\$mine"\n')
    assert desktop.starts_at_login()
    desktop.set_start_at_login(False)
    assert not desktop.starts_at_login()


@pytest.mark.skipif(sys.platform == "win32", reason="moves the home folder by HOME")
def test_start_at_login_on_macos(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    desktop.set_start_at_login(True)
    agent = plistlib.loads((tmp_path / "Library/LaunchAgents/ckm-desktop.plist").read_bytes())
    assert agent["RunAtLoad"]
    assert agent["ProgramArguments"][1:4] == ["-m", "ckm_desktop", "tray"]
