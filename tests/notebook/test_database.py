import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext

import pytest

from ckm_desktop.core.errors import CkmError
from ckm_desktop.notebook.database import Database
from tests.support.builders import paper


@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_waiting_edit_goes_before_the_next_commit_of_a_run(notebook, in_transaction):
    database = notebook.database
    database.execute("create table writes (who text)")

    def edit():
        with closing(database), database.transaction() if in_transaction else nullcontext():
            database.insert("writes", {"who": "user"})

    with ThreadPoolExecutor(1) as thread:
        with database.transaction():
            edited = thread.submit(edit)
            while not database._writers._next_writer.locked():
                time.sleep(0.001)
            database.insert("writes", {"who": "import"})
        with database.transaction():
            database.insert("writes", {"who": "import"})
        edited.result()
    assert database.column("select who from writes") == ["import", "user", "import"]


def test_a_lock_that_is_never_released_is_one_sentence(notebook, monkeypatch):
    monkeypatch.setattr("ckm_desktop.notebook.database.BUSY_SECONDS", 0.05)
    with closing(Database(notebook.database.path, private=True)) as other:
        with other.transaction(), pytest.raises(CkmError, match="locked by another program"):
            notebook.papers.add([paper(1)])
        assert notebook.papers.add([paper(1)])[0].added


def test_a_turn_that_never_comes_is_one_sentence(notebook, monkeypatch):
    monkeypatch.setattr("ckm_desktop.notebook.database.BUSY_SECONDS", 0.05)
    with ThreadPoolExecutor(1) as thread:
        with notebook.transaction(), pytest.raises(CkmError, match="busy with other work"):
            thread.submit(notebook.papers.add, [paper(1)]).result()
        assert thread.submit(notebook.papers.add, [paper(1)]).result()[0].added


def test_opening_a_notebook_does_not_load_numpy(notebook):
    opening = (
        "import pathlib, sys; from ckm_desktop.notebook import Notebook;"
        "Notebook(pathlib.Path(sys.argv[1])); sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", opening, notebook.folder], check=True)


_PAUSING_WRITER = """
import pathlib, sys
from ckm_desktop.notebook.database import Database
database = Database(pathlib.Path(sys.argv[1]))
def pause(sql):
    if sql.startswith("pragma wal_checkpoint"):
        print("checkpointing", flush=True)
        input()
database.connection.set_trace_callback(pause)
database.value("pragma wal_checkpoint")
"""


def test_no_commit_falls_within_the_checkpoint_of_another_process(notebook, monkeypatch):
    monkeypatch.setattr("ckm_desktop.notebook.database.BUSY_SECONDS", 0.05)
    command = [sys.executable, "-c", _PAUSING_WRITER, notebook.database.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline().strip() == b"checkpointing"
            assert notebook.papers.count() == 0
            with pytest.raises(CkmError, match="busy with other work"):
                notebook.papers.add([paper(1)])
        finally:
            other.kill()
    assert notebook.papers.add([paper(1)])[0].added


def test_the_vectors_of_an_earlier_model_give_way_to_the_present_ones(notebook):
    key = (b"digest", "")
    for model in ("a", "z", "m"):
        notebook.vectors.add(model, {key: model.encode()})
    assert notebook.database.column("select model from vectors") == ["m"]
    assert notebook.vectors.known("m", [b"digest"]) == {key: b"m"}
