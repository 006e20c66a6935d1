"""Papers as BibTeX that compiles, and that imports again as the same papers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable, to_latex
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import one_line
from ckm_desktop.library.search import papers_with_words
from ckm_desktop.notebook.database import Database
from ckm_desktop.notebook.files import saving
from ckm_desktop.notebook.papers import PaperStore
from ckm_desktop.notebook.search import SearchStore
from ckm_desktop.text.identity import known_date, surname
from ckm_desktop.workspace import Workspace

_MINOR_WORDS = frozenset({"a", "an", "the", "on", "of", "in", "to", "for", "is", "are", "towards"})
_MEETING = re.compile(r"\b(?:proceedings of the \d|conference|workshop|symposium)", re.IGNORECASE)
_NAME_BREAK = re.compile(r",|\band\b", re.IGNORECASE)
_WORD = re.compile("[a-z0-9]+")


def bibtex(papers: Iterable[Paper]) -> str:
    return "".join(bibtex_entries(papers))


def bibtex_entries(papers: Iterable[Paper]) -> Iterator[str]:
    """The text, an entry at a time. A paper that is given twice is cited once."""
    for number, (paper, key) in enumerate(_with_keys(papers)):
        yield "\n" * bool(number) + _entry(paper, key)


def citation_keys(papers: Iterable[Paper]) -> dict[str, str]:
    """By paper id, the keys that `bibtex` gives to the same papers in the same order."""
    return {paper.id: key for paper, key in _with_keys(papers)}


def _with_keys(papers: Iterable[Paper]) -> Iterator[tuple[Paper, str]]:
    cited, taken = set[str](), Counter[str]()
    for paper in papers:
        if paper.id not in cited:
            cited.add(paper.id)
            key = _key(paper)
            taken[key] += 1
            yield paper, key if taken[key] == 1 else f"{key}-{taken[key]}"


def write_bibtex(papers: Iterable[Paper], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(bibtex_entries(papers))


def save_bibtex(
    workspace: Workspace, path: Path, job: Job, *, chosen: Sequence[Paper] = (), words: str = ""
) -> None:
    """The chosen papers, or else those with these words, or else the whole library."""
    job.report("Writing the citations")
    with saving(path) as draft:
        if chosen:
            write_bibtex(chosen, draft)
        else:
            workspace.compute.run(job, _write_found, workspace.notebook.database.path, words, draft)


def _write_found(database_path: Path, words: str, path: Path) -> None:
    with closing(Database(database_path)) as database:
        papers = PaperStore(database)
        found = papers_with_words(papers, SearchStore(database), words) if words else papers.all()
        write_bibtex(found, path)


def _key(paper: Paper) -> str:
    """As in "ouyang2022training"."""
    author = _ascii_words(surname(paper.authors[0])) if paper.authors else []
    title = [word for word in _ascii_words(paper.title) if word not in _MINOR_WORDS]
    year = known_date(paper)[:4]
    parts = [*author, year, *title[:1]] if author else [*title[:2], year]
    return "".join(parts)[:60] or "paper"


def _ascii_words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", readable(text).casefold()).encode("ascii", "ignore")
    return _WORD.findall(plain.decode())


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
    return f"{{{text}}}" if _NAME_BREAK.search(name) else text


def _latex(text: str) -> str:
    return to_latex(one_line(readable(text)))
