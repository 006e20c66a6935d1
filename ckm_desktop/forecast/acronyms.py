"""Acronyms that the papers define, as in "mixture of experts (MoE)"."""

import re
from collections import Counter, defaultdict

import numpy as np

from ckm_desktop.forecast import lexicon
from ckm_desktop.forecast.lexicon import Kind
from ckm_desktop.forecast.scan import Array, Matches, Scan

_LONGEST_DEFINITION = 7
_AGREEMENT = 0.75  # of an acronym's definitions, before it stands for one of them everywhere


def definitions(scan: Scan) -> dict[str, Counter[str]]:
    """For each acronym's stem, how often each form was given as its meaning."""
    opening, closing = (scan.stem_numbers.get(mark, -1) for mark in "()")
    found: dict[str, Counter[str]] = defaultdict(Counter)
    brackets = np.flatnonzero((scan.stems[:-2] == opening) & (scan.stems[2:] == closing))
    for at in brackets.tolist():
        acronym = scan.spellings[scan.words[at + 1]]
        if lexicon.is_name(acronym) and len(acronym) <= 10 and (start := _start(scan, at)):
            meaning = scan.form(start, at)
            # "Generative pre-trained transformer (GPT-2)" names one version; it defines nothing.
            if not acronym[-1].isdigit() or acronym[-1] in meaning:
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


def _start(scan: Scan, bracket: int) -> int | None:
    """Where the words before the bracket begin to spell the acronym inside it."""
    letters = re.sub(r"[\W\d]|(?<=[A-Z])s$", "", scan.spellings[scan.words[bracket + 1]]).lower()
    loose = None
    for start in range(bracket - 1, max(bracket - _LONGEST_DEFINITION - 1, 0), -1):
        if scan.kinds[start] == Kind.MARK:
            break
        if scan.tied[start] or scan.stem_texts[scan.stems[start]][0].lower() != letters[0]:
            continue
        if lexicon.is_grammar(scan.form(start, start + 1)) and not scan.tied[start + 1]:
            continue
        stems = scan.form(start, bracket).lower().split()
        if _is_subsequence(letters, "".join(stem[0] for stem in stems)):
            return start
        if (
            not loose
            and len(stems) <= min(len(letters), 4)
            and _is_subsequence(letters, "".join(stems))
        ):
            loose = start  # as "LoRA" is of "low-rank adaptation"
    return loose


def _is_subsequence(letters: str, text: str) -> bool:
    remaining = iter(text)
    return all(letter in remaining for letter in letters)
