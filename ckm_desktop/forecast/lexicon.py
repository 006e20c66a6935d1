"""Single words: their stems, and the part that each can play in a concept's name."""

import re
import tomllib
from enum import IntEnum
from functools import cache, lru_cache

from ckm_desktop.bundled import resource

# A word keeps its version ("GPT-3.5") and a hyphen that ties it to the word before.
_WORD = re.compile(r"https?:\S+|\\[a-zA-Z]+|(?<=\w)-[^\W_]+|[^\W_]+(?:[-.]\d[^\W_]*)*|[^\s{}]")
_JOINT = re.compile(r" based |(?<=[a-z]{4})ing | ")  # "jailbreaking attack", "jailbreak attack"
_DASHES = str.maketrans("‐‑–’", "---'")
_IRREGULAR = {"analyses": "analysis", "corpora": "corpus", "criteria": "criterion", "mice": "mouse"}
_NOT_PLURAL = ("ss", "us", "is", "bias", "series", "species", "diabetes", "news", "atlas", "lens")
_NOT_ADVERB = ("aly", "assembly", "family", "supply", "early", "fly", "elderly")
_MODIFIER = re.compile(
    r"(?:[^e]ed|ical|ional|ual|ous|less|wise|[ai]ble|ssive|odal|olic|ful|[^a]thy|ernal|izing"
    r"|(?<!bio|ure)(?<!psycho)tic|^(?:aware|free|centric|driven|specific|shot|only))$"
)
_LONGEST_ACRONYM = 4  # shorter capitals keep their case, so that "RAG" is not "rag"


class Kind(IntEnum):
    """From least to most telling."""

    MARK = 0  # punctuation, numbers and addresses
    STOP = 1
    BROAD = 2
    PLAIN = 3
    EXACT = 4


def words(text: str) -> list[str]:
    if text.isalpha():
        return [text]
    if text.endswith((",", ".")) and text[:-1].isalpha():
        return [text[:-1], text[-1]]
    plain = text if text.isascii() else text.translate(_DASHES)
    return _WORD.findall(plain.replace("'s", ""))


def is_name(word: str) -> bool:
    """Whether it is shaped like BERT, LoRA or p53."""
    word = word.lstrip("-")
    if word.isalpha():
        return not word[1:].islower() and not word.islower() and len(word) > 1
    return word[:1].isalpha() and word[-1].isalnum() and ":" not in word


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The word without case, hyphens, plural or British endings."""
    if len(word) == 1:
        return word.casefold()
    word = word.replace("-", "")
    if is_name(word):
        word = word[:-1] if word.endswith("s") and word[-2].isupper() else word
        if len(word) <= _LONGEST_ACRONYM and word.isalpha():
            return word.upper()
        if not word.isupper():
            return word.casefold()
    return _singular(word.casefold().replace("isation", "ization"))


def form(name: str) -> str:
    """A phrase as the stems by which it is matched."""
    return " ".join(stem(word) for word in words(name))


def concept_key(name: str) -> str:
    return form_key(form(name))


def form_key(form: str) -> str:
    """The same for "pre-training" and "Pretraining", and for "graph-based RAG" and "GraphRAG"."""
    joined = _JOINT.sub("", form) if "ing " in form or " based " in form else form
    return joined.replace(" ", "").casefold()


def without_broad_phrases(form: str) -> str:
    """Of "large language model safety", only "safety" says anything."""
    stems = form.split()
    for length in range(len(stems), 0, -1):
        for at in range(len(stems) - length + 1):
            phrase = stems[at : at + length]
            if (length > 1 or phrase[0].isupper()) and kind("".join(phrase)) == Kind.BROAD:
                return " ".join(stems[:at] + stems[at + length :]).removeprefix("based ")
    return form


@lru_cache(maxsize=50_000)
def kind(stem: str) -> Kind:
    if not stem[:1].isalnum() or ":" in stem or (stem[0].isdigit() and stem[1:].casefold() != "d"):
        return Kind.MARK
    known = _kinds()
    if stem.isupper():
        # Only a listed abbreviation is generic: "US" and "WHO" are not "us" and "who".
        return Kind.BROAD if stem.casefold() in known else Kind.EXACT
    if stem in known:
        return known[stem]
    if stem.endswith("ly") and not stem.endswith(_NOT_ADVERB):
        return Kind.STOP
    return Kind.EXACT if len(stem) > 2 else Kind.PLAIN


def modifies(stem: str) -> bool:
    """Whether it looks like an adjective or a participle, which cannot end a name."""
    return bool(_MODIFIER.search(stem))


def is_grammar(stem: str) -> bool:
    """Whether it is a function word or a verb, as opposed to any kind of noun."""
    return stem in _lists()["function"] or stem in _lists()["verbs"]


def _singular(word: str) -> str:
    if not word.endswith("s") or len(word) < 4 or word.endswith(_NOT_PLURAL):
        return _IRREGULAR.get(word, word)
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "biases", "viruses")):
        return word[:-2]
    return _IRREGULAR.get(word, word[:-1])


def _inflected(verb: str) -> list[str]:
    root = verb.removesuffix("e")
    past = verb[:-1] + "ied" if re.search("[^aeiou]y$", verb) else root + "ed"
    doubled = verb + verb[-1]
    return [verb, verb + "es", past, root + "ing", verb + "ing", doubled + "ed", doubled + "ing"]


@cache
def _lists() -> dict[str, set[str]]:
    source = resource("concept_words.toml").read_text("utf-8")
    return {name: set(text.split()) for name, text in tomllib.loads(source).items()}


@cache
def _kinds() -> dict[str, Kind]:
    lists = _lists()
    verbs = [word for verb in lists["verbs"] for word in _inflected(verb)]
    return {
        _singular(word): kind
        for kind, listed in (
            (Kind.PLAIN, lists["plain"]),
            (Kind.BROAD, lists["broad"]),
            (Kind.STOP, [*lists["function"], *lists["filler"], *verbs]),
        )
        for word in listed
    }
