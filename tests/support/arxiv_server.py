"""arXiv's query API and full text on loopback, over any papers, with faults on demand."""

import re
import time
from collections import deque
from datetime import date, datetime
from xml.sax.saxutils import escape

import pytest

from ckm_desktop.text.query import Group, Term, parse_query
from ckm_desktop.text.words import stem, words
from tests.support.loopback import LoopbackServer

FAULTS = ("406", "429", "500", "503", "empty", "short", "cut", "dropped", "html")
_DATED = re.compile(r"(.*) AND submittedDate:\[(\d{12}) TO (\d{12})\]")
_TOKEN = re.compile(r'[()]|\w+:"[^"]*"|[^\s()]+')


class ArxivServer(LoopbackServer):
    def __init__(self, papers=()):
        super().__init__()
        self.url = f"{self.origin}/api/query"
        self.papers = list(papers)
        self.today = date.max
        self.announced = {}  # by id; a paper is hidden until then, by default its own date
        self.comments = {}  # by id
        self.files = {}  # bytes or a status, by path: "/html/2401.00001v1", "/pdf/2401.00001v1"
        self.faults = deque()  # one for each request: FAULTS, "400", "zero", "hang" or "ok"
        self.requests = []  # each one's parameters, with its "path", "headers" and "time"
        self.served = 0  # entries

    def use(self, monkeypatch):
        """Point the app here, with no pause between requests."""
        monkeypatch.setenv("CKM_ARXIV_URL", self.url)
        monkeypatch.setenv("CKM_ARXIV_PACE", "0")

    def respond(self, path, parameters, headers):
        self.requests.append({**parameters, "path": path, "headers": headers, "time": time.time()})
        fault = self.faults.popleft() if self.faults else "ok"
        if fault == "hang":
            self.closing.wait()
        if fault in ("hang", "dropped"):
            return None
        if fault == "400":
            return (
                400,
                _feed(1, ["<entry><title>Error</title><summary>bad field</summary></entry>"]),
                {},
            )
        if fault.isdigit():
            return int(fault), b"Rate exceeded.", {}
        if fault == "html":
            return 200, b"<html><body>Sign in to this network</body></html>", {}
        if path != "/api/query":
            found = self.files.get(path, 404)
            return (found, b"", {}) if isinstance(found, int) else (200, found, {})
        start, size = int(parameters["start"]), int(parameters["max_results"])
        if start + size > 10_000:
            return 400, _feed(0, []), {}
        matches = [] if fault == "zero" else self._search(parameters)
        page = matches[start : start + size][: {"empty": 0, "short": -1}.get(fault)]
        self.served += len(page)
        body = _feed(len(matches), [self._entry(paper) for paper in page])
        return 200, body[: -30 if fault == "cut" else None], {}

    def _search(self, parameters):
        shown = [p for p in self.papers if self.announced.get(p.id, p.published) <= self.today]
        if "id_list" in parameters:
            return [paper for paper in shown if paper.arxiv_id in parameters["id_list"].split(",")]
        text, *ends = _DATED.fullmatch(parameters["search_query"]).groups()
        first, last = (datetime.strptime(end + "Z", "%Y%m%d%H%M%z").date() for end in ends)
        query = _as_arxiv_groups(deque(_TOKEN.findall(text)))
        found = [p for p in shown if first <= p.published <= last and _matches(query, p)]
        found.sort(
            key=lambda p: (p.published, p.id), reverse=parameters["sortOrder"] != "ascending"
        )
        if parameters["sortBy"] == "relevance":
            found.sort(key=lambda paper: not _matches(query, paper, only="ti"))
        return found

    def _entry(self, paper):
        return (
            f"<entry><id>http://arxiv.org/abs/{paper.arxiv_id}v{paper.text_version or 2}</id>"
            f"<title>{escape(paper.title)}</title><summary>{escape(paper.abstract)}</summary>"
            f"<published>{paper.published}T12:00:00Z</published>"
            f"<updated>{paper.published}T12:00:00Z</updated>"
            f"<arxiv:comment>{escape(self.comments.get(paper.id, ''))}</arxiv:comment>"
            + "".join(f"<author><name>{escape(name)}</name></author>" for name in paper.authors)
            + "".join(f'<category term="{name}"/>' for name in paper.categories)
            + "</entry>"
        )


@pytest.fixture
def arxiv_server(monkeypatch):
    """A running server with no papers, which the app uses without pacing."""
    server = ArxivServer()
    server.use(monkeypatch)
    yield server
    server.close()


def _as_arxiv_groups(tokens):
    """Operators group to the right, with no precedence, and bare words are joined by OR."""
    token = tokens.popleft()
    left = _as_arxiv_groups(tokens) if token == "(" else parse_query(token)
    if not tokens:
        return left
    if tokens[0] == ")":
        tokens.popleft()
        return left
    operator = tokens.popleft() if tokens[0] in ("AND", "OR", "ANDNOT") else "OR"
    return Group(operator.replace("ANDNOT", "NOT"), (left, _as_arxiv_groups(tokens)))


def _matches(query, paper, only=None):
    if not isinstance(query, Term):
        first, *others = (_matches(part, paper, only) for part in query.parts)
        if query.operator == "NOT":
            return first and not any(others)
        return (all if query.operator == "AND" else any)([first, *others])
    if query.field == "cat":
        return query.text in paper.categories
    fields = {"ti": paper.title, "abs": paper.abstract, "au": " ".join(paper.authors)}
    return _stems(query.text) in _stems(fields.get(only or query.field, " ".join(fields.values())))


def _stems(text):
    return f" {' '.join(map(stem, words(text)))} "


def _feed(total, entries):
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"'
        ' xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">'
        f"<opensearch:totalResults>{total}</opensearch:totalResults>{''.join(entries)}</feed>\n"
    ).encode()
