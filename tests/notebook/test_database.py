import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from threading import Event

import pytest


@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_waiting_edit_goes_before_the_next_commit_of_a_run(notebook, in_transaction):
    database, waiting = notebook.database, Event()
    database.execute("create table writes (who text)")

    def edit():
        with closing(database):
            database.connection.set_trace_callback(lambda _: waiting.set())
            with database.transaction() if in_transaction else nullcontext():
                database.insert("writes", {"who": "user"})

    with ThreadPoolExecutor(1) as thread:
        with database.transaction():
            edited = thread.submit(edit)
            waiting.wait()
            time.sleep(0.05)  # into one of SQLite's longer pauses
            database.insert("writes", {"who": "import"})
        with database.transaction():
            database.insert("writes", {"who": "import"})
        edited.result()
    assert database.column("select who from writes") == ["import", "user", "import"]


def test_opening_a_notebook_does_not_load_numpy(notebook):
    opening = (
        "import pathlib, sys; from ckm_desktop.notebook import Notebook;"
        "Notebook(pathlib.Path(sys.argv[1])); sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", opening, notebook.folder], check=True)
