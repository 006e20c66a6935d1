"""The query that a topic's name suggests."""

from dataclasses import dataclass

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.query import Group, Query, for_arxiv
from ckm_desktop.domain.text import one_line


@dataclass(frozen=True, slots=True)
class OtherReading:
    """Of a name whose "without" may exclude something or belong to a phrase."""

    taken: str  # a sentence on how the query understands it
    offer: str  # what the other query does instead
    query: str


def build_query(name: str) -> str:
    """A query in arXiv's syntax. A name that already is one stays as it is."""
    from ckm_desktop.retrieval.names import read_name, written_as_query

    if written_as_query(name):
        return one_line(name)
    if query := read_name(name):
        return _written(query)
    if any(character.isalnum() for character in name):
        raise CkmError("The topic's name only says what to leave out; add what to search for.")
    raise CkmError("The topic's name has no letter or digit to search for; type a few words.")


def other_reading(name: str, query: str) -> OtherReading | None:
    """None if the name has one reading, or the query is neither of its two."""
    from ckm_desktop.retrieval.names import readings

    found = {_written(reading.query): reading for reading in readings(name)}
    if (taken := found.pop(one_line(query), None)) is None or not found:
        return None
    [other] = found
    if taken.excludes:
        said = f"“{taken.doubt}” was read as an exclusion: papers that mention it are left out."
        return OtherReading(said, "Search for the phrase instead", other)
    said = f"“{taken.doubt}” was read as part of a phrase: papers must say so."
    return OtherReading(said, "Exclude it instead", other)


def _written(query: Query) -> str:
    return for_arxiv(query)[1:-1] if isinstance(query, Group) else for_arxiv(query)
