"""OpenAlex's list of works on loopback."""

import json
import re
from collections import deque

import pytest
from Stemmer import Stemmer

from tests.support.loopback import LoopbackServer

_WORD = re.compile(r"\w+")


class OpenAlexServer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.works = []
        self.replies = deque()  # given before any real one: status, body and headers
        self.requests = []

    def respond(self, path, parameters, headers):
        self.requests.append({**parameters, "headers": headers})
        if self.replies:
            return self.replies.popleft()
        if len(parameters.get("search.title_and_abstract", "")) > 1500:
            return 400, b"{}", {}
        filters = dict(item.split(":", 1) for item in parameters["filter"].split(","))
        filters["search"] = parameters.get("search.title_and_abstract", "")
        found = sorted(
            (item for item in self.works if _passes(item, filters)),
            key=lambda item: item["publication_date"],
            reverse=parameters.get("sort") == "publication_date:desc",
        )
        start = int(parameters.get("cursor", "*").replace("*", "0"))
        end = start + int(parameters["per_page"])
        meta = {"count": len(found), "next_cursor": str(end) if end < len(found) else None}
        return 200, json.dumps({"meta": meta, "results": found[start:end]}).encode(), {}


@pytest.fixture
def openalex_server(monkeypatch):
    server = OpenAlexServer()
    monkeypatch.setenv("CKM_OPENALEX_URL", server.origin)
    monkeypatch.setenv("CKM_OPENALEX_PACE", "0")
    yield server
    server.close()


def work(title, day, *, arxiv_id=None, doi=None, abstract="We study reward models.", **more):
    """A journal article if it has a DOI, else a preprint."""
    places = [f"https://doi.org/{doi}"] * bool(doi)
    places += [f"http://arxiv.org/abs/{arxiv_id}"] * bool(arxiv_id)
    index = {}
    for position, word in enumerate(abstract.split()):
        index.setdefault(word, []).append(position)
    return {
        "doi": f"https://doi.org/{doi or f'10.48550/arxiv.{arxiv_id}'}",
        "title": title,
        "publication_date": str(day),
        "primary_location": {"landing_page_url": places[0], "source": {"display_name": "Venue"}},
        "locations": [{"landing_page_url": place} for place in places],
        "abstract_inverted_index": index or None,
        **more,
    }


def _passes(item, filters):
    if "doi" in filters:
        return item["doi"].removeprefix("https://doi.org/") in filters["doi"].split("|")
    if "indexed_in" in filters and "arxiv.org" not in str(item["locations"]):
        return False
    title, index = item["title"] or "", item["abstract_inverted_index"] or {}
    placed = sorted((place, word) for word, places in index.items() for place in places)
    abstract = " ".join(word for _, word in placed)
    if not _matches(filters["search"], title, abstract):
        return False
    if "title.search" in filters and not _matches(filters["title.search"], title):
        return False
    day = item["publication_date"]
    return filters["from_publication_date"] <= day <= filters["to_publication_date"]


def _matches(search, *fields):
    """A search is a quoted phrase, or a bracket of searches joined by one of AND, OR and NOT."""
    tokens = deque(re.findall(r'"[^"]*"|[()]|AND|OR|NOT', search))

    def read():
        if (token := tokens.popleft()) != "(":
            return any(_stems(token) in _stems(field) for field in fields)
        found = read()
        while (operator := tokens.popleft()) != ")":
            other = read()
            results = {"AND": found and other, "OR": found or other, "NOT": found and not other}
            found = results[operator]
        return found

    return read()


def _stems(text):
    return f" {' '.join(Stemmer('english').stemWords(_WORD.findall(text.lower())))} "
