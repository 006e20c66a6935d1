"""Where papers come from: arXiv, OpenAlex and the user's files."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING

from ckm_desktop.domain.errors import CkmError, SourceError
from ckm_desktop.domain.topic import Source

if TYPE_CHECKING:
    from ckm_desktop.sources.arxiv_api import Arxiv
    from ckm_desktop.sources.arxiv_fulltext import ArxivFullText
    from ckm_desktop.sources.catalogue import Catalogue
    from ckm_desktop.sources.openalex import OpenAlex
    from ckm_desktop.sources.web import Service

ARXIV_URL = "https://export.arxiv.org/api/query"
ARXIV_PACE = 3.0  # seconds between requests, from arXiv's terms of use
OPENALEX_URL = "https://api.openalex.org"
OPENALEX_PACE = 0.1


class Sources:
    """The online sources that the environment names. Each client loads on first use."""

    @property
    def has_openalex(self) -> bool:
        return bool(os.environ.get("CKM_OPENALEX_URL") or not os.environ.get("CKM_ARXIV_URL"))

    def require(self, source: Source) -> None:
        if source is Source.OPENALEX and not self.has_openalex:
            raise SourceError(
                "OpenAlex is off while CKM_ARXIV_URL is set; "
                "set CKM_OPENALEX_URL too, or choose another source."
            )

    def catalogue(self, source: Source, *, all_fields: bool = False) -> Catalogue:
        return self.openalex(all_fields=all_fields) if source is Source.OPENALEX else self.arxiv

    @cached_property
    def arxiv(self) -> Arxiv:
        from ckm_desktop.sources.arxiv_api import Arxiv

        return Arxiv(self._arxiv_service)

    @cached_property
    def full_text(self) -> ArxivFullText:
        from ckm_desktop.sources.arxiv_fulltext import ArxivFullText

        return ArxivFullText(self._arxiv_service)

    def openalex(self, *, all_fields: bool = False) -> OpenAlex:
        from ckm_desktop.sources.openalex import OpenAlex

        self.require(Source.OPENALEX)
        service = _service("OpenAlex", OPENALEX_URL, OPENALEX_PACE)
        return OpenAlex(service, os.environ.get("OPENALEX_API_KEY", "").strip(), all_fields)

    @cached_property
    def _arxiv_service(self) -> Service:
        return _service("arXiv", ARXIV_URL, ARXIV_PACE)


def _service(name: str, url: str, pace: float) -> Service:
    """CKM_<NAME>_URL names another server. Only then may CKM_<NAME>_PACE change the pace."""
    from ckm_desktop.sources.web import Service

    prefix = f"CKM_{name.upper()}"
    if not (other := os.environ.get(f"{prefix}_URL")):
        return Service(name, url, pace)
    if not other.startswith(("http://", "https://")):
        raise CkmError(f"{prefix}_URL is not a web address; start it with http:// or https://.")
    try:
        return Service(name, other, float(os.environ.get(f"{prefix}_PACE", pace)))
    except ValueError:
        raise CkmError(f"{prefix}_PACE is not a number; give it in seconds.") from None
