"""The tokeniser, stemmer and stop list for search and similarity."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from Stemmer import Stemmer

STOP_WORDS = frozenset(
    """a about above across after again against all also although among an and any are as at be
    because been before being between both but by can could did do does due during each either
    et etc for from further had has have having here how however i if in into is it its itself may
    might more most much must no nor not of often on only onto or other our over per s same shall
    should since so some such than that the their them then there therefore these they this those
    though through thus to too toward towards under until up upon us using very via was we were
    what when where whereas whether which while who whom whose why will with within without would
    yet you your""".split()  # noqa: SIM905
)

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_ASCII_WORDS = {code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)}


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case and without accents."""
    if text.isascii():
        return text.translate(_ASCII_WORDS).split()
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return _WORD.findall(unicodedata.normalize("NFC", plain).casefold())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Porter's stem, as in the search index. A stemmer must not be shared between threads."""
    return str(Stemmer("porter", 0).stemWord(word)) if len(word) > 2 else word


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


def stemmed(text: str) -> str:
    """A form in which all spellings of a phrase are equal."""
    return " ".join(map(stem, words(text)))


def spans_of(stems: Collection[str], text: str) -> list[tuple[int, int]]:
    """Where the text has a word with one of these stems."""
    return [word.span() for word in _WORD.finditer(text) if stemmed(word[0]) in stems]
