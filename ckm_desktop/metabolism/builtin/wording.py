"""A paper's sentence, reworded just enough to stand alone in a notebook."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ckm_desktop.abstracts.clauses import without_praise
from ckm_desktop.abstracts.moves import PROPOSES
from ckm_desktop.abstracts.sketch import Sketch
from ckm_desktop.domain.identity import surname
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast import lexicon
from ckm_desktop.retrieval.words import terms, words

FEWEST_WORDS, MOST_WORDS = 6, 55
BARE_NAME = 10  # words, in which a proposal has room only to spell out its name

_CONNECTIVE = re.compile(
    r"^(?:(?:However|Moreover|Furthermore|Additionally|Unfortunately|Specifically|Finally|Notably|"
    r"Nevertheless|Nonetheless|Consequently|Therefore|Thus|Hence|Also|Further|Overall|Besides|"
    r"First(?:ly)?|Second(?:ly)?|Third|Lastly|Interestingly|Surprisingly|Importantly|Remarkably|"
    r"Empirically|Meanwhile|Instead|In particular|In addition|In contrast|As a result|Here|Yet|But|"
    r"For (?:example|instance)|On the other hand|[Ii]n this (?:paper|work|study)),? |"
    r"(?:Despite|In spite of) (?:th(?:is|ese)|its|their|such)\b[^,]*, |\(?\d\) )+"
)
_REPORTS_THAT = re.compile(
    r"^.*?\b(?:find|found|show|demonstrate|observe|reveal|indicate|suggest|confirm|prove|discover)"
    r"(?:s|e?d)? that[,:]? (?:\(?[1i]\) )?"
)
_OWN_METHOD = re.compile(
    r"\b(?:[Oo]ur(?: proposed| new)?|[Tt]he (?:proposed|resulting)|^[Tt]he|^[Tt]his)"
    r" (?:method|approach|framework|model|algorithm|system|technique|benchmark|dataset)\b(?!-)"
)
_LEANS_ON_CONTEXT = re.compile(
    r"(?:That|Those|It(?! (?:is|remains) \w+ (?:to|how|whether|if|what)\b)|Its|They|Their|Both|"
    r"Doing|One|Another|Others?)\b|(?:\S+ ){0,3}(?:it(?! is)|they|their|them)\b"
    r"|.*\b(?:[Tt]his(?! (?:paper|work|study))|[Tt]hese|[Ss]uch(?! as| that)|[Oo]ur|[Ww]e|"
    r"the (?:former|latter|proposed|above)|aforementioned|[Tt]he authors)\b|.*(?:\?|\b[2i]i?\))"
)
_TURN = re.compile(r"[,;] (?:but|yet|however,?) (?=the |[\w-]+(?:ing|ion) |existing|current|most)")
# "X is a promising way to overcome the limits of Y" has a problem's words, and states none.
_PRAISES = re.compile(
    r"^(?!While|Although|Despite|Though).*\b(?:promising|to (?:address|overcome|mitigate|solve)"
    r"|overcom|ha(?:s|ve) emerged|is an? (?:\w+ )?(?:strong|powerful|effective)|simple and strong)",
    re.IGNORECASE,
)
# "…remains a significant challenge" alone does not say what is wrong.
_EMPTY_PROBLEM = re.compile(
    r"\b(?:is|as) an? (?:\w+ )?challenging \w* ?task|\b(?:several|many|two|three|some|following)"
    r" (?:\w+ ){0,2}(?:challenges|limitations|issues|problems|drawbacks)\W*$"
)


def proposal_claim(item: Sketch, sentence: str) -> str:
    """ "To this end, we propose X, a method that…" becomes "X is a method that…"."""
    text, name = without_praise(readable(sentence)), item.name
    proposes = PROPOSES.search(text)
    offered = text[proposes.end() :].strip() if proposes else ""
    if name and (head := re.match(rf"[^,:]*{re.escape(name)}[^,:]*", offered)):
        rest = _impersonal(offered[head.end() :], name)
        if joint := re.match(r", (?:which|that) ", rest):
            return capitalised(f"{head[0]} {rest[joint.end() :]}")
        if re.match(r"[,:] (?:an?|the) ", rest):
            return capitalised(f"{head[0]} is {rest[2:]}")
    says_little = name not in offered.split(" to ")[0] or len(offered.split()) <= BARE_NAME
    if name and item.mechanism and says_little:
        return f"{name} {item.mechanism}."
    who = authors(item.paper) or "The authors"
    if offered:
        return f"{who} propose {_impersonal(offered, name)}"
    said = re.search(r"\b(?:[Ww]e|[Tt]he authors) (.*)", text)
    return f"{who} {_impersonal(said[1], name)}" if said else ""


def plain_claim(sentence: str, name: str = "") -> str:
    """A finding or a problem without its lead-in; empty if it needs the sentences around it."""
    text = _CONNECTIVE.sub("", _REPORTS_THAT.sub("", readable(sentence)))
    if name:
        text = _OWN_METHOD.sub(lambda _: name, re.sub(r"^It\b", lambda _: name, text))
    elif _OWN_METHOD.search(text):
        return ""
    is_whole = FEWEST_WORDS <= len(text.split()) <= MOST_WORDS
    return capitalised(text) if is_whole and not _LEANS_ON_CONTEXT.match(capitalised(text)) else ""


def problem_claims(item: Sketch) -> list[tuple[str, str]]:
    """The problems that stand alone, the nearest to the work first, each with its sentence."""
    stated = ((_problem(sentence), sentence) for sentence in reversed(item.problems))
    return [pair for pair in stated if pair[0] and not _EMPTY_PROBLEM.search(pair[0])]


def authors(paper: Paper) -> str:
    """As a citation names them, if there are several: the verb after it is then a plural."""
    first, *others = [*map(surname, paper.authors[:3])] or [""]
    if len(others) == 1:
        return f"{first} and {others[0]}"
    return f"{first} et al." if others else ""


@lru_cache(maxsize=8192)
def telling_terms(text: str) -> tuple[str, ...]:
    """The stems that are left without the words that any paper might use."""
    telling = (w for w in words(text) if lexicon.kind(lexicon.stem(w)) > lexicon.Kind.BROAD)
    return tuple(terms(" ".join(telling)))


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    *leading, last = items
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def capitalised(text: str) -> str:
    first = text.split(" ", 1)[0]
    is_plain_word = first.isascii() and first[:4].islower() and not first.startswith("arXiv")
    return text[0].upper() + text[1:] if is_plain_word else text


def _problem(sentence: str) -> str:
    """Without the compliment that comes before "but", where the rest can do without it."""
    *before, turned = _TURN.split(sentence, maxsplit=1)
    if not before and _PRAISES.search(sentence) and not _CONNECTIVE.match(sentence):
        return ""
    return plain_claim(turned) or plain_claim(sentence)


def _impersonal(text: str, name: str) -> str:
    if name:
        text = _OWN_METHOD.sub(lambda _: name, text)
    return re.sub(r"\b[Oo]ur\b", "their", re.sub(r"\b[Ww]e\b", "they", text))
