import sys
from types import SimpleNamespace

import pytest

from ckm_desktop.core.errors import SourceError
from ckm_desktop.core.source import ONLINE_SOURCES, OnlineSource, Source, source_choices
from ckm_desktop.sources import Sources


def test_every_source_but_the_library_has_a_catalogue_of_its_own(monkeypatch, refusing_url):
    for source in set(Source) - {Source.LIBRARY}:
        monkeypatch.setenv(f"CKM_{source.upper()}_URL", refusing_url)
        assert Sources().catalogue(source).name == ONLINE_SOURCES[source].name


@pytest.mark.parametrize("source", [Source.LIBRARY, "pubmed"])
def test_no_other_is_taken_for_arxiv(source):
    with pytest.raises(SourceError, match="not an online source"):
        Sources().catalogue(source)


def test_a_descriptor_and_a_module_make_a_source(monkeypatch, refusing_url):
    module = SimpleNamespace(connect=lambda service, all_fields: service)
    monkeypatch.setitem(sys.modules, f"{Sources.__module__}.shelf", module)
    monkeypatch.setitem(ONLINE_SOURCES, "shelf", OnlineSource("Shelf", "shelf", refusing_url, 1))
    assert source_choices()["Shelf"] == ("shelf", False)
    with pytest.raises(SourceError, match="set CKM_SHELF_URL too"):
        Sources().catalogue("shelf")
    monkeypatch.setenv("CKM_SHELF_URL", f"{refusing_url}/shelf")
    assert Sources().catalogue("shelf").url == f"{refusing_url}/shelf"
