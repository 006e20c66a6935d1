"""Papers as BibTeX that compiles, and that imports again as the same papers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from ckm_desktop.domain.identity import known_date, surname
from ckm_desktop.domain.latex import readable, to_latex
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import one_line

_MINOR_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to", "for", "is", "are", "towards"})
_MEETING = re.compile(r"\b(?:proceedings of the \d|conference|workshop|symposium)", re.IGNORECASE)


def bibtex(papers: Iterable[Paper]) -> str:
    entries = []
    taken = Counter[str]()
    for paper in {paper.id: paper for paper in papers}.values():
        key = _key(paper)
        taken[key] += 1
        entries.append(_entry(paper, key if taken[key] == 1 else f"{key}-{taken[key]}"))
    return "\n".join(entries)


def _key(paper: Paper) -> str:
    """As in "ouyang2022training"."""
    author = _ascii_words(surname(paper.authors[0])) if paper.authors else []
    title = [word for word in _ascii_words(paper.title) if word not in _MINOR_WORDS]
    year = known_date(paper)[:4]
    parts = [*author, year, *title[:1]] if author else [*title[:2], year]
    return "".join(parts)[:60] or "paper"


def _ascii_words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", readable(text).casefold()).encode("ascii", "ignore")
    return re.findall("[a-z0-9]+", plain.decode())


def _entry(paper: Paper, key: str) -> str:
    kind, venue = "misc", "howpublished"
    if paper.venue:
        meeting = _MEETING.search(paper.venue)
        kind, venue = ("inproceedings", "booktitle") if meeting else ("article", "journal")
    day = known_date(paper)
    fields = {
        "title": f"{{{_latex(paper.title)}}}",  # the inner braces keep its capitals
        "author": " and ".join(map(_author, paper.authors)),
        venue: _latex(paper.venue),
        "year": day[:4],
        "date": day if len(day) > 4 else "",
        "eprint": paper.arxiv_id,
        "archiveprefix": paper.arxiv_id and "arXiv",
        "primaryclass": paper.arxiv_id and paper.categories and _latex(paper.categories[0]),
        "doi": paper.doi and quote(paper.doi, safe="/:;()<>[]+"),
        "url": paper.url,
        # The sample's summary is ours, and must not pass for the abstract elsewhere.
        "abstract": "" if paper.sample else _latex(paper.abstract),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}}}\n"


def _author(name: str) -> str:
    """In braces if BibTeX would take it for several names, or for "Family, Given"."""
    text = _latex(name)
    return f"{{{text}}}" if re.search(r",|\band\b", name, re.IGNORECASE) else text


def _latex(text: str) -> str:
    return to_latex(one_line(readable(text)))
