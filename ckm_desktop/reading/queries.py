"""The query that a topic's name suggests."""

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.query import Group, for_arxiv
from ckm_desktop.domain.text import one_line


def build_query(name: str) -> str:
    """A query in arXiv's syntax. A name that already is one stays as it is."""
    from ckm_desktop.retrieval.names import read_name, written_as_query

    if written_as_query(name):
        return one_line(name)
    if (query := read_name(name)) is None:
        raise CkmError("The topic's name has no letter or digit to search for; type a few words.")
    return for_arxiv(query)[1:-1] if isinstance(query, Group) else for_arxiv(query)
