"""The headings that a survey of some papers might use, and how plainly each paper names one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.forecast.vocabulary import learn_vocabulary
from ckm_desktop.text import lexicon
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.lexicon import Kind
from ckm_desktop.text.weighting import background_idf
from ckm_desktop.text.words import stem, terms, words

IN_TITLE, IN_SENTENCE, MOST_SENTENCES = 1.0, 0.25, 3

# Sections that surveys have in any field, with the words of a title that belong there.
KINDS_OF_WORK = {
    "Surveys and reviews": r"survey|overview|tutorial|\breview\b|meta-analys|perspective on",
    "Benchmarks and evaluation": r"benchmark|bench\b|data ?sets?\b|corpus|testbed|evaluating",
    "Defences and safeguards": r"defen[cds]|guard(?!rail)|shield",
    "Risks and side effects": r"side.effect|adverse|pitfall|\bharms?\b|tolerability|vulnerab|risks",
    "Theoretical analyses": r"\btheor|provabl|convergence|\bbounds?\b",
    "Comparative studies": r"\bversus\b|\bvs\b|compar(?:ison|ative|ing|ed)",
    "Efficiency and cost": r"efficien|\bcosts?\b|economic|lightweight",
    "Empirical analyses": r"analy[sz]|^understanding|investigat|empirical|revisit|\?",
}
_MOST_TERMS = 3
_OPENING_WORDS, _IN_OPENING = 14, 0.6
_RARE = 7.0  # the inverse document frequency of a word that is a subject by itself
_NO_NOUN_PHRASE = re.compile(
    r"\d\d|^\d|^\w{3,}(?:erate|ize|ify)\b|(?:ular|llel|\brate|accuracy|score|group|trial|placebo|hour)s?$"
)
QUALITY = re.compile(r"\w{3,}(?:bility|ness|ety|acy|ainty|urity)")


class Headings:
    def __init__(self, papers: Sequence[Paper], topic: str) -> None:
        self._papers = papers
        self.topic = set(terms(topic))
        concepts = learn_vocabulary(papers, min_papers=2).concepts
        self._concepts = [concept.name for concept in concepts]
        self._acronyms = {c.name.casefold(): c.acronym for c in concepts if c.acronym}
        self._titles = [set(terms(paper.title)) for paper in papers]
        self._sentences: dict[str, set[tuple[int, int]]] = {}  # where each term stands
        self._openings = []  # of the sentences that say what each paper does
        for row, abstract in enumerate(map(parse, papers)):
            offered = re.split(r" (?:on|using|with|by) ", abstract.contribution)[0]
            self._openings.append(" ".join(offered.split()[:_OPENING_WORDS]))
            for number, sentence in enumerate((*abstract.own_work, *abstract.problems[:1])):
                for term in terms(sentence):
                    self._sentences.setdefault(term, set()).add((row, number))
        self._texts = [paper.text.lower().replace("-", " ") for paper in papers]
        self._text = "\n".join(self._texts)

    def candidates(self) -> list[str]:
        """The papers' concepts, the phrases that their titles share, and the kinds of work."""
        shared = Counter(phrase for p in self._papers for phrase in set(noun_phrases(p.title)))
        phrases = sorted(phrase for phrase, count in shared.items() if count > 1)
        subjects = (
            name
            for name in dict.fromkeys([*self._concepts, *phrases])
            if _reads_well(name)
            and stem("".join(word[0] for word in words(name)[:3])) not in self.topic  # an acronym
            and 0 < len(self.core(name)) <= _MOST_TERMS
            and self._is_whole(name)
            and not re.search("|".join(KINDS_OF_WORK.values()), name)
        )
        return [*subjects, *KINDS_OF_WORK]

    def core(self, name: str) -> frozenset[str]:
        """The terms that set it apart from the topic."""
        stems = lexicon.without_broad_phrases(lexicon.form(name)).split()
        if stems and lexicon.kind(stems[-1]) <= Kind.BROAD:
            stems.pop()  # the head of "reward model" or "diabetic patients" may go unsaid
        own = [word for word in stems if not self.topic.issuperset(terms(word))]
        is_telling = any(lexicon.kind(word) > Kind.BROAD for word in own)
        whole = [name] if len(self.topic.intersection(terms(name))) < 2 else []
        return frozenset(terms(" ".join(own if is_telling else whole))) - self.topic

    def prominence(self, name: str) -> NDArray[np.float64]:
        """For each paper: highest if its title has the name, else by how many sentences do."""
        if name in KINDS_OF_WORK:
            cue = re.compile(KINDS_OF_WORK[name], re.IGNORECASE)
            in_title = [bool(cue.search(paper.title)) for paper in self._papers]
            offers = np.array([bool(cue.search(opening)) for opening in self._openings])
            return np.where(in_title, IN_TITLE, offers * _IN_OPENING)
        if " and " in name:
            return np.asarray(np.maximum(*map(self.prominence, name.split(" and ", 1))))
        key = name.casefold()
        acronym = self._acronyms.get(key) or self._acronyms.get(key.removesuffix("s"), "")
        found = np.zeros(len(self._papers))
        for wanted in filter(None, (self.core(name), frozenset(terms(acronym)))):
            places = set.intersection(*(self._sentences.get(term, set()) for term in wanted))
            counts = np.bincount([row for row, _ in places], minlength=len(found))
            in_title = [wanted <= title for title in self._titles]
            in_text = IN_SENTENCE * np.minimum(counts, MOST_SENTENCES)
            found = np.maximum(found, np.where(in_title, IN_TITLE, in_text))
        # Its words may have met by chance in a paper that never has the phrase.
        return found * np.where(self.literalness(name) + self.literalness(acronym or name), 1, 0.75)

    def literalness(self, name: str) -> NDArray[np.float64]:
        """For each paper: 1 if its title has these very words, and half if its abstract does."""
        wanted = name.lower().replace("-", " ").removesuffix("s")
        places = np.array([text.find(wanted) for text in self._texts])
        in_title = places < [len(paper.title) for paper in self._papers]
        return np.where(places < 0, 0.0, np.where(in_title, 1, 0.5))

    def written(self, name: str) -> str:
        """As the abstracts spell it, and in the plural if they often use that."""
        if name in KINDS_OF_WORK:
            return name
        name += "s" if 6 * self._uses(f"{name}s ") >= self._uses(name) > 0 else ""
        prose = " ".join(paper.abstract for paper in self._papers)
        spellings = Counter(re.findall(rf"(?<=\w ){re.escape(name)}", prose, re.IGNORECASE))
        # Capitals that only spell out an acronym are no part of the name.
        return min(spellings, key=lambda s: (s.split()[0].istitle(), -spellings[s]), default=name)

    def _uses(self, name: str) -> int:
        return self._text.count(name.lower().replace("-", " "))

    def _is_whole(self, name: str) -> bool:
        """Not so "answering" if the papers say "question answering", nor "addition" with "of"."""
        pieces = self._text.split(" " + name.lower().replace("-", " "))[:-1]
        before = Counter(piece[piece.rfind(" ") + 1 :] for piece in pieces)
        leads = (n for word, n in before.items() if word.isalpha() and not lexicon.is_grammar(word))
        return max(1.5 * max(leads, default=0), 3 * self._uses(f"{name} of ")) < self._uses(name)


def noun_phrases(title: str) -> Iterator[str]:
    """The endings of a title's runs of content words, which are mostly noun phrases."""
    run: list[str] = []
    for word in [*re.findall(r"[\w-]+|\S", readable(title)), "."]:
        if lexicon.kind(lexicon.lemma(word.lower())) > Kind.STOP:
            run.append(word if word.isupper() or word[:-1].isupper() else word.lower())
            continue
        yield from (" ".join(run[-length:]) for length in (3, 2, 1) if len(run) >= length)
        run = []


def _reads_well(name: str) -> bool:
    """A product, an event, a measure, a common word or an adjective is no heading."""
    parts = name.split()
    if _NO_NOUN_PHRASE.search(name) or lexicon.modifies(parts[-1]):
        return False
    if len(parts) == 1:
        is_noun = name.islower() and not name.endswith(("ing", "ate", "al", "ive", "ar", "ic"))
        is_rare = name.isalpha() and background_idf(stem(name)) >= _RARE
        return is_noun and (is_rare or bool(QUALITY.fullmatch(name)))
    return not any(part.istitle() for part in parts[1:]) and len(parts[-1]) > 2
