"""arXiv ids and DOIs, however people write them."""

import re
from urllib.parse import unquote

_ID = r"(\d{2}(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z][a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?"
_BARE_ARXIV = re.compile(_ID, re.IGNORECASE)
_MARKED_ARXIV = re.compile(
    rf"(?:arxiv\.org/(?:abs|pdf|html)/|arxiv\s*[:.]?\s*|\babs[/-]){_ID}(?!\d)", re.IGNORECASE
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"]+")
# What the templates of ACM, IEEE and others print until the publisher assigns a DOI.
_PLACEHOLDER = re.compile(
    r"10\.(?:0+/|1145/(?:1122445\.1122456|1234567(?:890?|\.1234567)?$))"
    r"|.*(?:xxxxx|nnnnn|[/.-](?:x{4}|n{4}|\?{2,})(?![a-z\d])|[/.](?:doi|tb[ad])$)"
    r"|10\.1109/[a-z]+\.\d{4}\.(?:0+|1234567|doi.*)$"
)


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
