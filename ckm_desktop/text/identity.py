"""arXiv ids and DOIs, when two records are one paper, and what that paper keeps of each."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import IntEnum
from urllib.parse import unquote

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper, title_key

# bioRxiv and medRxiv (two prefixes), SSRN, Research Square, OSF's servers, TechRxiv, ChemRxiv,
# Preprints.org
_PREPRINT_DOI = re.compile(
    r"10\.(?:1101/\d|(?:64898|2139|21203|312(?:19|34|35)|36227|26434|20944)/)"
)
_STOCK_TITLE = re.compile(
    r"(?:an?|the|guest|editors?|authors?)*(?:introductiontothe|editorial|preface|foreword|letter"
    r"|reply|response|erratum|corrigendum|bookreview|message|welcome|proceedings|annualreport"
    r"|tableofcontents|frontmatter|supplementary|conclu|acknowledg|callforpapers)"
)
_SUFFIX = re.compile(r"[JS]r\.?|I{2,3}|IV")
_NUMERAL = re.compile(r"\d+|\b[ivx]+\b")
_SUBTITLE = re.compile(r"[:?.(]| [-–—] ")
_DISTINCTIVE_LENGTH = 20
_RETYPED = 0.92  # the similarity of two spellings of one title
_SAME_TEXT = 0.7  # the share of words, in order, that two versions of an abstract keep
_STOCK_LENGTH = 45  # "Introduction to the special issue on ..." soon names its subject
_YEARS_TO_PUBLICATION = 5
_DATE_LENGTHS = {"day": 10, "month": 7, "year": 4, "unknown": 0}

_ID = r"(\d{2}(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z][a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?"
_BARE_ARXIV = re.compile(_ID, re.IGNORECASE)
_MARKED_ARXIV = re.compile(
    rf"(?:arxiv\.org/(?:abs|pdf|html)/|arxiv\s*[:.]?\s*|\babs[/-]){_ID}(?!\d)", re.IGNORECASE
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")
# What the templates of ACM, IEEE and others print until the publisher assigns a DOI.
_PLACEHOLDER = re.compile(
    r"10\.(?:0+/|1145/(?:1122445\.1122456|1234567(?:890?|\.1234567)?$))"
    r"|.*(?:xxxxx|nnnnn|[/.-](?:x{4}|n{4}|\?{2,})(?![a-z\d])|[/.](?:doi|tb[ad]|tobeassigned)$)"
    r"|.*/(?:xx[x.-]*|0+)$|10\.1145/(?:0+1\.0+1|1+\.1+)$|10\.1002/[a-z]+\.0000$"
    r"|10\.1007/978-3-\d+-00000-0|10\.3390/[a-z]*1010000$|10\.4230/lipics\.cvit\.2016\.23$"
    r"|10\.1109/access\.\d{4}\.0\d{3}000$"
    r"|10\.1109/[a-z]+\.\d{4}\.(?:0+|1234567|doi.*)$"
)


class DateTrust(IntEnum):
    UNDATED = 0
    STATED = 1
    IN_ARXIV_MONTH = 2  # agrees with the month in the paper's arXiv id
    FIRST_VERSION = 3  # arXiv's own


@dataclass(slots=True)
class Record:
    """A paper with what merging needs to know of it."""

    paper: Paper
    key: str
    trust: DateTrust

    @classmethod
    def of(cls, paper: Paper, *, cited: bool) -> "Record":
        if paper.precision == "unknown":
            trust = DateTrust.UNDATED
        elif not paper.arxiv_id:
            trust = DateTrust.STATED
        elif cited or paper.precision != "day":
            trust = DateTrust.IN_ARXIV_MONTH
        else:
            trust = DateTrust.FIRST_VERSION
        return cls(paper, title_key(readable(paper.title)), trust)


def arxiv_id(text: str) -> str | None:
    """The versionless id in a bare id, an "arXiv:" citation, an arXiv URL or arXiv's own DOI."""
    found = _BARE_ARXIV.fullmatch(text.strip()) or _MARKED_ARXIV.search(unquote(text))
    # The subject class of an old id (math.GT/0309136) is not part of its identity.
    return re.sub(r"\.[a-z]{2}/", "/", found[1].lower()) if found else None


def doi(text: str) -> str | None:
    """The publisher's DOI in the text: not a placeholder, nor arXiv's, which restates its id."""
    found = _DOI.search(unquote(text))
    name = found[0].rstrip(".,;").lower() if found else ""
    return name if name and not (name.startswith("10.48550/") or _PLACEHOLDER.match(name)) else None


def surname(author: str) -> str:
    """The last word of a name, without a "Jr." or the like."""
    words = [word for word in author.split() if not _SUFFIX.fullmatch(word)]
    return words[-1].rstrip(",.") if words else author


def known_date(paper: Paper) -> str:
    """As much of the date as is known: "2024-01-15", "2024-01", "2024" or nothing."""
    return paper.published.isoformat()[: _DATE_LENGTHS[paper.precision]]


def same_paper(known: Record, other: Record) -> bool:
    a, b = known.paper, other.paper
    if a.sample != b.sample:
        return False
    if a.arxiv_id and b.arxiv_id:
        return a.arxiv_id == b.arxiv_id
    if a.doi and a.doi == b.doi:
        return _same_under_one_doi(known, other)
    if a.id == b.id and not a.id.startswith("local:") and not _journal_doi(b):
        return True  # a preprint that has since taken its journal's DOI
    if known.key != other.key or (_journal_doi(a) and _journal_doi(b)):
        return False
    return _same_work(a, b, known.key)


def is_version(paper: Paper, source: Paper) -> bool:
    """Whether a record is the source again: revised, resubmitted or published in a journal.

    Looser than `same_paper`, which decides merges: a mistake here only leaves out one match.
    """
    same_doi = paper.doi is not None and paper.doi == source.doi
    if same_doi or title_key(paper.title) == title_key(source.title):
        return True
    one, other = (record.text.casefold().split() for record in (paper, source))
    texts = SequenceMatcher(None, one, other, autojunk=False)
    return texts.quick_ratio() >= _SAME_TEXT and texts.ratio() >= _SAME_TEXT


def traits(record: Record) -> list[object]:
    """What two records of one paper may have in common. The first is all of them together."""
    paper = record.paper
    whole = (record.key, paper.authors, paper.abstract, known_date(paper), paper.venue, paper.doi)
    dates = (known_date(paper), known_date(paper)[:4])
    return [
        whole,
        *((day, paper.venue) for day in dates),
        *dates,
        *sorted(_surnames(paper) | _words(paper.text)),
    ]


def merged(known: Record, other: Record, *, quoted: bool = False) -> Record:
    """Fill the gaps. A stored abstract stays, because claims quote it.

    A draft may say more than was published, so its text never passes to a public record. It gives
    way to the public abstract, or, once it has been `quoted`, keeps the paper private.
    """
    a, b = known.paper, other.paper
    if _is_public(a) and b.private:
        worded, private = a, False
    elif a.private and _is_public(b) and b.abstract and not quoted:
        worded, private = b, False
    else:
        worded, private = a if a.abstract else b, a.private or b.private
    dated = _better_dated(known, other)
    titled = other if a.private and _is_public(b) else known  # a PDF's title may be misread
    paper = replace(
        a,
        title=titled.paper.title,
        abstract=worded.abstract,
        text_version=worded.text_version,
        published=dated.paper.published,
        precision=dated.paper.precision,
        authors=a.authors or b.authors,
        categories=a.categories or b.categories,
        arxiv_id=a.arxiv_id or b.arxiv_id,
        doi=_journal_doi(a) or _journal_doi(b) or a.doi or b.doi,
        venue=a.venue or b.venue,
        withdrawn=a.withdrawn or b.withdrawn,
        private=private,
    )
    return Record(paper, titled.key, dated.trust)


def _same_under_one_doi(known: Record, other: Record) -> bool:
    """Chapters may carry their book's DOI, and a meeting's abstracts that of their supplement."""
    a, b = known.paper, other.paper
    authors_agree = _agree(_surnames(a), _surnames(b), share=0)
    abstracts_agree = _agree(_words(a.abstract), _words(b.abstract), share=0.6)
    if known.key == other.key:
        return _is_distinctive(known.key) or authors_agree is not False or bool(abstracts_agree)
    if _is_preprint(a) or _is_preprint(b):  # which are often retitled
        if authors_agree or abstracts_agree:
            return True
    elif authors_agree is False and not abstracts_agree:
        return False
    if abstracts_agree and (a.private or b.private):  # a PDF's title may be misread
        return True
    if _retyped(known, other):
        return abstracts_agree is not False
    translated = a.title.isascii() != b.title.isascii() and not (a.venue and b.venue)
    return translated and bool(authors_agree) and abstracts_agree is not False


def _retyped(known: Record, other: Record) -> bool:
    """Whether one title is the other with a slip, cut short or without its subtitle."""
    short, long = sorted((known, other), key=lambda record: len(record.key))
    if title_key(readable(_SUBTITLE.split(long.paper.title)[0])) == short.key:
        return True
    numerals = [_NUMERAL.findall(record.paper.title.casefold()) for record in (short, long)]
    if numerals[0] != numerals[1]:
        return False
    if _is_distinctive(short.key) and long.key.startswith(short.key):
        return True
    titles = SequenceMatcher(None, short.key, long.key, autojunk=False)
    return titles.quick_ratio() >= _RETYPED and titles.ratio() >= _RETYPED


def _is_distinctive(key: str) -> bool:
    return len(key) >= (_STOCK_LENGTH if _STOCK_TITLE.match(key) else _DISTINCTIVE_LENGTH)


def _same_work(a: Paper, b: Paper, key: str) -> bool:
    """Whether two records with one title, and no identifier to settle it, are one paper."""
    abstracts_agree = _agree(_words(a.abstract), _words(b.abstract), share=0.6)
    authors_agree = _agree(_surnames(a), _surnames(b), share=0)
    preprint = _is_preprint(a) or _is_preprint(b)
    # A local id holds the year that the paper came with, whatever it has merged with since.
    same_year = a.id.startswith(b.id) or a.precision == b.precision == "unknown"
    years = 0 if same_year else abs(a.published.year - b.published.year)
    if _is_distinctive(key):
        if authors_agree is False:
            return bool(abstracts_agree)
        if "unknown" in (a.precision, b.precision) or abstracts_agree:
            return True
        if preprint:
            return bool(authors_agree) or years <= _YEARS_TO_PUBLICATION
        return years <= 1
    if not key and a.title != b.title:
        return False
    if False in (authors_agree, abstracts_agree):
        return False
    if preprint:
        return bool(authors_agree or abstracts_agree) and years <= _YEARS_TO_PUBLICATION
    return (
        bool(authors_agree or abstracts_agree or not (a.authors or b.authors))
        and years == 0
        and (known_date(a).startswith(known_date(b)) or known_date(b).startswith(known_date(a)))
        and _agree(_words(a.venue), _words(b.venue), share=0.6) is not False
    )


def _agree(ours: set[str], theirs: set[str], *, share: float) -> bool | None:
    """None when either side is unknown."""
    if not ours or not theirs:
        return None
    return len(ours & theirs) > share * min(len(ours), len(theirs))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _surnames(paper: Paper) -> set[str]:
    return {title_key(surname(readable(author))) for author in paper.authors}


def _journal_doi(paper: Paper) -> str | None:
    return None if _PREPRINT_DOI.match(paper.doi or "") else paper.doi


def _is_public(paper: Paper) -> bool:
    """Only an identifier shows it, because a bibliography lists drafts too."""
    return not paper.private and bool(paper.arxiv_id or paper.doi)


def _is_preprint(paper: Paper) -> bool:
    return bool(paper.arxiv_id) or paper.doi != _journal_doi(paper)


def _better_dated(known: Record, other: Record) -> Record:
    if known.trust != other.trust:
        return max(known, other, key=lambda record: record.trust)
    # A coarse date is its period's last day, so the earlier date is also the finer one.
    return min(known, other, key=lambda record: record.paper.published)
