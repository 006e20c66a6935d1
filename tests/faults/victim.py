"""Run work in a forked process, and have a fault strike it at a chosen point."""

import os
import pickle
import resource
import signal
import sqlite3
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from ckm_desktop.core.errors import CkmError

_FILE_EVENTS = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "shutil.copyfile"}
_WRITES = ("begin", "commit", "create", "alter", "delete", "drop", "insert", "update")
_STUCK_SECONDS = 300


@dataclass
class Fate:
    acknowledged: list = field(default_factory=list)
    killed: bool = False
    refusal: str = ""  # the sentence of a CkmError
    crash: str = ""  # the traceback of any other
    steps: int = 0
    seconds: float = 0.0  # of CPU


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    """From now on files can be made, but take no byte."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def forked(work, *, at_step=None, fault=kill, after_seconds=None):
    """Call `work(acknowledge)`. A step is a change to a file or a statement that writes.

    A fault at a step falls between two writes; the timer's kill can fall inside one.
    """
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            _live(work, writing, at_step, fault, after_seconds)
        finally:
            os._exit(0)
    os.close(writing)
    fate = Fate()
    with os.fdopen(reading, "rb") as pipe, suppress(EOFError):
        while True:
            name, value = pickle.load(pipe)
            setattr(fate, name, [*fate.acknowledged, value] if name == "acknowledged" else value)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    fate.killed = -status in (signal.SIGKILL, signal.SIGPROF)
    if status and not fate.killed:
        fate.crash = f"The process hung or died, with status {status}."
    return fate


def _live(work, pipe, at_step, fault, after_seconds):
    def tell(name, value):
        os.write(pipe, pickle.dumps((name, value)))

    steps, start = count(), time.process_time()
    _on_each_step(lambda: next(steps) == at_step and fault())
    signal.alarm(_STUCK_SECONDS)
    if after_seconds:
        signal.setitimer(signal.ITIMER_PROF, after_seconds)  # unhandled, it ends the process
    try:
        work(lambda edit: tell("acknowledged", edit))
    except CkmError as error:
        tell("refusal", str(error))
    except Exception:
        tell("crash", traceback.format_exc())
    tell("steps", next(steps))
    tell("seconds", time.process_time() - start)


def _on_each_step(step):
    def audit(event, arguments):
        opened_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in _FILE_EVENTS or opened_to_write:
            step()

    def connect(*arguments, connect=sqlite3.connect, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda sql: sql.lower().lstrip().startswith(_WRITES) and step()
        )
        return connection

    sys.addaudithook(audit)
    sqlite3.connect = connect
