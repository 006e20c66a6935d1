import os
import subprocess
import sys

from tests.support.embedding import use_model

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
EMBEDDING = """
from ckm_desktop.core.job import Job
from ckm_desktop.app.workers import WorkerPool
from ckm_desktop.workspace import Workspace
from huggingface_hub import constants

assert constants.HF_HUB_DISABLE_TELEMETRY
for text, compute in (("here", None), ("in a worker", WorkerPool())):
    assert Workspace(compute=compute).vectors.of_texts([text], Job()).shape == (1, 384)
"""


def test_importing_the_app_switches_telemetry_off_whatever_was_set():
    script = f"import ckm_desktop, os; print(*map(os.getenv, {SWITCHES}))"
    environment = {**os.environ, **dict.fromkeys(SWITCHES, "0")}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split() == ["1", "1"]


def test_embedding_leaves_no_device_id(workspace, tmp_path):
    from huggingface_hub.constants import HF_HUB_CACHE

    use_model(workspace)
    home = tmp_path / "home"
    places = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}
    subprocess.run([sys.executable, "-c", EMBEDDING], env={**os.environ, **places}, check=True)
    assert not list(home.rglob("Microsoft"))
