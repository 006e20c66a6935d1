"""A paper, its body, and what the user and the ranker make of it."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal
from urllib.parse import quote

# A coarse date is stored as its period's last day, so that no as-of step sees the paper early.
# An undated paper carries the day it entered the library.
DatePrecision = Literal["day", "month", "year", "unknown"]

SAMPLE_NOTICE = "A summary written for the bundled sample, not the paper's abstract."
MAX_FILE_BYTES = 50_000_000
MAX_CHARACTERS = 120_000  # of a full text

_END_MATTER = re.compile(r"references|bibliography|acknowledge?ments?|appendi", re.IGNORECASE)
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


@dataclass(frozen=True, slots=True)
class Paper:
    id: str  # the notebook's key, which never changes; see `paper_key`
    title: str
    abstract: str
    published: date  # of the first version
    authors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    arxiv_id: str | None = None
    doi: str | None = None
    venue: str = ""
    precision: DatePrecision = "day"
    text_version: int | None = None  # the arXiv version that the abstract is from
    withdrawn: bool = False
    sample: bool = False
    private: bool = False  # its text is from a PDF that no source knew, and so the user's words

    @property
    def public_id(self) -> str:
        """The id that people see and type."""
        return self.arxiv_id or self.id

    @property
    def earliest(self) -> date:
        """The first day on which it may have appeared."""
        day = self.published
        return {
            "day": day,
            "month": day.replace(day=1),
            "year": day.replace(month=1, day=1),
            "unknown": date.min,
        }[self.precision]

    def days_after(self, day: date) -> int:
        """Negative if it is older. Zero if its date is too coarse to tell."""
        nearest = min(max(day, self.earliest), self.published)
        return (nearest - day).days

    @property
    def text(self) -> str:
        return f"{self.title}. {self.abstract}"

    @property
    def url(self) -> str | None:
        if self.arxiv_id:
            return f"https://arxiv.org/abs/{self.arxiv_id}"
        return f"https://doi.org/{quote(self.doi)}" if self.doi else None

    @property
    def pdf_url(self) -> str | None:
        return f"https://arxiv.org/pdf/{self.arxiv_id}" if self.arxiv_id else None


def sample_id(arxiv_id: str) -> str:
    """The key of the bundled sample's record of a paper, which stands apart from the real one."""
    return f"sample:{arxiv_id}"


def title_key(title: str) -> str:
    """A title without case, accents, spacing or punctuation."""
    if title.isascii():  # the same, five times as fast
        return title.encode().translate(None, _ASCII_SIGNS).decode().lower()
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", title).casefold())


def paper_key(title: str, published: date, arxiv_id: str | None, doi: str | None) -> str:
    """The id for a paper that is new to the notebook."""
    if arxiv_id:
        return arxiv_id
    if doi:
        return f"doi:{doi}"
    digest = hashlib.sha256(f"{title_key(title)}{published.year}".encode()).hexdigest()
    return f"local:{digest[:12]}"


@dataclass(frozen=True, slots=True)
class Section:
    heading: str
    text: str  # one paragraph a line


FullText = tuple[Section, ...]  # empty when a paper has none


def body_of(sections: Sequence[Section]) -> FullText:
    """From the introduction, or what follows the abstract, to the references."""
    headings = [section.heading.lower() for section in sections]
    after_abstract = headings.index("abstract") + 1 if "abstract" in headings else 0
    start = next((n for n, name in enumerate(headings) if "introduction" in name), after_abstract)
    body, room = [], MAX_CHARACTERS
    for section in sections[start:]:
        if _END_MATTER.match(section.heading) or room <= 0:
            break
        if section.text:
            body.append(Section(section.heading, section.text[:room]))
            room -= len(section.text)
    return tuple(body)


class Vote(StrEnum):
    SEED = "seed"  # given as an example of the topic
    SAVED = "saved"
    DISMISSED = "dismissed"


class Shelf(StrEnum):
    """A view of a topic's papers."""

    UNREAD = "unread"  # only the best papers, so that no backlog grows
    SAVED = "saved"
    ALL = "all"
    DISMISSED = "dismissed"


@dataclass(frozen=True, slots=True)
class Ranked:
    paper: Paper
    score: float
    reason: str
    on_topic: bool


@dataclass(frozen=True, slots=True)
class Listed:
    """A paper in a topic's reading list."""

    topic_id: int
    paper: Paper
    reason: str
    vote: Vote | None
    read: bool


@dataclass(frozen=True, slots=True)
class Expansion:
    """How far a topic has been topped up with papers like those the user chose."""

    basis: str  # a digest of the query and the chosen papers
    through: date
    day: date  # on which that was done
