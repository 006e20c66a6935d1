"""The datasets, models and code that a paper names. Finding none beats finding a wrong one."""

import re
from collections.abc import Iterable, Sequence
from heapq import nlargest
from statistics import mode

from ckm_desktop.core.latex import readable

_LINK = re.compile(r"(?:https?://|\b(?=(?:www\.)?git(?:hub|lab)\.com/))[^\s<>\"{}|\\^`\[\]]+")
_REPOSITORY = re.compile(
    r"https?://(?:www\.)?(?:(?:git(?:hub|lab|ee)\.com|bitbucket\.org|codeberg\.org)/[\w.-]+/?"
    r"|anonymous\.4open\.science/)"
)
_OFFERS = re.compile(
    r"\b(?:availab|releas|open.?sourc|found|access|provid|public|see\b)", re.IGNORECASE
)
_CODE = re.compile(r"\b(?:code|implementation|software|toolkit|scripts?\b)", re.IGNORECASE)
_BORROWS = re.compile(r"\b(?:we (?:\w+ )?(?:use|adopt|follow)|buil[dt]s? (?:up)?on)", re.IGNORECASE)

_WORD = r"[A-Z][\w+]*(?:[-/.][\w+]+)*"
_NAME = rf"{_WORD}(?: (?:{_WORD}|\d[\d.]*\b)){{0,2}}"
_AND = r",? and (?:the )?|, "
_NAMES = rf"{_NAME}(?:(?:{_AND}){_NAME})*"
_KIND = r"(?:data ?sets?|benchmarks?|corpus|corpora|cohorts?|registry|registries)"
_DATASETS = (
    re.compile(rf"\b(?:on|using|from|in) the ({_NAMES}) {_KIND}\b"),
    re.compile(rf"\bon ({_NAME}(?:(?:{_AND}){_NAME})+) {_KIND}\b"),
    re.compile(
        rf"\b{_KIND}(?:,? (?:such as|including|namely|like),? |: | \((?:e\.g\.,? |i\.e\.,? )?)"
        r"(?!CC[- ]BY|CC0)"  # a licence
        rf"({_NAMES})(?=[,.;)]| (?:show|demonstrat|reveal|indicat|confirm|validat))"
    ),
    re.compile(rf"\b(?:dataset|benchmark|corpus),? (?:called|named|dubbed) ({_NAME})"),
)
_COINED = re.compile(r"\S[A-Z\d]")
_TOKEN = re.compile(r"[\w+]+(?:[-.][\w+]+)*")
# Tasks and kinds of data that stand where a dataset's name would.
_GENERIC = frozenset(
    """AI ASR CV EHR IE IR LLM LLMs ML MT NER NLG NLI NLP NLU NMT OOD QA RAG RE RL RLHF SFT SOTA US
    UK VQA""".split()  # noqa: SIM905
)


def code_link(text: str) -> str:
    """The address at which the authors offer their code, or nothing."""
    plain = re.sub(r"\\(?=[_~%#&])", "", text)
    for found in _LINK.finditer(plain):
        link = found[0].rstrip(".,;:!?)'’”$")
        link = link if link.startswith("http") else f"https://{link}"
        lead = re.split(r"\. (?=[A-Z])", plain[: found.start()])[-1]
        offers_code = _CODE.search(lead) and _OFFERS.search(lead)
        if (offers_code or _REPOSITORY.match(link)) and not _BORROWS.search(lead):
            return link
    return ""


def dataset_names(text: str) -> list[str]:
    """Those that the text itself calls datasets, benchmarks or cohorts."""
    plain = readable(text)
    names = []
    for listed in (found for pattern in _DATASETS for found in pattern.findall(plain)):
        parts = re.split(_AND, listed)
        # A plain capitalised word may be a language or a place, unless it is among coined names.
        if any(_COINED.search(part) for part in parts if part not in _GENERIC):
            names += [part for part in parts if part.split()[-1] not in _GENERIC]
    return list(dict.fromkeys(names))


def common_datasets(
    texts: Sequence[str], others: Sequence[str], most: int
) -> dict[str, dict[int, str]]:
    """The commonest first, each with its spelling in the texts that name it, by their places.

    A coined name counts wherever it stands, as in "gains on GSM8K", if any of the texts or the
    `others` calls it a dataset. A plain word such as "Spider" counts only where it is called one.
    """
    called = [dataset_names(text) for text in texts]
    every = [name for names in (*called, *map(dataset_names, others)) for name in names]
    coined = {name for name in every if _COINED.search(name)}
    lengths = {len(name.split()) for name in coined}
    holders: dict[str, dict[int, str]] = {}
    for place, text in enumerate(texts):
        tokens = _TOKEN.findall(text)
        runs = (" ".join(tokens[n : n + k]) for k in lengths for n in range(len(tokens)))
        for name in (*called[place], *filter(coined.__contains__, runs)):
            holders.setdefault(_dataset_key(name), {}).setdefault(place, name)
    ranked = nlargest(most, holders.values(), key=len)
    return {mode(spellings.values()): spellings for spellings in ranked}


def _dataset_key(name: str) -> str:
    """The same for MATH-500 and MATH500, and for AIME 2024 and AIME24."""
    return re.sub(r"[ _-]|(?<!\d)20(?=\d\d$)", "", name.casefold())


def sentence_naming(name: str, sentences: Iterable[str]) -> str:
    """The first sentence that has the name as whole words, however it is hyphenated."""
    pieces = re.findall(r"[^\W\d_]+|\d+|\+", readable(name))
    if not pieces:
        return ""
    spelling = r"[\W_]{0,2}".join(map(re.escape, pieces))
    pattern = re.compile(rf"(?<![^\W_]){spelling}s?(?![^\W_]|\.\d)", re.IGNORECASE)
    return next((sentence for sentence in sentences if pattern.search(readable(sentence))), "")
