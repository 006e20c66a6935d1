"""Cuts a topic's name into its terms, each with the ways in which papers write it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from ckm_desktop.core.bundled import resource
from ckm_desktop.text.words import STOP_WORDS, stem, stemmed, words

EITHER = frozenset(["or", "/"])
CONJUNCTIONS = EITHER | {"and", "vs", "versus", ",", ";", "&"}

_TOKEN = re.compile(
    r'"[^"]*"'
    r"|(?<![^\s(,;])-(?=[^\W\d_]|\")"  # the minus of -word
    r"|\b[^\W_][/&][^\W_]\b"  # I/O, R&D
    r"|[^\W_]+(?:[-.][^\W_]+)*[+#*]*"
    r"|[,;/&]"
)
_REWRITES = {
    r"\bw/o\b": "without",
    r"\bcan(?: ?not|['’]t)\b(?=[^\"]*$)": "can",  # what a thing cannot do is still the subject
    r"\b(do|does|is|are)n['’]t\b(?=[^\"]*$)": r"\1 not",
    r"(?<=\w)(?: ?\((?=not? )|(?::| [-—]) (?=not ))": ", ",  # an aside: "agents (not robots)"
    r"(?<![^\s(])([^\W\d_]) (vs|versus)\.? (\w+)(?=[^\"]*$)": r'"\1 \2 \3"',  # "P vs NP"
}
_MOST_TOKENS = 20
_LONGEST_TOKEN = 60
_LONGEST_TERM = 6  # tokens


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


# Papers on a subject often leave these out. The first few can also begin a term of their own.
_SUBJECTS = _stems("language learning machine model")
_FILLERS = _SUBJECTS | _stems(
    """advances application approach based framework analysis method new recent research strategy
    study system technique understanding"""
)
_PREFIXES = frozenset(["no", "non", "over", "under", "up"])  # "no regret", "over smoothing"
# "To" after these joins one term, as in "text to SQL"; in "robustness to noise" it does not.
_CONVERTED = _stems("audio code data graph image learning sequence sim speech text video")

_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron
    pi rho sigma tau upsilon phi chi psi omega"""
_NAME_OF = dict(zip("αβγδεζηθικλμνξοπρστυφχψω", _GREEK_NAMES.split(), strict=True))
_LETTER_OF = {name: letter for letter, name in _NAME_OF.items()}
_LONE_GREEK = re.compile("(?<![\u0370-\u03ff])[{}](?![\u0370-\u03ff])".format("".join(_NAME_OF)))
_GREEK_NAME = re.compile(rf"\b(?:{'|'.join(_LETTER_OF)})\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Unit:
    """A word, a compound, a quoted phrase, or a term with known synonyms."""

    spellings: tuple[str, ...]
    looser: tuple[str, ...] = ()
    field: bool = False  # as broad as "AI"
    titled: tuple[str, ...] = ()  # words that say the same if a title has them all

    @property
    def filler(self) -> bool:
        return stemmed(self.spellings[0]) in _FILLERS

    @property
    def single_word(self) -> bool:
        return len(words(" ".join(self.spellings))) == 1


Phrase = list[Unit]
Clause = list[Phrase]  # alternatives, between two prepositions


def tokens_of(name: str) -> list[str]:
    text = unicodedata.normalize("NFKC", name)
    text = "".join(c if c.isprintable() and c != "\\" else " " for c in text)
    text = re.sub("[“”]", '"', re.sub("[‐‑–−]", "-", re.sub(r"['’]s\b", " ", text)))
    for written, meant in _REWRITES.items():
        text = re.sub(written, meant, text, flags=re.IGNORECASE)
    found = (" ".join(t.strip('"')[:_LONGEST_TOKEN].split()) for t in _TOKEN.findall(text))
    kept = [t for t in found if any(map(str.isalnum, t)) or t in CONJUNCTIONS or t == "-"]
    return kept[:_MOST_TOKENS]


def is_stop_word(token: str) -> bool:
    """In capitals it is an acronym, such as US."""
    return token.lower() in STOP_WORDS and not (token.isupper() and len(token) > 1)


def clauses_of(tokens: list[str]) -> list[Clause]:
    clauses: list[Clause] = [[[]]]
    while tokens:
        phrase, first, size = clauses[-1][-1], tokens[0], 1
        if term := _known_term(tokens) or _linked_term(tokens, phrase) or _compound(tokens, phrase):
            unit, size = term
            phrase.append(unit)
        elif first.lower() in CONJUNCTIONS:
            clauses[-1].append([])
        elif is_stop_word(first) and not (first.isupper() and phrase):  # as in "vitamin A"
            clauses.append([[]])
        else:
            phrase.append(_word(first))
        tokens = tokens[size:]
    found = ([_letters_bound(phrase) for phrase in clause if phrase] for clause in clauses)
    return [clause for clause in found if clause]


def _word(token: str) -> Unit:
    plain = re.sub("(?i)(?<=.)-based$", "", token)
    if stemmed(plain) in _FILLERS:  # "model-based" says what "model" does not
        return Unit((token,))
    return _synonyms().get(stemmed(plain)) or _written(plain)


def _written(*texts: str) -> Unit:
    """A Greek letter is also written as its name, which LaTeX parts from what follows."""
    spellings: dict[str, str] = {}
    for text in texts:
        variants = [text, _GREEK_NAME.sub(lambda name: _LETTER_OF[name[0].lower()], text)]
        if _LONE_GREEK.search(lower := text.lower()):
            for gap in (" ", ""):
                named = _LONE_GREEK.sub(rf"{gap}\g<0>{gap}", lower)
                variants.append(" ".join(words(_LONE_GREEK.sub(lambda c: _NAME_OF[c[0]], named))))
        for variant in variants:
            spellings.setdefault(stemmed(variant), variant)
    return Unit(tuple(spellings.values()))


def _is_word(token: str) -> bool:
    return not is_stop_word(token) and token.lower() not in CONJUNCTIONS


def _known_term(tokens: list[str]) -> tuple[Unit, int] | None:
    for size in range(min(_LONGEST_TERM, len(tokens)), 0, -1):
        whole = CONJUNCTIONS.isdisjoint(tokens[:size])
        if whole and (unit := _synonyms().get(stemmed(" ".join(tokens[:size])))):
            return unit, size
    return None


def _linked_term(tokens: list[str], before: Phrase) -> tuple[Unit, int] | None:
    """Two words with a preposition between them that name one thing: "learning to rank"."""
    if len(tokens) < 3 or not is_stop_word(tokens[1]) or not all(map(_is_word, tokens[:3:2])):
        return None
    left, link, right = tokens[:3]
    said = _written(f"{left} {link} {right}")
    if stemmed(left) == stemmed(right) or (link.lower() == "to" and stemmed(left) in _CONVERTED):
        return said, 3
    alone = not before and not any(map(_is_word, tokens[3:4])) and not _known_term(tokens[2:])
    if alone and stemmed(left) in _SUBJECTS:
        return Unit(said.spellings, titled=(left, right)), 3
    return None


def _compound(tokens: list[str], before: Phrase) -> tuple[Unit, int] | None:
    """Two words of which one means nothing alone: "no regret", "energy-based models"."""
    if len(tokens) < 2 or not _is_word(tokens[1]):
        return None
    first, second = tokens[:2]
    prefixed = first.lower() in _PREFIXES and (not before or first.lower().startswith("no"))
    kind_of_model = first.lower().endswith("-based") and stemmed(second) == "model"
    return (_written(f"{first} {second}"), 2) if prefixed or kind_of_model else None


def _letters_bound(phrase: Phrase) -> Phrase:
    """A letter is found everywhere, so it is sought beside a neighbour: "A* search", "T cell"."""
    texts = [unit.spellings[0] for unit in phrase]
    for at, text in enumerate(texts):
        if len(phrase) == 1 or not _is_letter(text):
            continue
        if at == 0:
            return [_written(" ".join(texts[:2])), *_letters_bound(phrase[2:])]
        with_last = " ".join(texts[at - 1 : at + 1])
        if at == len(phrase) - 1:
            return [*phrase[: at - 1], _written(with_last)]
        either = _written(with_last, " ".join(texts[at : at + 2]))
        return [*phrase[:at], either, *_letters_bound(phrase[at + 1 :])]
    return phrase


def _is_letter(text: str) -> bool:
    lone = re.fullmatch(r"[A-Za-z][+#*]*", text) or _LONE_GREEK.fullmatch(text.lower())
    return bool(lone or text.lower() in _LETTER_OF)


@cache
def _synonyms() -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for line in resource("synonyms.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            exact, mark, looser = line.partition(" >")
            unit = Unit(_listed(exact), _listed(looser), field=bool(mark))
            units |= dict.fromkeys(map(stemmed, unit.spellings), unit)
    return units


def _listed(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split("|") if part)
