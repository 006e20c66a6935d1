import json
import os
from datetime import date

import pytest
from click.testing import CliRunner

from ckm_desktop.cli.main import ckm as root_command
from ckm_desktop.domain.settings import EmbedderChoice, Settings
from ckm_desktop.workspace import Workspace

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

TODAY = date(2025, 1, 15)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Keep every test away from the user's notebook, keys and folders, and from real services."""
    monkeypatch.setenv("CKM_NOTEBOOK", str(tmp_path / "notebook"))
    monkeypatch.setenv("CKM_ARXIV_URL", "http://127.0.0.1:9/api/query")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in ("OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "CKM_OPENALEX_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def workspace():
    """A new notebook that ranks by words alone, on a fixed day."""
    workspace = Workspace(today=lambda: TODAY)
    workspace.notebook.preferences.save_settings(Settings(embedder=EmbedderChoice("none")))
    yield workspace
    workspace.notebook.database.close()


@pytest.fixture
def notebook(workspace):
    return workspace.notebook


class CommandLine:
    def run(self, *arguments):
        return CliRunner().invoke(root_command, list(map(str, arguments)), catch_exceptions=False)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    def error(self, *arguments):
        result = self.run(*arguments)
        assert result.exit_code != 0
        return result.stderr.splitlines()[-1]


@pytest.fixture
def ckm(workspace):
    """The command line, on the same notebook as `workspace`."""
    return CommandLine()
