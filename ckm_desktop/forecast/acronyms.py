"""Acronyms that the papers define, as in "mixture of experts (MoE)"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from ckm_desktop.forecast import lexicon
from ckm_desktop.forecast.lexicon import Kind
from ckm_desktop.forecast.scan import Array, Matches, Scan

_LONGEST_DEFINITION = 7
_UNSPELLED = re.compile(r"[\W\d]|(?<=[A-Z])s$")
_AGREEMENT = 0.75  # of an acronym's definitions, before it stands for one of them everywhere


def definitions(scan: Scan) -> dict[str, Counter[str]]:
    """For each acronym's stem, how often each form was given as its meaning."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for acronym, stems, tied in _bracketed_names(scan):
        # "Generative pre-trained transformer (GPT-2)" names one version; it defines nothing.
        meaning = _meaning(acronym, stems, tied)
        if meaning and (not acronym[-1].isdigit() or acronym[-1] in meaning):
            found[lexicon.stem(acronym)][meaning] += 1
    return found


def agreed_meanings(acronym: str, meanings: Counter[str]) -> list[str]:
    """The variants of the acronym's usual meaning, commonest first; none if it is ambiguous."""
    usual = meanings.most_common(1)[0][0]
    variants = [form for form, _ in meanings.most_common() if _same_meaning(form, usual)]
    votes = sum(meanings[form] for form in variants)
    enough = 3 if len(acronym) == 2 or " " not in usual else 1
    return variants if votes >= max(enough, _AGREEMENT * meanings.total()) else []


def redefined(scan: Scan, found: Matches, abbreviated: Array) -> Array:
    """Which matches are an acronym in a document that gives it another meaning."""
    size = len(abbreviated)
    short = abbreviated[found.phrase] & (found.end - found.start == 1)
    if not short.any():
        return np.asarray(short)
    defining = np.flatnonzero(short & scan.bracketed(found))
    defining = defining[scan.kinds[found.start[defining] - 2] > Kind.STOP]
    meant = (found.start[defining].astype(np.int64) - 1) * size + found.phrase[defining]
    other = defining[~np.isin(meant, found.end.astype(np.int64) * size + found.phrase)]
    uses = scan.document_at(found.start) * size + found.phrase
    return np.asarray(short & np.isin(uses, uses[other]))


def _same_meaning(first: str, second: str) -> bool:
    """Adaptation and adapter are; sign language and spoken language are not."""
    one, other = ({stem[:5] for stem in form.split()} for form in (first, second))
    nested = len(one & other) == min(len(one), len(other)) > 1
    return nested or lexicon.form_key(first) == lexicon.form_key(second)


def _bracketed_names(scan: Scan) -> Iterator[tuple[str, list[str], list[bool]]]:
    """Each with the stems before its bracket, and which of those and the bracket are tied."""
    opening, closing = (scan.stem_numbers.get(mark, -1) for mark in "()")
    for block in scan.blocks:
        text = scan.stems[block]
        brackets = block.start + np.flatnonzero((text[:-2] == opening) & (text[2:] == closing))
        reach = np.add.outer(brackets, np.arange(-_LONGEST_DEFINITION, 1)).clip(0)
        columns = scan.words[brackets + 1], scan.stems[reach[:, :-1]], scan.tied[reach]
        for word, stems, tied in zip(*(column.tolist() for column in columns), strict=True):
            if lexicon.is_name(name := scan.spellings[word]) and len(name) <= 10:
                yield name, [scan.stem_texts[stem] for stem in stems], tied


def _meaning(acronym: str, stems: list[str], tied: list[bool]) -> str:
    """The last of the stems, from where they begin to spell the acronym."""
    letters = _UNSPELLED.sub("", acronym).lower()
    loose = ""
    for start in reversed(range(len(stems))):
        if lexicon.kind(stems[start]) == Kind.MARK:
            break
        if tied[start] or stems[start][0].lower() != letters[0]:
            continue
        if lexicon.is_grammar(stems[start]) and not tied[start + 1]:
            continue
        form = " ".join(stems[start:])
        lowered = form.lower().split()
        if _is_subsequence(letters, "".join(stem[0] for stem in lowered)):
            return form
        is_short = len(lowered) <= min(len(letters), 4)
        if not loose and is_short and _is_subsequence(letters, "".join(lowered)):
            loose = form  # as "LoRA" is of "low-rank adaptation"
    return loose


def _is_subsequence(letters: str, text: str) -> bool:
    remaining = iter(text)
    return all(letter in remaining for letter in letters)
