import pytest

from tests.support.openalex_server import openalex_server  # noqa: F401


@pytest.fixture
def offline(monkeypatch, refusing_url):
    """Both sources are on, and refuse connections."""
    monkeypatch.setenv("CKM_ARXIV_URL", refusing_url)
    monkeypatch.setenv("CKM_OPENALEX_URL", refusing_url)
