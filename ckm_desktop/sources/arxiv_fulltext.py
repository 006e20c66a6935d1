"""The body of a paper's first version: from arXiv's HTML, else from its PDF."""

from urllib.parse import urljoin

import lxml.etree
import lxml.html

from ckm_desktop.domain.compute import Compute
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.fulltext import FullText, Section, body_of
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.text import one_line
from ckm_desktop.sources.web import OversizeError, Service

_ABSENT = (404, 410, 500)  # arXiv answers 500 for a PDF that it could not make
_ASIDES = {"ltx_abstract", "ltx_appendix", "ltx_authors", "ltx_note", "ltx_tag_section"}


class ArxivFullText:
    def __init__(self, service: Service) -> None:
        self._service = service

    def fetch(self, arxiv_id: str, compute: Compute, job: Job) -> FullText:
        """Empty if arXiv has none. The abstract will serve, so a failure is not retried."""
        page = self._download(f"/html/{arxiv_id}v1", "text/html", job)
        if page and (body := compute.run(job, html_body, page)):
            return body
        pdf = self._download(f"/pdf/{arxiv_id}v1", "application/pdf", job)
        if pdf and not pdf.startswith(b"%PDF"):
            raise self._service.incomplete()
        return compute.run(job, pdf_body, pdf) if pdf else ()

    def _download(self, path: str, kind: str, job: Job) -> bytes:
        try:
            reply = self._service.get(urljoin(self._service.url, path), {"Accept": kind}, job)
        except OversizeError:
            return b""
        if reply.status != 200 and reply.status not in _ABSENT:
            raise self._service.failure(reply)
        return reply.body.strip() if reply.status == 200 else b""


def pdf_body(content: bytes) -> FullText:
    from ckm_desktop.sources.pdf import read_pdf

    try:
        return read_pdf(content, "").body
    except CkmError:
        return ()


def html_body(content: bytes) -> FullText:
    """The running text of a LaTeXML page, with each formula as its LaTeX."""
    page = lxml.etree.fromstring(content, lxml.html.HTMLParser(encoding="utf-8"))
    if page is None or (article := page.find(".//article")) is None:
        return ()
    for formula in list(article.iter("math")):
        latex, tail = formula.get("alttext", ""), formula.tail
        formula.clear()
        formula.text, formula.tail = f"${latex}$", tail
    for element in article.iter("span", "div", "section"):
        if _ASIDES.intersection(element.get("class", "").split()):
            element.tag = "aside"
    lxml.etree.strip_elements(article, "aside", "figure", "table", with_tail=False)
    sections: list[tuple[str, list[str]]] = [("", [])]
    for element in article.iter("h2", "p"):
        text = one_line("".join(map(str, element.itertext())))
        if element.tag == "h2":
            sections.append((text, []))
        elif text:
            sections[-1][1].append(text)
    return body_of([Section(heading, "\n".join(lines)) for heading, lines in sections])
