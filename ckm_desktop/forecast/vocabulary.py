"""Which phrases of a set of papers are concepts, and what to call them.

Nothing here knows a field. A concept is a phrase that stands on its own and that papers are about:
they put it in their titles, repeat it, or give it an acronym.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ckm_desktop.domain.concept import Concept, ConceptEdits
from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast import acronyms, lexicon
from ckm_desktop.forecast.lexicon import Kind, form_key
from ckm_desktop.forecast.scan import Array, Matches, Scan, paper_sentences

_LONGEST_PHRASE = 4
_SMALL_LIBRARY = 5_000
_SPELLINGS_SAMPLED = 24
_OFTEN_DEFINED = 0.25  # an acronym that this share of its papers spell out is not common knowledge
_ACTIONS = (
    "increase increased decrease decreased reduce reduced lower lowered inhibit inhibited"
    " suppress suppressed induce induced treat treated"
)
_PROPER_NOUN = 0.2  # the share of lower-case uses below which a word keeps its capital
_HASH = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Vocabulary:
    concepts: tuple[Concept, ...]  # the commonest first

    def mentions(self, scan: Scan) -> Matches:
        """Numbered by position in `concepts`. A phrase inside a longer one counts too."""
        found = scan.find((form, n) for n, c in enumerate(self.concepts) for form in c.forms)
        abbreviated = np.array([bool(concept.acronym) for concept in self.concepts], bool)
        return found[~acronyms.redefined(scan, found, abbreviated)]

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
    matches = scan.find((form, n) for n, (_, forms) in enumerate(groups) for form in forms)
    usage, speller = _Usage(scan, matches, len(groups)), _Speller(scan)
    concepts: list[Concept] = []
    for number in np.flatnonzero(usage.papers >= min_papers).tolist():
        key, forms = groups[number]
        papers, defined = int(usage.papers[number]), candidates.definitions[key]
        ambiguous = candidates.disputed[forms[0]] >= max(2, _OFTEN_DEFINED * papers)
        wanted = key in candidates.wanted
        if wanted or (not ambiguous and _is_concept(forms[0], usage, number, defined)):
            spell_out = wanted or defined >= _OFTEN_DEFINED * papers
            acronym = candidates.acronyms.get(key, "")
            name, short = speller.name(usage.sample(number), key, acronym, spell_out)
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
    if " " not in concept.name and lexicon.kind(lexicon.stem(concept.name)) <= Kind.BROAD:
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
    empty = all(lexicon.kind(stem) <= Kind.BROAD for stem in core.split())
    return acts_on or empty or core in known


def _standalone_forms(scan: Scan, min_papers: int) -> list[str]:
    """Runs of content words that recur with nothing attached on either side."""
    # A hyphen ties in any word: "in-context learning", "chain-of-thought".
    content = scan.kinds > Kind.STOP
    inside = content | ((scan.kinds == Kind.STOP) & (scan.tied | np.roll(scan.tied, -1)))
    starts = np.flatnonzero(inside & ~scan.tied & ~np.roll(content, 1))
    hashes = np.zeros(len(starts), np.uint64)
    forms = []
    for length in range(1, _LONGEST_PHRASE + 1):
        going = inside[starts + length - 1]
        starts = starts[going]
        hashes = hashes[going] * _HASH + scan.stems[starts + length - 1].astype(np.uint64)
        whole = scan.closes(starts + length) & content[starts + length - 1]
        _, first, times = np.unique(hashes[whole], return_index=True, return_counts=True)
        recurring = starts[whole][first[times >= max(min_papers - 2, min(min_papers, 2))]]
        forms += [scan.form(start, start + length) for start in np.sort(recurring).tolist()]
    return forms


class _Candidates:
    """Phrases that may be concepts, with their acronyms and the user's edits applied, by key."""

    def __init__(self, scan: Scan, edits: ConceptEdits, min_papers: int) -> None:
        self.definitions = Counter[str]()
        self.disputed = Counter[str]()  # definitions of the acronyms that have no usual meaning
        self._meanings: dict[str, str] = {}  # by acronym, the most often defined first
        self._aliases: dict[str, str] = {}
        forms = _standalone_forms(scan, min_papers) + list(map(lexicon.form, edits.names))
        defined = acronyms.definitions(scan)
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
            form_key(form): " ".join(self._meanings.get(stem, stem) for stem in stems)
            for form in forms
            if len(stems := form.split()) > 1 and not self._meanings.keys().isdisjoint(stems)
        }
        keys = {
            form: self._aliases.get(form, form_key(form)) for form in [*forms, *long_forms.values()]
        }
        return {form: form_key(long_forms.get(key, key)) for form, key in keys.items()}

    def _define(self, acronym: str, meanings: Counter[str]) -> list[str]:
        """Note what the acronym stands for, and give the forms that this adds."""
        for form, times in meanings.items():
            self.definitions[form_key(form)] += times
        agreed = acronyms.agreed_meanings(acronym, meanings)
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


class _Usage:
    """How each candidate is used, as shares of its occurrences or of its papers."""

    def __init__(self, scan: Scan, matches: Matches, size: int) -> None:
        phrase = matches.phrase
        uses = np.bincount(phrase, minlength=size)

        def share(chosen: Array) -> Array:
            return np.asarray(np.bincount(phrase[chosen], minlength=size) / np.maximum(uses, 1))

        opens, closes = scan.opens(matches.start), scan.closes(matches.end)
        self.opening, self.closing = share(opens), share(closes)
        nouns = np.array([not lexicon.is_grammar(stem) for stem in scan.stem_texts])
        nouns &= scan.stem_kinds > Kind.MARK
        self.final = share(~nouns[scan.stems[matches.end]])
        self.alone = share(opens & closes & ~matches.nested())
        acting = scan.among(_ACTIONS)
        self.acting = share(acting[scan.stems[matches.start - 1]] | acting[scan.stems[matches.end]])
        plural = np.array([word.endswith("s") for word in scan.spellings])
        plural &= ~np.array([stem.endswith("s") for stem in scan.stem_texts])[scan.stem_of]
        self.clause = share(plural[scan.words[matches.end - 2]])  # "models hallucinate"
        article = scan.among("a an the each")[scan.stems[matches.start - 1]]
        self.counted = share(article | plural[scan.words[matches.end - 1]])
        names = np.array([lexicon.is_name(word) for word in scan.spellings])
        self.proper = share(_lower_shares(scan)[scan.stems[matches.start]] < _PROPER_NOUN)
        self.named = share(names[scan.words[matches.start]])

        pairs = scan.document_at(matches.start) * size + phrase
        in_paper, times = np.unique(pairs, return_counts=True)
        self.papers = np.bincount(in_paper % size, minlength=size)
        in_title = scan.in_title(matches.start)
        self.headline = share(in_title)
        leading = in_title & (scan.words[matches.start - 1] == 0)
        announced = leading & scan.among(":")[scan.stems[matches.end]]
        self.coined = np.bincount(phrase[announced], minlength=size)
        titled = np.unique(pairs[in_title])
        self.titled = np.bincount(titled % size, minlength=size) / np.maximum(self.papers, 1)
        repeated = np.bincount(in_paper[times > 1] % size, minlength=size)
        self.repeated = repeated / np.maximum(self.papers, 1)

        self._matches = matches[np.argsort(phrase, kind="stable")]
        self._offsets = np.r_[0, np.cumsum(uses)]

    def sample(self, number: int) -> Matches:
        start, end = self._offsets[number : number + 2]
        # Evenly spread, so that one paper's habit does not name the concept.
        spread = np.linspace(start, end - 1, min(end - start, _SPELLINGS_SAMPLED)).astype(int)
        return self._matches[spread]


def _is_concept(form: str, usage: _Usage, number: int, definitions: int) -> bool:
    stems = form.split()
    kinds = [lexicon.kind(stem) for stem in stems]
    if max(kinds) <= Kind.BROAD or lexicon.kind(form_key(form)) <= Kind.PLAIN:
        return False
    if lexicon.modifies(stems[-1]) or usage.headline[number] > 0.6:
        return False
    if len(stems) > 1 and len(kinds) - kinds.count(Kind.STOP) < 2:  # a modifier: "low-rank"
        return False
    papers, alone = usage.papers[number], usage.alone[number]
    if len(stems) > 1 and definitions >= max(min(2, papers / 4), 0.05 * papers):
        return True
    topical = usage.titled[number] + usage.repeated[number]
    if len(stems) > 1:
        whole = alone >= 0.25 and min(usage.opening[number], usage.closing[number]) >= 0.35
        whole &= usage.final[number] >= 0.25  # or it is a modifier, such as "client-side"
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


def _lower_shares(scan: Scan) -> Array:
    """For each stem, outside titles and first words, which have capitals whatever the word is."""
    prose = np.ones(len(scan.sentence_document), bool)
    prose[scan.first_sentence[:-1]] = False
    telling = np.repeat(prose, np.diff(scan.breaks)) & (scan.words[:-1] != 0)
    times = np.bincount(scan.words[1:][telling], minlength=len(scan.spellings))
    lower = np.array([word.islower() for word in scan.spellings])
    in_lower, in_all = (np.bincount(scan.stem_of, n) + 0.5 for n in (times * lower, times))
    return in_lower / in_all


class _Speller:
    """Writes a concept as its papers most often do, without the capitals of titles."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._lower_share = _lower_shares(scan)

    def name(self, sample: Matches, key: str, acronym: str, spell_out: bool) -> tuple[str, str]:
        """The name, and the acronym unless that is the better-known name."""
        own, short, other = Counter[str](), Counter[str](), Counter[str]()
        for start, end in zip(sample.start.tolist(), sample.end.tolist(), strict=True):
            form = self._scan.form(start, end)
            tally = short if form == acronym else own if form_key(form) == key else other
            tally[self._written(start, end)] += 1
        spelled = own if own and (spell_out or acronym) else own + other
        if spelled.total() <= (0 if spell_out else 0.2 * short.total()):
            return _commonest(short), ""
        return _commonest(spelled), _commonest(short) if short.total() > 1 else ""

    def _written(self, start: int, end: int) -> str:
        scan = self._scan
        shares = self._lower_share[scan.stems[start:end]].tolist()
        spelled = scan.spelled(start, end)
        words = [
            word.lower() if share >= (0.8 if lexicon.is_name(word) else _PROPER_NOUN) else word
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
