import json
import os
import socket
from datetime import date

import pytest
from click.testing import CliRunner

from ckm_desktop.cli.main import ckm as root_command
from ckm_desktop.core.settings import EmbedderChoice, Settings
from ckm_desktop.core.source import ONLINE_SOURCES
from ckm_desktop.llm.provider import MODEL_PROVIDERS, describe
from ckm_desktop.workspace import Workspace
from tests.support.arxiv_server import arxiv_server  # noqa: F401
from tests.support.openalex_server import openalex_server  # noqa: F401

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

TODAY = date(2025, 1, 15)

# A service's SDK reads more variables than its key, so all that begin like the key are cleared.
SERVICE_PREFIXES = (
    *(key.removesuffix("API_KEY") for p in MODEL_PROVIDERS for key in describe(p).key_variables),
    *(f"{own}{source.name}_" for source in ONLINE_SOURCES for own in ("", "CKM_")),
)


@pytest.fixture(scope="session")
def refusing_url():
    """An address of our own at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def offline(monkeypatch, refusing_url):
    """Both sources are on, and refuse connections."""
    monkeypatch.setenv("CKM_ARXIV_URL", refusing_url)
    monkeypatch.setenv("CKM_OPENALEX_URL", refusing_url)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch, refusing_url):
    """Keep every test away from the user's notebook, keys and folders, and from real services."""
    for name in [name for name in os.environ if name.startswith(SERVICE_PREFIXES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CKM_NOTEBOOK", str(tmp_path / "notebook"))
    monkeypatch.setenv("CKM_ARXIV_URL", f"{refusing_url}/api/query")
    monkeypatch.setenv("CKM_ARXIV_PACE", "0")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for provider in MODEL_PROVIDERS:
        if not describe(provider).takes_address:
            monkeypatch.setenv(f"CKM_{provider.name}_URL", refusing_url)
    monkeypatch.setenv("CKM_CHATGPT_AUTH_URL", refusing_url)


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
