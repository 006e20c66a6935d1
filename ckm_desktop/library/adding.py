"""Bring single papers into the library: by id, link, DOI, PDF or search."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ckm_desktop.core.dates import Span
from ckm_desktop.core.errors import CkmError, NotFoundError, SourceError
from ckm_desktop.core.job import Job
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper, paper_key, title_key
from ckm_desktop.core.source import ONLINE_SOURCES, Source
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.text import identity
from ckm_desktop.text.identity import Record, same_paper
from ckm_desktop.text.query import parse_query
from ckm_desktop.workspace import Workspace

PAPERS_PER_COMMIT = 100
LOOK_UPS_PER_STEP = 200


def store_papers(workspace: Workspace, papers: Sequence[Paper], job: Job) -> list[str]:
    """Add or merge the records in short transactions, and give their ids in the notebook."""
    ids: list[str] = []
    for start in range(0, len(papers), PAPERS_PER_COMMIT):
        job.check()
        chunk = papers[start : start + PAPERS_PER_COMMIT]
        ids += [stored.id for stored in workspace.notebook.papers.add(chunk)]
    return ids


def split_references(text: str) -> list[str]:
    """The ids, links or DOIs in a typed list. A citation's "arXiv: " is not one of them."""
    return [
        word for word in re.split(r"[\s,]+", text) if word.lower() not in ("", "arxiv:", "doi:")
    ]


def add_papers(workspace: Workspace, references: Sequence[str], job: Job) -> list[Paper]:
    """Each reference is an arXiv id, a link, a DOI or the path of a PDF."""
    files = [text for text in references if text.lower().endswith(".pdf") and "://" not in text]
    named = [text for text in references if text not in files]
    found = dict(zip(named, fetch_papers(workspace, named, job), strict=True))
    found |= {text: add_pdf(workspace, Path(text), job) for text in files}
    workspace.notebook.papers.mark_added(paper.id for paper in found.values())
    return [found[text] for text in references]


def fetch_paper(workspace: Workspace, reference: str, job: Job) -> Paper:
    return fetch_papers(workspace, [reference], job)[0]


def fetch_papers(workspace: Workspace, references: Sequence[str], job: Job) -> list[Paper]:
    """The papers that arXiv ids, links or DOIs name: from the library, else from their source."""
    found, arxiv_ids, dois = dict[str | None, Paper](), [], []
    for reference in references:
        if paper := _in_library(workspace, reference):
            found[reference] = paper
        elif arxiv_id := identity.arxiv_id(reference):
            arxiv_ids.append(arxiv_id)
        elif doi := identity.doi(reference):
            dois.append(doi)
        else:
            raise CkmError(
                f"“{shorten(one_line(reference), 80)}” is not an arXiv id, an arXiv link or a DOI; "
                "write it as 2305.18290 or 10.1038/nature14539."
            )
    fetched = _from_sources(workspace, arxiv_ids, dois, job)
    # A record may merge with a paper that the library knows under another DOI.
    stored = workspace.notebook.papers.many(store_papers(workspace, fetched, job))
    for record, merged in zip(fetched, stored, strict=True):
        found |= {key: merged for key in (record.arxiv_id, record.doi) if key}
    return [found.get(reference) or _fetched(reference, found) for reference in references]


def add_pdf(workspace: Workspace, path: Path, job: Job) -> Paper:
    """The paper that the file's arXiv stamp, name or DOI gives; failing that, what it says."""
    from ckm_desktop.sources.pdf import read_pdf_file

    job.report(f"Reading {path.name}")
    pdf = workspace.compute.run(job, read_pdf_file, path)
    today, paper, doi = workspace.today(), None, pdf.doi
    opening = title_key(pdf.first_page[:1500])

    def is_own(record: Paper) -> bool:
        """Any file can be named like an arXiv id, and any first page can cite a DOI."""
        return not opening or title_key(readable(record.title))[:40] in opening

    with suppress(SourceError, NotFoundError):
        if pdf.arxiv_id:
            paper = fetch_paper(workspace, pdf.arxiv_id, job)
        elif key := identity.arxiv_id(path.stem):
            paper = next(filter(is_own, _public_records(workspace, key, job)), None)
    with suppress(SourceError):
        if doi and not (paper or pdf.arxiv_id) and (named := _public_records(workspace, doi, job)):
            paper, doi = (named[0], doi) if is_own(named[0]) else (None, None)
    if paper is None:
        if not pdf.title:
            raise CkmError(f"{path.name} has no text, as with a scan; add it by arXiv id or DOI.")
        doi, published = None if pdf.arxiv_id else doi, pdf.first_submitted or today
        paper = Paper(
            id=paper_key(pdf.title, published, pdf.arxiv_id, doi),
            title=pdf.title,
            abstract="",
            published=published,
            precision="day" if pdf.first_submitted else "unknown",
            arxiv_id=pdf.arxiv_id,
            doi=doi,
            private=not pdf.arxiv_id,
        )
    library = workspace.notebook.papers
    # One transaction, so that the paper cannot become public before the body is stored.
    with workspace.notebook.transaction():
        [entry] = library.add([replace(paper, abstract=paper.abstract or pdf.abstract)])
        library.mark_added([entry.id])
        stored = library.get(entry.id)
        # A later version's text could tell an as-of step what came after the paper's date.
        is_timely = pdf.first_submitted or not stored.arxiv_id
        if pdf.body and is_timely and (stored.private or not paper.private):
            workspace.notebook.fulltexts.save(stored.id, pdf.body, today)
    return stored


def complete_abstracts(workspace: Workspace, paper_ids: Iterable[str], job: Job) -> int:
    """Look up the abstracts that are missing, as far as the network allows. Returns how many."""
    library, sources = workspace.notebook.papers, workspace.sources
    lacking = [p for p in library.many(paper_ids) if not p.abstract and not p.sample]
    if not lacking:
        return 0
    arxiv_ids = [paper.arxiv_id for paper in lacking if paper.arxiv_id]
    with_doi = defaultdict[str, list[Record]](list)
    for paper in lacking:
        if paper.doi and not paper.arxiv_id:
            with_doi[paper.doi].append(Record.of(paper, cited=True))

    def by_dois(dois: list[str], job: Job) -> list[Paper]:
        """A chapter's DOI may be its book's, and the book was not asked for."""
        found = (Record.of(paper, cited=False) for paper in sources.openalex().by_dois(dois, job))
        return [
            record.paper
            for record in found
            if any(same_paper(own, record) for own in with_doi.get(record.paper.doi or "", ()))
        ]

    with suppress(SourceError):
        _look_up_all(workspace, sources.arxiv.by_ids, arxiv_ids, job)
    with suppress(SourceError):
        _look_up_all(workspace, by_dois, list(with_doi), job)
    return sum(bool(paper.abstract) for paper in library.many(paper.id for paper in lacking))


def search_source(
    workspace: Workspace,
    query: str,
    span: Span,
    limit: int,
    job: Job,
    *,
    source: Source = Source.ARXIV,
    all_fields: bool = False,
) -> list[Paper]:
    """The source's most relevant matches, best first, which join the library."""
    job.report(f"Searching {ONLINE_SOURCES[source].name}")
    catalogue = workspace.sources.catalogue(source, all_fields=all_fields)
    page = catalogue.top(parse_query(query), span, "relevant", limit, job)
    return workspace.notebook.papers.many(store_papers(workspace, page.papers, job))


def sources_of(workspace: Workspace, topic: Topic | None) -> dict[Source, bool]:
    """Where to search beyond the library, each with whether to take all its fields.

    That is the topic's source. With no topic it is those of all topics, or else arXiv.
    """
    found: dict[Source, bool] = {}
    for each in [topic] if topic else workspace.notebook.topics.visible():
        if each.online:
            found[each.source] = found.get(each.source, False) or each.all_fields
    return found if found or topic else {Source.ARXIV: False}


def _from_sources(
    workspace: Workspace, arxiv_ids: list[str], dois: list[str], job: Job
) -> list[Paper]:
    fetched: list[Paper] = []
    try:
        if wanted := arxiv_ids:
            job.report("Looking up papers on arXiv")
            fetched += workspace.sources.arxiv.by_ids(wanted, job)
        if wanted := dois:
            job.report("Looking up papers on OpenAlex")
            fetched += workspace.sources.openalex().by_dois(wanted, job)
    except SourceError as error:
        raise SourceError(
            f"The library has no paper {wanted[0]}, and looking it up failed: {error}"
        ) from error
    return fetched


def _look_up_all(
    workspace: Workspace,
    look_up: Callable[[list[str], Job], list[Paper]],
    keys: list[str],
    job: Job,
) -> None:
    for start in range(0, len(keys), LOOK_UPS_PER_STEP):
        job.report("Looking up missing abstracts", start, len(keys))
        store_papers(workspace, look_up(keys[start : start + LOOK_UPS_PER_STEP], job), job)


def _in_library(workspace: Workspace, reference: str) -> Paper | None:
    paper = workspace.notebook.papers.find(reference)
    return None if paper is None or paper.sample else paper


def _public_records(workspace: Workspace, key: str, job: Job) -> list[Paper]:
    """Of an arXiv id or a DOI, without adding them to the library."""
    if (known := _in_library(workspace, key)) and not known.private:
        return [known]
    if identity.arxiv_id(key):
        return workspace.sources.arxiv.by_ids([key], job)
    return workspace.sources.openalex().by_dois([key], job)


def _fetched(reference: str, found: dict[str | None, Paper]) -> Paper:
    arxiv_id = identity.arxiv_id(reference)
    source, key = ("arXiv", arxiv_id) if arxiv_id else ("OpenAlex", identity.doi(reference))
    if key not in found:
        raise NotFoundError(f"{source} has no paper {key}; check it for a typing mistake.")
    return found[key]
