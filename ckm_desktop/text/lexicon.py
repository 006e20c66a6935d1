"""Tokens, lemmas and word classes, for text from which names are taken.

`words` serves search and similarity, so it drops case and cuts endings as the search index does. A
name needs both: "RAG" is not "rag", nor "transformer" "transform". Notebooks store concept keys,
so a change to `tokens`, `lemma` or `form_key` needs a migration.
"""

import re
import tomllib
from enum import IntEnum
from functools import cache, lru_cache

from ckm_desktop.core.bundled import resource
from ckm_desktop.text.words import STOP_WORDS

# A word keeps its version ("GPT-3.5") and a hyphen that ties it to the word before.
_TOKEN = re.compile(r"https?:\S+|\\[a-zA-Z]+|(?<=\w)-[^\W_]+|[^\W_]+(?:[-.]\d[^\W_]*)*|[^\s{}]")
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


def tokens(text: str) -> list[str]:
    """Words as written, and punctuation marks."""
    if text.isalpha():
        return [text]
    if text.endswith((",", ".")) and text[:-1].isalpha():
        return [text[:-1], text[-1]]
    plain = text if text.isascii() else text.translate(_DASHES)
    return _TOKEN.findall(plain.replace("'s", ""))


def is_name(word: str) -> bool:
    """Whether it is shaped like BERT, LoRA or p53."""
    word = word.lstrip("-")
    if word.isalpha():
        return not word[1:].islower() and not word.islower() and len(word) > 1
    return word[:1].isalpha() and word[-1].isalnum() and ":" not in word


@lru_cache(maxsize=50_000)
def lemma(word: str) -> str:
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
    """A phrase as the lemmas by which it is matched."""
    return " ".join(lemma(word) for word in tokens(name))


def concept_key(name: str) -> str:
    return form_key(form(name))


def form_key(form: str) -> str:
    """The same for "pre-training" and "Pretraining", and for "graph-based RAG" and "GraphRAG"."""
    joined = _JOINT.sub("", form) if "ing " in form or " based " in form else form
    return joined.replace(" ", "").casefold()


def without_broad_phrases(form: str) -> str:
    """Of "large language model safety", only "safety" says anything."""
    lemmas = form.split()
    for length in range(len(lemmas), 0, -1):
        for at in range(len(lemmas) - length + 1):
            phrase = lemmas[at : at + length]
            if (length > 1 or phrase[0].isupper()) and kind("".join(phrase)) == Kind.BROAD:
                return " ".join(lemmas[:at] + lemmas[at + length :]).removeprefix("based ")
    return form


@lru_cache(maxsize=50_000)
def kind(lemma: str) -> Kind:
    if (
        not lemma[:1].isalnum()
        or ":" in lemma
        or (lemma[0].isdigit() and lemma[1:].casefold() != "d")
    ):
        return Kind.MARK
    known = _kinds()
    if lemma.isupper():
        # Only a listed abbreviation is generic: "US" and "WHO" are not "us" and "who".
        return Kind.BROAD if lemma.casefold() in known else Kind.EXACT
    if lemma in known:
        return known[lemma]
    if lemma.endswith("ly") and not lemma.endswith(_NOT_ADVERB):
        return Kind.STOP
    return Kind.EXACT if len(lemma) > 2 else Kind.PLAIN


def modifies(lemma: str) -> bool:
    """Whether it looks like an adjective or a participle, which cannot end a name."""
    return bool(_MODIFIER.search(lemma))


def is_grammar(lemma: str) -> bool:
    """Whether it is a function word or a verb, as opposed to any kind of noun."""
    return lemma in _lists()["function"] or lemma in _lists()["verbs"]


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
    lists = {name: set(text.split()) for name, text in tomllib.loads(source).items()}
    lists["function"] |= STOP_WORDS
    return lists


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
