import pytest

from ckm_desktop.core.settings import Role
from tests.support.keyrings import no_keyring, system_keyring
from tests.support.model_server import ModelServer

__all__ = ["no_keyring", "system_keyring"]


@pytest.fixture
def server():
    with ModelServer(lambda call: {"text": call.material}) as server:
        yield server


@pytest.fixture(params=["openai", "gemini", "compatible"])
def provider(request):
    return request.param


@pytest.fixture
def connect(server, workspace, monkeypatch):
    """Call it for a model that `server` plays."""

    def connect(provider="openai", topic_id=None, **choice):
        server.use(workspace, monkeypatch, provider, **choice)
        return workspace.model(Role.EXTRACT, topic_id)

    return connect
