import errno
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ckm_desktop import __main__ as program
from ckm_desktop.app import error_log
from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.cli import today
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.job import Job
from ckm_desktop.core.source import Source
from tests.support.builders import add_topic, paper

SECRET = "sk-planted-0f3a9c7e51b2d846"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture
def log(tmp_path, monkeypatch):
    path = tmp_path / "logs/errors.log"
    monkeypatch.setattr(error_log, "log_path", lambda: path)
    monkeypatch.delenv("CKM_TRACEBACK", raising=False)
    return path


@pytest.fixture
def failing(monkeypatch, log):
    """Call it to run the program with a command that raises this error."""

    def run(error):
        def fail():
            raise error from KeyError(SECRET)

        monkeypatch.setattr(today, "Workspace", fail)
        monkeypatch.setattr(sys, "argv", ["ckm", "today"])
        with pytest.raises(SystemExit) as ending:
            program.main()
        return ending.value.code

    return run


def start(*arguments, **variables):
    command, pipe = [sys.executable, "-m", "ckm_desktop", *arguments], subprocess.PIPE
    # A shell's background job ignores Ctrl+C, and its children would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen(command, stdout=pipe, stderr=pipe, env=os.environ | variables)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (ValueError(SECRET), "ValueError"),
        (EOFError(SECRET), "RuntimeError"),
        (OSError(errno.ENOSPC, SECRET, SECRET), f"OSError ({os.strerror(errno.ENOSPC)})"),
        (ModuleNotFoundError(SECRET, name="scipy"), "ModuleNotFoundError (scipy)"),
    ],
)
def test_a_bug_gets_one_sentence_and_a_log_without_its_message(failing, log, error, kind):
    [sentence] = failing(error).splitlines()
    logged = log.read_text(encoding="utf-8")

    assert sentence.startswith(f"Error: An unexpected {kind} stopped")
    assert str(log) in sentence
    assert "KeyError\n" in logged
    assert "raise error from KeyError(SECRET)" in logged
    assert SECRET not in sentence + logged


def test_a_developer_can_have_the_traceback(failing, monkeypatch):
    monkeypatch.setenv("CKM_TRACEBACK", "1")
    with pytest.raises(ZeroDivisionError):
        failing(ZeroDivisionError())


def test_a_log_that_cannot_be_written_is_no_second_error(failing, log):
    log.parent.write_text("a file, not a folder")
    assert "the log cannot be written either" in failing(ValueError())


def test_a_known_failure_is_not_logged_and_cannot_drive_the_terminal(failing, log, capsys):
    assert failing(CkmError("No \x1b[2Jpaper; add one.")) == 1
    assert capsys.readouterr().err == "Error: No [2Jpaper; add one.\n"
    assert not log.exists()


def test_the_log_keeps_its_newest_part(log):
    log.parent.mkdir()
    log.write_text("old\n" * 100_000)
    error_log.log_unexpected(LookupError())
    logged = log.read_text(encoding="utf-8")
    assert (len(logged), logged.split()[-1]) == (200_000, "LookupError")


def test_the_log_shows_where_a_worker_process_failed(log):
    compute = WorkerPool()
    with pytest.raises(ValueError, match=SECRET) as raised:
        compute.run(Job(), signal.Signals, SECRET)
    compute.close()
    error_log.log_unexpected(raised.value)
    assert "in _serve" in log.read_text(encoding="utf-8")
    assert SECRET not in log.read_text(encoding="utf-8")


def test_output_is_utf8_whatever_the_code_page(notebook):
    notebook.papers.add([paper(1, "β-decay in 東京")])
    with start("papers", PYTHONIOENCODING="cp1252") as process:
        assert "β-decay in 東京" in process.stdout.read().decode()


@posix
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(notebook, tmp_path, form):
    notebook.papers.add([paper(1, "Any paper")])
    with start("papers", *form) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert not any(tmp_path.rglob("errors.log"))


@posix
def test_a_closed_pipe_for_progress_is_not_logged_as_a_bug(tmp_path):
    with start("papers", "no such topic") as process:
        process.stderr.close()
    assert process.returncode
    assert not any(tmp_path.rglob("errors.log"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_gets_one_sentence(log):
    with Path("/dev/full").open("wb") as full:
        command = [sys.executable, "-m", "ckm_desktop", "--version"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    [sentence] = done.stderr.splitlines()
    assert (done.returncode, os.strerror(errno.ENOSPC) in sentence) == (1, True)


@posix
def test_ctrl_c_stops_a_run_in_one_line(notebook, ckm):
    add_topic(notebook, source=Source.ARXIV)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/api/query"
        with start("run", CKM_ARXIV_URL=url) as process, silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1].decode()

    assert process.returncode == 130
    assert errors.endswith("\nStopped; what was saved before is safe.\n")
    assert "Traceback" not in errors
    assert [job["outcome"] for job in ckm.json("activity")] == ["cancelled"]
