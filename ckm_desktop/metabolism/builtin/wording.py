"""A paper's sentence, reworded just enough to stand alone in a notebook."""

import re
from collections.abc import Sequence

from ckm_desktop.abstracts.mechanism import without_praise
from ckm_desktop.abstracts.moves import PROPOSES
from ckm_desktop.domain.latex import readable

_CONNECTIVE = re.compile(
    r"^(?:(?:However|Moreover|Furthermore|Additionally|Unfortunately|Specifically|Finally|Notably|"
    r"Nevertheless|Nonetheless|Consequently|Therefore|Thus|Hence|Also|Further|Overall|Besides|First|"
    r"Second|Interestingly|Surprisingly|Importantly|Remarkably|Empirically|In particular|"
    r"In addition|In contrast|As a result|In this (?:paper|work|study)|Here|Yet|But),? )+"
)
_REPORTS_THAT = re.compile(
    r"^.*?\b(?:find|found|show|demonstrate|observe|reveal|indicate|suggest|confirm|prove|discover)"
    r"(?:s|e?d)? that,? "
)
_OWN_METHOD = re.compile(
    r"\b(?:[Oo]ur(?: proposed)?|[Tt]he proposed|^The|^This)"
    r" (?:method|approach|framework|model|algorithm)\b"
)
_LEANS_ON_CONTEXT = re.compile(r"(?:This|These|That|Those|It|Its|They|Their|Such|Both|Doing)\b")


def proposal_claim(sentence: str, name: str) -> str:
    """ "To this end, we propose X, a method that…" becomes "X is a method that…"."""
    text = without_praise(readable(sentence))
    proposes = PROPOSES.search(text)
    offered = text[proposes.end() :].strip() if proposes else text
    if name and (head := re.match(rf"[^,:]*{re.escape(name)}[^,:]*", offered)):
        rest = offered[head.end() :]
        if joint := re.match(r", (?:which|that) ", rest):
            return capitalised(f"{head[0]} {rest[joint.end() :]}")
        if re.match(r"[,:] (?:an?|the) ", rest):
            return capitalised(f"{head[0]} is {rest[2:]}")
    return f"Proposed: {_impersonal(offered, name)}"


def plain_claim(sentence: str, name: str = "") -> str:
    """A finding or a problem without its lead-in; empty if it needs the sentence before it."""
    text = _CONNECTIVE.sub("", _REPORTS_THAT.sub("", readable(sentence)))
    if name:
        text = re.sub(r"^It\b", lambda _: name, text)
    elif _OWN_METHOD.search(text):
        return ""
    text = capitalised(_impersonal(text, name))
    return "" if _LEANS_ON_CONTEXT.match(text) or len(text.split()) < 6 else text


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    *leading, last = items
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def _impersonal(text: str, name: str) -> str:
    if name:
        text = _OWN_METHOD.sub(lambda _: name, text)
    text = re.sub(r"\b[Ww]e\b", "the authors", text)
    return re.sub(r"\b[Oo]ur\b", "their", text)


def capitalised(text: str) -> str:
    first = text.split(" ", 1)[0]
    is_plain_word = first.isascii() and first.islower()
    return text[0].upper() + text[1:] if is_plain_word else text
