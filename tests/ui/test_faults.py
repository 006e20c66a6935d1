import json
import shutil
import subprocess
import sys
from datetime import date
from functools import partial

import pytest

from ckm_desktop.app.update import run_topic
from ckm_desktop.core.job import Job
from ckm_desktop.cycle.files import reword_claim
from ckm_desktop.library.reading_list import write_note
from ckm_desktop.ui.shell.lifetime import OnlyWindow
from tests.faults.workloads import PAPERS, PLAN, QUERY, opened, outcome
from tests.support.builders import add_topic
from tests.support.contents import assert_sound, files
from tests.ui.visitor import use_app

COMMANDS = """
import json, sys
from ckm_desktop.cli.main import ckm
for arguments in json.load(sys.stdin):
    ckm(arguments, standalone_mode=False)
"""


@pytest.fixture
def topic(notebook):
    notebook.papers.add(PAPERS)
    return add_topic(notebook, "human feedback", query=QUERY, plan=PLAN, paused=True)


def test_the_window_and_the_command_line_write_at_once(
    window, context, workspace, notebook, topic, settle, toasts
):
    run_topic(workspace, topic, Job(), topic.since)
    commands = [["run", topic.name], ["backup"]]
    commands += [["claim", "edit", topic.name, "C1", f"Command {n}."] for n in range(10)]
    commands += [["paper", "note", paper.id, "Command."] for paper in PAPERS[1:]]
    edits = 0
    with subprocess.Popen([sys.executable, "-c", COMMANDS], stdin=subprocess.PIPE) as other:
        other.stdin.write(json.dumps(commands).encode())
        other.stdin.close()
        while other.poll() is None:
            edits += 1
            context.edit(partial(write_note, workspace, PAPERS[0].id, f"Window {edits}."))
            context.edit(partial(reword_claim, workspace, topic, 2, f"Window {edits}."))
            settle()

    assert (other.returncode, toasts, edits > 1) == (0, [], True)
    assert_sound(notebook.folder)
    notes = [notebook.reading.note(paper.id) for paper in PAPERS]
    assert notes == [f"Window {edits}.", *["Command."] * (len(PAPERS) - 1)]
    written = b"".join(files(notebook.folder).values()).decode()
    assert ("Command 9." in written, f"Window {edits}." in written) == (True, True)
    assert files(notebook.folder, "**/*.conflict-*") == {}


def test_a_second_window_leaves_the_notebook_to_the_first(notebook, qtbot):
    first = OnlyWindow(notebook.folder)
    assert first.claim()
    with qtbot.waitSignal(first.woken, timeout=120_000):
        second = use_app()
    first.release()
    assert (second.returncode, "already open" in second.stderr) == (0, True)


def test_a_cycle_that_the_user_quits_resumes_to_the_same_end(notebook, topic, tmp_path):
    notebook.close()
    undisturbed = shutil.copytree(notebook.folder, tmp_path / "undisturbed")
    app = use_app("quit-mid-cycle")
    assert (app.returncode, "Traceback" in app.stderr) == (0, False)
    assert_sound(notebook.folder)

    ends = []
    for folder in (notebook.folder, undisturbed):
        with opened(folder, date.today()) as workspace:
            assert run_topic(workspace, topic, Job())
        ends.append({**outcome(folder), "preferences": "the window saves its size"})
    assert ends[0] == ends[1]
