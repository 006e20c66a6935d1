"""Where papers come from: the online sources of `core/source.py`, and the user's files."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING, cast

from ckm_desktop.core.errors import CkmError, SourceError
from ckm_desktop.core.source import ONLINE_SOURCES, Source

if TYPE_CHECKING:
    from ckm_desktop.sources.arxiv_api import Arxiv, ArxivFullText
    from ckm_desktop.sources.catalogue import Catalogue
    from ckm_desktop.sources.openalex import OpenAlex
    from ckm_desktop.sources.web import Service


class Sources:
    """The online sources that the environment names. Each client loads on first use."""

    def __init__(self) -> None:
        self._services: dict[tuple[Source, str, float], Service] = {}

    def require(self, source: Source) -> None:
        """Whoever points the app at a stand-in for arXiv expects it to reach no other server."""
        online = ONLINE_SOURCES.get(source)
        if online and _setting(Source.ARXIV, "URL") and not _setting(source, "URL"):
            raise SourceError(
                f"{online.name} is off while CKM_ARXIV_URL is set; "
                f"set {_variable(source, 'URL')} too, or choose another source."
            )

    def catalogue(self, source: Source, *, all_fields: bool = False) -> Catalogue:
        service = self._service(source)
        module = import_module(f"{__name__}.{ONLINE_SOURCES[source].module}")
        return cast("Catalogue", module.connect(service, all_fields))

    @property
    def arxiv(self) -> Arxiv:
        return cast("Arxiv", self.catalogue(Source.ARXIV))

    def openalex(self, *, all_fields: bool = False) -> OpenAlex:
        return cast("OpenAlex", self.catalogue(Source.OPENALEX, all_fields=all_fields))

    @property
    def full_text(self) -> ArxivFullText:
        from ckm_desktop.sources.arxiv_api import ArxivFullText

        return ArxivFullText(self._service(Source.ARXIV))

    def _service(self, source: Source) -> Service:
        from ckm_desktop.sources.web import Service

        if source not in ONLINE_SOURCES:
            raise SourceError(f"“{source}” is not an online source; choose another.")
        self.require(source)
        url, pace = _address(source)
        if (key := (source, url, pace)) not in self._services:
            self._services[key] = Service(ONLINE_SOURCES[source].name, url, pace)
        return self._services[key]


def _address(source: Source) -> tuple[str, float]:
    """CKM_<SOURCE>_URL names another server. Only then may CKM_<SOURCE>_PACE change the pace."""
    online = ONLINE_SOURCES[source]
    if not (url := _setting(source, "URL")):
        return online.url, online.pace
    if not url.startswith(("http://", "https://")):
        raise CkmError(
            f"{_variable(source, 'URL')} is not a web address; start it with http:// or https://."
        )
    try:
        return url, float(_setting(source, "PACE") or online.pace)
    except ValueError:
        variable = _variable(source, "PACE")
        raise CkmError(f"{variable} is not a number; give it in seconds.") from None


def _variable(source: Source, setting: str) -> str:
    return f"CKM_{source.upper()}_{setting}"


def _setting(source: Source, setting: str) -> str:
    return os.environ.get(_variable(source, setting), "")
