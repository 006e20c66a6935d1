import os
import signal
import socket
import subprocess
import sys
from datetime import timedelta

import pytest

from ckm_desktop.app import schedule, update
from ckm_desktop.core.errors import ModelError, SourceError
from ckm_desktop.core.source import Source
from ckm_desktop.core.topic import JobOutcome
from ckm_desktop.ui.shell.lifetime import OnlyWindow
from ckm_desktop.ui.shell.scheduler import Scheduler
from ckm_desktop.ui.shell.tray import Tray
from ckm_desktop.workspace import Workspace
from tests.support.builders import add_topic, paper
from tests.support.mornings import bring_papers

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's displays and signals")


@pytest.fixture
def scheduler(context):
    return Scheduler(context)


@pytest.fixture
def notifications(window, scheduler, monkeypatch):
    texts = []
    monkeypatch.setattr(Tray, "showMessage", lambda _, title, text, icon: texts.append(text))
    monkeypatch.setattr(window, "isActiveWindow", lambda: False)
    monkeypatch.setattr(Tray, "_stay_or_quit", lambda _: None)
    Tray(window, scheduler)
    return texts


@pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)
def test_due_topics_run_once_and_are_announced_in_counts_alone(
    notebook, scheduler, notifications, settle, monkeypatch
):
    def cycle(workspace, topic, until, job):
        if topic.name == "offline":
            raise SourceError("No network.")
        bring_papers(workspace, topic, [paper(1, "<b>Reward</b> models")])
        return []

    monkeypatch.setattr(update, "run_cycle", cycle)
    monkeypatch.setattr(update, "refresh", lambda *_: None)
    for name in ("<i>online</i>", "offline"):
        add_topic(notebook, name)
    for _ in range(2):
        scheduler.run_due()
        settle()
    assert notifications == ["1 new paper. 1 topic could not be updated; Today says why."]


@pytest.mark.qt_log_ignore(".*systemTrayWindowChanged", extend=True)
def test_new_papers_are_announced_while_the_model_goes_on_failing(
    notebook, scheduler, notifications, settle, monkeypatch
):
    def cycle(*_):
        raise ModelError("No key.")

    monkeypatch.setattr(update, "run_cycle", cycle)
    monkeypatch.setattr(schedule, "_FIRST_WAIT", timedelta(0))
    add_topic(notebook)
    for number in (1, 2):
        notebook.papers.add([paper(number, f"Reward models {number}")])
        scheduler.run_due()
        settle()
    assert notifications[1:] == ["2 new papers."]


def test_a_run_that_the_user_cancels_is_not_restarted_that_day(
    context, notebook, scheduler, settle, monkeypatch
):
    monkeypatch.setattr(update, "run_cycle", lambda *arguments: arguments[-1].sleep(600))
    context.run_topic(add_topic(notebook)).cancel()
    settle()
    scheduler.run_due()
    settle(2000)
    assert context.cycles == {}


def test_a_change_by_the_command_line_reaches_the_window(window, scheduler, settle):
    scheduler.look_outside()
    settle()
    add_topic(Workspace().notebook, "from outside")
    scheduler.look_outside()
    settle()
    assert window.sidebar.entries[-1].text == "from outside"


def test_a_second_start_wakes_the_first(notebook, qtbot):
    first, second = OnlyWindow(notebook.folder), OnlyWindow(notebook.folder)
    assert first.claim()
    with qtbot.waitSignal(first.woken):
        assert not second.claim()
    first.release()
    assert second.claim()
    second.release()


@on_linux
def test_no_display_gets_one_sentence(ckm, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "There is no display" in ckm.error()


def start_app():
    command = [sys.executable, "-m", "ckm_desktop"]
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def test_a_notebook_that_cannot_open_gets_one_sentence(tmp_path):
    (tmp_path / "notebook").write_text("a file, not a folder")
    with start_app() as app:
        [line] = app.communicate(timeout=60)[1].splitlines()
    assert (app.returncode, "cannot be used" in line) == (1, True)


@on_linux
def test_the_app_quits_cleanly_in_the_middle_of_a_cycle(notebook, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent_arxiv:
        port = silent_arxiv.getsockname()[1]
        monkeypatch.setenv("CKM_ARXIV_URL", f"http://127.0.0.1:{port}/api/query")
        add_topic(notebook, source=Source.ARXIV)
        silent_arxiv.settimeout(60)
        with start_app() as app:
            try:
                with silent_arxiv.accept()[0]:
                    app.send_signal(signal.SIGTERM)
                    errors = app.communicate(timeout=20)[1]
            finally:
                app.kill()
    assert (app.returncode, "Traceback" in errors) == (0, False)
    assert [item.outcome for item in notebook.activity.recent(5)] == [JobOutcome.CANCELLED]


def test_today_opens_without_loading_the_engines_or_heavy_libraries():
    script = (
        "import sys, ckm_desktop.ui.shell.lifetime, ckm_desktop.ui.shell.today; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"ckm_desktop.llm", "httpx2", "markdown_it", "matplotlib", "numpy", "scipy"}
    heavy |= {"ckm_desktop.cycle.builtin", "ckm_desktop.cycle.prompted"}
    assert not heavy.intersection(loaded)
