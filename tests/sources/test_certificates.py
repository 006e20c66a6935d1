"""Sources trust what the system trusts, and nothing else."""

import ssl
import sys

import pytest
import trustme

from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.sources.web import Service
from tests.support.loopback import LoopbackServer


class SecureServer(LoopbackServer):
    def __init__(self, authority, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(host).configure_cert(context)
        super().__init__(context)

    def respond(self, path, parameters, headers):
        return 200, b"papers", {}


@pytest.fixture
def campus(tmp_path, monkeypatch):
    """An authority that is in OpenSSL's store and in no Python package's."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "store.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "store.pem"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return authority


def fetch(server):
    return Service("arXiv", server.origin, 0).get(server.origin, {}, Job()).body


def test_a_certificate_from_an_authority_in_the_store_is_trusted(campus):
    with SecureServer(campus, "127.0.0.1") as server:
        assert fetch(server) == b"papers"


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the store is not a file")
def test_with_no_variable_set_the_systems_store_is_read(campus, monkeypatch, tmp_path):
    monkeypatch.delenv("SSL_CERT_FILE")
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    paths = ssl.get_default_verify_paths()._replace(openssl_cafile=str(tmp_path / "store.pem"))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    with SecureServer(campus, "127.0.0.1") as server:
        assert fetch(server) == b"papers"


@pytest.mark.parametrize("fault", ["authority", "host"])
def test_any_other_certificate_is_refused_and_named_as_the_cause(campus, fault):
    issued = (trustme.CA(), "127.0.0.1") if fault == "authority" else (campus, "other.invalid")
    with SecureServer(*issued) as server, pytest.raises(SourceError, match="not trust the cert"):
        fetch(server)


def test_a_store_that_is_not_there_is_named(campus, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with SecureServer(campus, "127.0.0.1") as server, pytest.raises(SourceError, match="SSL_CERT"):
        fetch(server)
