"""A paper, wherever it came from."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from typing import Literal
from urllib.parse import quote

# A coarse date is stored as its period's last day, so that no as-of step sees the paper early.
# An undated paper carries the day it entered the library.
DatePrecision = Literal["day", "month", "year", "unknown"]

SAMPLE_NOTICE = "A summary written for the bundled sample, not the paper's abstract."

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
    private: bool = False  # read from a PDF that no public source knows, and so the user's words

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
