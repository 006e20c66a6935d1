"""Which phrases of a set of papers are concepts, and what to call them.

Nothing here knows a field. A concept is a phrase that stands on its own and that papers are about:
they put it in their titles, repeat it, or give it an acronym.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ckm_desktop.core.forecast import Concept, ConceptEdits
from ckm_desktop.core.paper import Paper
from ckm_desktop.forecast import phrases
from ckm_desktop.forecast.phrases import PROPER_NOUN, Usage
from ckm_desktop.forecast.scan import Array, Matches, Scan, paper_sentences
from ckm_desktop.text import lexicon
from ckm_desktop.text.lexicon import Kind, form_key

_LONGEST_PHRASE = 4
_SMALL_LIBRARY = 5_000
_OFTEN_DEFINED = 0.25  # an acronym that this share of its papers spell out is not common knowledge
_HASH = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Vocabulary:
    concepts: tuple[Concept, ...]  # the commonest first

    def mentions(self, scan: Scan) -> Matches:
        """Numbered by position in `concepts`. A phrase inside a longer one counts too."""
        return Matches.joined(self.mentions_by_block(scan))

    def mentions_by_block(self, scan: Scan) -> Iterator[Matches]:
        abbreviated = np.array([bool(concept.acronym) for concept in self.concepts], bool)
        for found in scan.find((form, n) for n, c in enumerate(self.concepts) for form in c.forms):
            yield found[~phrases.redefined(scan, found, abbreviated)]

    def find(self, texts: Iterable[str]) -> list[list[Concept]]:
        """Each text's concepts in reading order, once each. Pass all the texts in one call."""
        scan = Scan([text] for text in texts)
        found: list[dict[int, Concept]] = [{} for _ in range(scan.documents)]
        matches = self.mentions(scan).outermost()
        for text, number in zip(scan.document_at(matches.start), matches.phrase, strict=True):
            found[text][number] = self.concepts[number]
        return [list(concepts.values()) for concepts in found]

    def number(self, name: str) -> int | None:
        """The position of the concept with this name, acronym or key."""
        return self._numbers.get(name, self._numbers.get(lexicon.concept_key(name)))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        numbered = list(enumerate(self.concepts))[::-1]
        spelled = {form_key(form): n for n, concept in numbered for form in concept.forms}
        return spelled | {concept.key: n for n, concept in numbered}


def learn_vocabulary(
    papers: Sequence[Paper], edits: ConceptEdits | None = None, *, min_papers: int | None = None
) -> Vocabulary:
    """The concepts of these papers and of no others."""
    scan = Scan(map(paper_sentences, papers))
    return vocabulary_of(scan, edits or ConceptEdits(), min_papers or least_papers(len(papers)))


def least_papers(library: int) -> int:
    return 3 if library < _SMALL_LIBRARY else 5


def vocabulary_of(scan: Scan, edits: ConceptEdits, min_papers: int) -> Vocabulary:
    candidates = _Candidates(scan, edits, min_papers)
    groups = list(candidates.forms.items())
    usage = Usage(scan, [forms for _, forms in groups])

    def qualifies(number: int) -> bool:
        key, forms = groups[number]
        ambiguous = candidates.disputed[forms[0]] >= max(2, _OFTEN_DEFINED * usage.papers[number])
        return key in candidates.wanted or (
            not ambiguous and _is_concept(forms[0], usage, number, candidates.definitions[key])
        )

    numbers = list(filter(qualifies, np.flatnonzero(usage.papers >= min_papers).tolist()))
    speller = _Speller(scan, usage.lower_shares)
    concepts: list[Concept] = []
    for number, sample in zip(numbers, usage.samples(numbers), strict=True):
        key, forms = groups[number]
        papers, defined = int(usage.papers[number]), candidates.definitions[key]
        spell_out = key in candidates.wanted or defined >= _OFTEN_DEFINED * papers
        name, short = speller.name(sample, key, candidates.acronyms.get(key, ""), spell_out)
        concepts.append(Concept(key, name, short, papers, tuple(forms)))
    known = {form: concept.name for concept in concepts for form in concept.forms}
    kept = [
        concept
        for concept in concepts
        if concept.key not in candidates.banned
        and (concept.key in candidates.wanted or not _is_padding(concept, known))
    ]
    return Vocabulary(tuple(sorted(kept, key=lambda concept: (-concept.papers, concept.key))))


def _is_padding(concept: Concept, known: dict[str, str]) -> bool:
    """Whether it is known by a broad word ("GPU"), or only adds one to a concept ("ASR model")."""
    if " " not in concept.name and lexicon.kind(lexicon.lemma(concept.name)) <= Kind.BROAD:
        return True
    form = concept.forms[0]
    first, _, tail = form.partition(" ")
    head, _, last = form.rpartition(" ")

    def pads(word: str, rest: str) -> bool:
        # One ordinary word may mean something else beside a broad one: "tensor field".
        whole = rest in known and (" " in rest or rest.isupper() or not known[rest].islower())
        return whole and lexicon.kind(word) <= Kind.BROAD

    if pads(last, head) or (lexicon.kind(first) == Kind.STOP and pads(first, tail)):
        return True
    if concept.acronym:  # "neural machine translation" is a term of its own
        return False
    core = lexicon.without_broad_phrases(form)
    if core == form:
        return pads(first, tail)
    acts_on = core == first and first.endswith("ing")  # "teaching language models"
    empty = all(lexicon.kind(lemma) <= Kind.BROAD for lemma in core.split())
    return acts_on or empty or core in known


def _standalone_forms(scan: Scan, min_papers: int) -> list[str]:
    """Runs of content words that recur with nothing attached on either side."""
    least = max(min_papers - 2, min(min_papers, 2))
    forms = []
    by_length = zip(*(_standalone_runs(scan, block) for block in scan.blocks), strict=True)
    for length, blocks in enumerate(by_length, 1):
        hashes, starts, times = map(np.concatenate, zip(*blocks, strict=True))
        _, first, run = np.unique(hashes, return_index=True, return_inverse=True)
        recurring = starts[first[np.bincount(run, times) >= least]]
        forms += [scan.form(start, start + length) for start in np.sort(recurring).tolist()]
    return forms


def _standalone_runs(scan: Scan, block: slice) -> list[tuple[Array, Array, Array]]:
    """For each length, the block's distinct runs: a hash, where it first stands, and how often."""
    lemmas, kinds, tied = scan.lemmas[block], scan.kinds[block], scan.tied[block]
    # A hyphen ties in any word: "in-context learning", "chain-of-thought".
    content = kinds > Kind.STOP
    inside = content | ((kinds == Kind.STOP) & (tied | np.roll(tied, -1)))
    starts = np.flatnonzero(inside & ~tied & ~np.roll(content, 1))
    hashes = np.zeros(len(starts), np.uint64)
    runs = []
    for length in range(1, _LONGEST_PHRASE + 1):
        going = inside[starts + length - 1]
        starts = starts[going]
        hashes = hashes[going] * _HASH + lemmas[starts + length - 1].astype(np.uint64)
        whole = scan.closes(block.start + starts + length) & content[starts + length - 1]
        distinct, first, times = np.unique(hashes[whole], return_index=True, return_counts=True)
        runs.append((distinct, block.start + starts[whole][first], times))
    return runs


class _Candidates:
    """Phrases that may be concepts, with their acronyms and the user's edits applied, by key."""

    def __init__(self, scan: Scan, edits: ConceptEdits, min_papers: int) -> None:
        self.definitions = Counter[str]()
        self.disputed = Counter[str]()  # definitions of the acronyms that have no usual meaning
        self._meanings: dict[str, str] = {}  # by acronym, the most often defined first
        self._aliases: dict[str, str] = {}
        forms = _standalone_forms(scan, min_papers) + list(map(lexicon.form, edits.names))
        defined = phrases.definitions(scan)
        for acronym, meanings in sorted(defined.items(), key=lambda item: -item[1].total()):
            forms += self._define(acronym, meanings)

        key_of = self._keys(forms)
        self.acronyms = {key_of[short]: short for short in reversed(self._meanings)}

        # An edit may name a concept by any of its forms.
        keys = {form_key(form): key_of[form] for form in sorted(key_of, key=str.islower)}
        merged = {keys.get(a, a): keys.get(b, b) for a, b in edits.merged.items()}
        self.banned = {keys.get(key, key) for key in edits.banned}
        self.wanted = set(merged.values())
        self.forms: dict[str, list[str]] = defaultdict(list)  # the concept's own first
        for form, key in key_of.items():
            self.forms[merged.get(key, key)].append(form)
        for key, group in self.forms.items():
            group.sort(key=lambda f: (form_key(f) != key, " based " in f, -f.count(" "), f))

    def _keys(self, forms: list[str]) -> dict[str, str]:
        """With acronyms spelled out, so that "graph RAG" joins its long form."""
        long_forms = {
            form_key(form): " ".join(self._meanings.get(lemma, lemma) for lemma in lemmas)
            for form in forms
            if len(lemmas := form.split()) > 1 and not self._meanings.keys().isdisjoint(lemmas)
        }
        keys = {
            form: self._aliases.get(form, form_key(form)) for form in [*forms, *long_forms.values()]
        }
        return {form: form_key(long_forms.get(key, key)) for form, key in keys.items()}

    def _define(self, acronym: str, meanings: Counter[str]) -> list[str]:
        """Note what the acronym stands for, and give the forms that this adds."""
        for form, times in meanings.items():
            self.definitions[form_key(form)] += times
        agreed = phrases.agreed_meanings(acronym, meanings)
        # One "low-rank (LoRA)" must not make a mention of every low-rank thing.
        variants = [form for form in agreed if not agreed[0].startswith(f"{form} ")]
        if variants:
            key = self._aliases.get(variants[0], form_key(variants[0]))
            # A long acronym that spells a word ("PRIME") would claim every use of that word.
            if acronym.isupper() or not acronym.isalpha() or meanings.total() > 2:
                variants.append(acronym)
                self._meanings[acronym] = variants[0]
            for form in variants:
                self._aliases.setdefault(form, key)
        else:
            self.disputed[acronym] = meanings.total()
        return variants + [form for form, times in meanings.items() if times > 1]


def _is_concept(form: str, usage: Usage, number: int, definitions: int) -> bool:
    lemmas = form.split()
    kinds = [lexicon.kind(lemma) for lemma in lemmas]
    if max(kinds) <= Kind.BROAD or lexicon.kind(form_key(form)) <= Kind.PLAIN:
        return False
    if lexicon.modifies(lemmas[-1]) or usage.headline[number] > 0.6:
        return False
    if len(lemmas) > 1 and len(kinds) - kinds.count(Kind.STOP) < 2:  # a modifier: "low-rank"
        return False
    papers, alone = usage.papers[number], usage.alone[number]
    if len(lemmas) > 1 and definitions >= max(min(2, papers / 4), 0.05 * papers):
        return True
    topical = usage.titled[number] + usage.repeated[number]
    if len(lemmas) > 1:
        whole = alone >= 0.25 and min(usage.opening[number], usage.closing[number]) >= 0.35
        whole &= usage.final[number] >= 0.25  # a modifier such as "client-side" is seldom last
        whole &= usage.clause[number] < 0.7
        enough = 0.35 if Kind.EXACT in kinds else 0.5
        return bool(whole and topical + usage.acting[number] >= enough)
    if kinds[0] != Kind.EXACT or len(form) < 3:
        return False
    if usage.coined[number] >= max(2, 0.2 * papers):  # unrelated papers all called "STAR: …"
        return False
    if usage.named[number] >= 0.7:
        return bool(alone >= 0.25)
    if usage.proper[number] >= 0.7:  # "Whisper" is in titles; "October" is not
        return bool(alone >= 0.25 and usage.titled[number] >= 0.15)
    # Short words that take articles and plurals are everyday things; "insulin" takes neither.
    technical = len(form) >= 9 or (len(form) >= 5 and usage.counted[number] <= 0.2)
    technical |= usage.acting[number] >= 0.5
    return bool(technical and alone >= 0.4 and topical + usage.acting[number] >= 0.65)


class _Speller:
    """Writes a concept as its papers most often do, without the capitals of titles."""

    def __init__(self, scan: Scan, lower_shares: Array) -> None:
        self._scan = scan
        self._lower_share = lower_shares

    def name(self, sample: Matches, key: str, acronym: str, spell_out: bool) -> tuple[str, str]:
        """The name, and the acronym unless that is the better-known name."""
        own, short, other = Counter[str](), Counter[str](), Counter[str]()
        spans = zip(sample.start.tolist(), sample.end.tolist(), strict=True)
        uses = Counter(tuple(self._scan.spelled(*span)) for span in spans)
        for spelling, times in uses.items():
            form = " ".join(map(lexicon.lemma, spelling))
            tally = short if form == acronym else own if form_key(form) == key else other
            tally[self._written(spelling)] += times
        spelled = own if own and (spell_out or acronym) else own + other
        if spelled.total() <= (0 if spell_out else 0.2 * short.total()):
            return _commonest(short), ""
        return _commonest(spelled), _commonest(short) if short.total() > 1 else ""

    def _written(self, spelled: Sequence[str]) -> str:
        shares = [self._lower_share[self._scan.lemma_numbers[lexicon.lemma(w)]] for w in spelled]
        words: Sequence[str] = [
            word.lower() if share >= (0.8 if lexicon.is_name(word) else PROPER_NOUN) else word
            for word, share in zip(spelled, shares, strict=True)
        ]
        if any(word.istitle() and word.isalpha() for word in words[1:]):
            words = spelled  # a proper name, such as "Segment Anything Model"
        return " ".join(words).replace(" -", "-").lstrip("-")


def _commonest(spellings: Counter[str]) -> str:
    """In the singular, if that is in use."""
    usual = spellings.most_common(1)[0][0]
    singular = usual.removesuffix("s")
    return singular if spellings[singular] * 2 >= spellings[usual] else usual
