"""Where a topic's papers come from.

To add a source, name and describe it here, and write its module in `sources/`.
"""

from dataclasses import dataclass
from enum import StrEnum


class Source(StrEnum):
    ARXIV = "arxiv"
    OPENALEX = "openalex"
    LIBRARY = "library"


@dataclass(frozen=True, slots=True)
class OnlineSource:
    name: str  # as people write it
    module: str  # in `sources/`; its `connect(service, all_fields)` gives a `Catalogue`
    url: str
    pace: float  # seconds between requests
    optional_fields: bool = False  # whether it keeps to arXiv's papers unless asked for all fields
    fielded: bool = False  # whether it applies `ti:`, `abs:`, `au:` and `cat:` exactly
    versioned: bool = False  # whether it tells a paper's first version, as a backtest needs


ONLINE_SOURCES = {
    # The pace is from arXiv's terms of use.
    Source.ARXIV: OnlineSource(
        "arXiv",
        "arxiv_api",
        "https://export.arxiv.org/api/query",
        3.0,
        fielded=True,
        versioned=True,
    ),
    Source.OPENALEX: OnlineSource(
        "OpenAlex", "openalex", "https://api.openalex.org", 0.1, optional_fields=True
    ),
}


def backtest_sources() -> dict[str, Source]:
    """By label. The first is the one to use offline."""
    versioned = {each.name: source for source, each in ONLINE_SOURCES.items() if each.versioned}
    return {"The library": Source.LIBRARY, **versioned}


def source_choices() -> dict[str, tuple[Source, bool]]:
    """What a user may choose, by its label: a source, and whether to take all its fields."""
    choices = {}
    for source, online in ONLINE_SOURCES.items():
        if online.optional_fields:
            choices[f"{online.name}, arXiv papers only"] = (source, False)
            choices[f"{online.name}, all fields"] = (source, True)
        else:
            choices[online.name] = (source, False)
    return {**choices, "My library (offline)": (Source.LIBRARY, False)}
