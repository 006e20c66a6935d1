"""arXiv ids and DOIs, however people write them."""

import re
from urllib.parse import unquote

_ID = r"(\d{2}(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z][a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?"
_BARE_ARXIV = re.compile(_ID, re.IGNORECASE)
_MARKED_ARXIV = re.compile(
    rf"(?:arxiv\.org/(?:abs|pdf|html)/|arxiv\s*[:.]?\s*|\babs[/-]){_ID}(?!\d)", re.IGNORECASE
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")


def arxiv_id(text: str) -> str | None:
    """The versionless id in a bare id, an "arXiv:" citation, an arXiv URL or arXiv's own DOI."""
    found = _BARE_ARXIV.fullmatch(text.strip()) or _MARKED_ARXIV.search(unquote(text))
    # The subject class of an old id (math.GT/0309136) is not part of its identity.
    return re.sub(r"\.[a-z]{2}/", "/", found[1].lower()) if found else None


def doi(text: str) -> str | None:
    """The publisher's DOI in the text. arXiv's own DOIs only restate the arXiv id."""
    found = _DOI.search(unquote(text))
    if not found or found[0].startswith("10.48550/"):
        return None
    return found[0].rstrip(".,;").lower()
