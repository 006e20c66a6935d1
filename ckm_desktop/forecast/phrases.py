"""How papers define and use the phrases that may be concepts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ckm_desktop.forecast.scan import Array, Matches, Scan
from ckm_desktop.text import lexicon
from ckm_desktop.text.lexicon import Kind

PROPER_NOUN = 0.2  # the share of lower-case uses below which a word keeps its capital
_SPELLINGS_SAMPLED = 24
_ACTIONS = (
    "increase increased decrease decreased reduce reduced lower lowered inhibit inhibited"
    " suppress suppressed induce induced treat treated"
)

_LONGEST_DEFINITION = 7
_UNSPELLED = re.compile(r"[\W\d]|(?<=[A-Z])s$")
_AGREEMENT = 0.75  # of an acronym's definitions, before it stands for one of them everywhere


class Usage:
    """For each candidate, given by its forms: shares of its occurrences or of its papers."""

    def __init__(self, scan: Scan, candidates: Sequence[Sequence[str]]) -> None:
        self._scan, self._candidates = scan, candidates
        self.lower_shares = _lower_shares(scan)
        counts = defaultdict[str, Array](lambda: np.zeros(len(candidates), int))
        for name, phrases in self._observations():
            counts[name] += np.bincount(phrases, minlength=len(candidates))
        self._uses, self.papers, self.coined = counts["uses"], counts["papers"], counts["coined"]
        uses, papers = np.maximum(self._uses, 1), np.maximum(self.papers, 1)
        self.opening, self.closing = counts["opening"] / uses, counts["closing"] / uses
        self.final, self.alone = counts["final"] / uses, counts["alone"] / uses
        self.acting, self.clause = counts["acting"] / uses, counts["clause"] / uses
        self.counted, self.headline = counts["counted"] / uses, counts["headline"] / uses
        self.proper, self.named = counts["proper"] / uses, counts["named"] / uses
        self.titled, self.repeated = counts["titled"] / papers, counts["repeated"] / papers

    def samples(self, numbers: Sequence[int]) -> Iterator[Matches]:
        """Some uses of each, evenly spread, so that one paper's habit does not name the concept."""
        # Every use has a place: by candidate, and then in reading order.
        ends = np.cumsum(self._uses)
        following = ends - self._uses
        sampled = np.zeros(self._uses.sum(), bool)
        for number in numbers:
            count = min(self._uses[number], _SPELLINGS_SAMPLED)
            sampled[np.linspace(following[number], ends[number] - 1, count).astype(int)] = True
        parts = []
        for block in self._find(numbers):
            found = block.by_phrase()
            before = np.arange(len(found.phrase)) - np.searchsorted(found.phrase, found.phrase)
            parts.append(found[sampled[following[found.phrase] + before]])
            following += np.bincount(found.phrase, minlength=len(following))
        every = Matches.joined(parts).by_phrase()
        for start, end in np.searchsorted(every.phrase, np.add.outer(numbers, [0, 1])):
            yield every[start:end]

    def _find(self, numbers: Sequence[int]) -> Iterator[Matches]:
        return self._scan.find((form, n) for n in numbers for form in self._candidates[n])

    def _observations(self) -> Iterator[tuple[str, Array]]:
        """What there is to count, with a candidate's number for each time that it was seen."""
        scan, size = self._scan, len(self._candidates)
        nouns = np.array([not lexicon.is_grammar(lemma) for lemma in scan.lemma_texts])
        nouns &= scan.lemma_kinds > Kind.MARK
        plural = np.array([word.endswith("s") for word in scan.spellings])
        plural &= ~np.array([lemma.endswith("s") for lemma in scan.lemma_texts])[scan.lemma_of]
        names = np.array([lexicon.is_name(word) for word in scan.spellings])
        acting, article, colon = map(scan.among, (_ACTIONS, "a an the each", ":"))
        for found in self._find(range(size)):
            phrase, start, end = found.phrase, found.start, found.end
            before, after = scan.lemmas[start - 1], scan.lemmas[end]
            opens, closes, in_title = scan.opens(start), scan.closes(end), scan.in_title(start)
            yield "uses", phrase
            yield "opening", phrase[opens]
            yield "closing", phrase[closes]
            yield "final", phrase[~nouns[after]]
            yield "alone", phrase[opens & closes & ~found.nested()]
            yield "acting", phrase[acting[before] | acting[after]]
            yield "clause", phrase[plural[scan.words[end - 2]]]  # "models hallucinate"
            yield "counted", phrase[article[before] | plural[scan.words[end - 1]]]
            yield "proper", phrase[self.lower_shares[scan.lemmas[start]] < PROPER_NOUN]
            yield "named", phrase[names[scan.words[start]]]
            yield "headline", phrase[in_title]
            yield "coined", phrase[in_title & (scan.words[start - 1] == 0) & colon[after]]
            pairs = scan.document_at(start) * size + phrase
            in_paper, times = np.unique(pairs, return_counts=True)
            yield "papers", in_paper % size
            yield "repeated", in_paper[times > 1] % size
            yield "titled", np.unique(pairs[in_title]) % size


def definitions(scan: Scan) -> dict[str, Counter[str]]:
    """For each acronym's lemma, how often each form was given as its meaning."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for acronym, lemmas, tied in _bracketed_names(scan):
        # "Generative pre-trained transformer (GPT-2)" names one version; it defines nothing.
        meaning = _meaning(acronym, lemmas, tied)
        if meaning and (not acronym[-1].isdigit() or acronym[-1] in meaning):
            found[lexicon.lemma(acronym)][meaning] += 1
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


def _lower_shares(scan: Scan) -> Array:
    """For each lemma, outside titles and first words, which have capitals whatever the word is."""
    prose = np.ones(len(scan.sentence_document), bool)
    prose[scan.first_sentence[:-1]] = False
    telling = np.repeat(prose, np.diff(scan.breaks))
    times = np.zeros(len(scan.spellings), int)
    for block in scan.blocks:
        words = scan.words[block]
        counted = telling[block.start : block.stop - 1] & (words[:-1] != 0)
        times += np.bincount(words[1:][counted], minlength=len(times))
    lower = np.array([word.islower() for word in scan.spellings])
    in_lower, in_all = (np.bincount(scan.lemma_of, n) + 0.5 for n in (times * lower, times))
    return in_lower / in_all


def _same_meaning(first: str, second: str) -> bool:
    """Adaptation and adapter are; sign language and spoken language are not."""
    one, other = ({lemma[:5] for lemma in form.split()} for form in (first, second))
    nested = len(one & other) == min(len(one), len(other)) > 1
    return nested or lexicon.form_key(first) == lexicon.form_key(second)


def _bracketed_names(scan: Scan) -> Iterator[tuple[str, list[str], list[bool]]]:
    """Each with the lemmas before its bracket, and which of those and the bracket are tied."""
    opening, closing = (scan.lemma_numbers.get(mark, -1) for mark in "()")
    for block in scan.blocks:
        text = scan.lemmas[block]
        brackets = block.start + np.flatnonzero((text[:-2] == opening) & (text[2:] == closing))
        reach = np.add.outer(brackets, np.arange(-_LONGEST_DEFINITION, 1)).clip(0)
        columns = scan.words[brackets + 1], scan.lemmas[reach[:, :-1]], scan.tied[reach]
        for word, lemmas, tied in zip(*(column.tolist() for column in columns), strict=True):
            if lexicon.is_name(name := scan.spellings[word]) and len(name) <= 10:
                yield name, [scan.lemma_texts[lemma] for lemma in lemmas], tied


def _meaning(acronym: str, lemmas: list[str], tied: list[bool]) -> str:
    """The last of the lemmas, from where they begin to spell the acronym."""
    letters = _UNSPELLED.sub("", acronym).lower()
    loose = ""
    for start in reversed(range(len(lemmas))):
        if lexicon.kind(lemmas[start]) == Kind.MARK:
            break
        if tied[start] or lemmas[start][0].lower() != letters[0]:
            continue
        if lexicon.is_grammar(lemmas[start]) and not tied[start + 1]:
            continue
        form = " ".join(lemmas[start:])
        lowered = form.lower().split()
        if _is_subsequence(letters, "".join(lemma[0] for lemma in lowered)):
            return form
        is_short = len(lowered) <= min(len(letters), 4)
        if not loose and is_short and _is_subsequence(letters, "".join(lowered)):
            loose = form  # as "LoRA" is of "low-rank adaptation"
    return loose


def _is_subsequence(letters: str, text: str) -> bool:
    remaining = iter(text)
    return all(letter in remaining for letter in letters)
