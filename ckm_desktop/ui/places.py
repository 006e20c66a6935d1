"""Where the window can go, and the links that lead there."""

from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import quote

from ckm_desktop.domain.text import escape_markdown


class PageName(StrEnum):
    TODAY = "Today"
    PILOTS = "Pilots"
    COMPARE = "Compare topics"
    LIBRARY = "Library"
    SEARCH = "Search"
    ACTIVITY = "Activity"


class Tab(StrEnum):
    PAPERS = "Papers"
    KNOWLEDGE = "Knowledge"
    HYPOTHESES = "Hypotheses"
    FORECASTS = "Forecasts"
    INSIGHTS = "Insights"
    TRACK_RECORD = "Track record"


@dataclass(frozen=True, slots=True)
class Place:
    page: PageName | int  # a number is a topic's id
    tab: Tab | None = None
    item: object = None  # handed to the page's `reveal`


def paper_link(text: str, paper_id: str) -> str:
    return _link(text, "paper", paper_id)


def claim_link(text: str, topic_id: int, number: int) -> str:
    return _link(text, "claim", f"{topic_id}-{number}")


def hypothesis_link(text: str, hypothesis_id: int) -> str:
    return _link(text, "hypothesis", str(hypothesis_id))


def local_link(text: str, name: str) -> str:
    """A link that makes its Markdown view emit `followed(name)`."""
    return _link(text, "local", name)


def _link(text: str, kind: str, key: str) -> str:
    return f"[{escape_markdown(text)}](ckm:{kind}/{quote(key, safe='')})"
