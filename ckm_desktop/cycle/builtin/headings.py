"""The headings that a survey of some papers might use, and how plainly each paper names one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ckm_desktop.core.knowledge import GENERAL_THEME
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.forecast.vocabulary import learn_vocabulary
from ckm_desktop.text import lexicon
from ckm_desktop.text.abstract import parse
from ckm_desktop.text.lexicon import Kind
from ckm_desktop.text.words import terms

IN_TITLE, IN_SENTENCE, MOST_SENTENCES = 1.0, 0.25, 3

# Sections that surveys have in any field, with the words of a title that belong there.
KINDS_OF_WORK = {
    "Surveys and reviews": r"survey|overview|tutorial|\breview\b|meta-analys|perspective on",
    "Benchmarks and datasets": r"benchmark|bench\b|data ?sets?\b|corpus|testbed|leaderboard",
    "Attacks and defences": r"attacks? (?:on|against)|attacking|adversarial attack|defen[cs]e",
    "Risks and side effects": r"side.effect|adverse|pitfall|\bharms?\b|tolerability|vulnerab|risks",
    "Theoretical analyses": r"\btheor|provabl|convergence|\bbounds?\b",
    "Comparative studies": r"\bversus\b|\bvs\b|compar(?:ison|ative|ing|ed)",
    "Efficiency and cost": r"efficien|\bcosts?\b|economic|lightweight",
    "Evaluation and analysis": r"evaluat|assess|analy[sz]|^understanding|investigat|empirical|\?",
}
_MOST_TERMS = 3
_OPENING_WORDS = 14
_NO_NOUN_PHRASE = re.compile(r"\d\d|^\d|^\w{3,}(?:erate|ize|ify)\b|(?:ular|llel)$")
_ABSTRACT_NOUN = re.compile(r"\w{3,}(?:ation|ssion|ction|ility|ness|ety|acy|ainty)")


class Headings:
    def __init__(self, papers: Sequence[Paper], topic: str) -> None:
        self._papers = papers
        self._topic = set(terms(topic))
        concepts = learn_vocabulary(papers, min_papers=2).concepts
        self._concepts = [concept.name for concept in concepts]
        self._acronyms = {c.name.casefold(): c.acronym for c in concepts if c.acronym}
        self._titles = [set(terms(paper.title)) for paper in papers]
        self._sentences: dict[str, set[tuple[int, int]]] = {}  # where each term stands
        for row, abstract in enumerate(map(parse, papers)):
            for number, sentence in enumerate((*abstract.own_work, *abstract.problems[:1])):
                for term in terms(sentence):
                    self._sentences.setdefault(term, set()).add((row, number))
        self._texts = [paper.text.lower().replace("-", " ") for paper in papers]
        self._text = "\n".join(self._texts)

    def candidates(self) -> list[str]:
        """The papers' concepts, and the phrases that several of their titles share."""
        shared = Counter(phrase for p in self._papers for phrase in set(_phrases(p.title)))
        phrases = sorted(phrase for phrase, count in shared.items() if count > 1)
        named = [*self._concepts, *filter(self._is_whole, phrases)]
        return [
            name
            for name in dict.fromkeys(named)
            if _reads_well(name)
            and 0 < len(self.core(name)) <= _MOST_TERMS
            and 3 * self.uses(f"{name} of ") < self.uses(name)  # "addition of" needs its object
        ]

    def core(self, name: str) -> frozenset[str]:
        """The terms that set it apart from the topic."""
        stems = lexicon.without_broad_phrases(lexicon.form(name)).split()
        if stems and lexicon.kind(stems[-1]) <= Kind.BROAD:
            stems.pop()  # the head of "reward model" or "diabetic patients" may go unsaid
        own = [word for word in stems if not self._topic.issuperset(terms(word))]
        is_telling = any(lexicon.kind(word) > Kind.BROAD for word in own)
        return frozenset(terms(" ".join(own)) if is_telling else ())

    def prominence(self, name: str) -> NDArray[np.float64]:
        """For each paper: highest if its title has the name, else by how many sentences do."""
        key = name.casefold()
        acronym = self._acronyms.get(key) or self._acronyms.get(key.removesuffix("s"), "")
        found = np.zeros(len(self._papers))
        for wanted in filter(None, (self.core(name), frozenset(terms(acronym)))):
            places = set.intersection(*(self._sentences.get(term, set()) for term in wanted))
            counts = np.bincount([row for row, _ in places], minlength=len(found))
            in_title = np.array([wanted <= title for title in self._titles])
            in_text = IN_SENTENCE * np.minimum(counts, MOST_SENTENCES)
            found = np.maximum(found, np.where(in_title, IN_TITLE, in_text))
        return found

    def literalness(self, name: str) -> NDArray[np.float64]:
        """For each paper: 1 if its title has these very words, and half if its abstract does."""
        wanted = name.lower().replace("-", " ").removesuffix("s")
        places = np.array([text.find(wanted) for text in self._texts])
        in_title = places < [len(paper.title) for paper in self._papers]
        return np.where(places < 0, 0, np.where(in_title, 1, 0.5))

    def uses(self, name: str) -> int:
        return self._text.count(name.lower().replace("-", " "))

    def written(self, name: str) -> str:
        """With a capital, and in the plural if the papers often use that."""
        plural = "s" if 4 * self.uses(f"{name}s") >= self.uses(name) > 0 else ""
        return name[0].upper() + name[1:] + plural

    def _is_whole(self, phrase: str) -> bool:
        """Not so "answering", where the papers nearly always say "question answering"."""
        longer = (name for name in self._concepts if phrase in name.lower() != phrase)
        return all(2 * self.uses(name) < self.uses(phrase) for name in longer)


def kind_of_work(paper: Paper) -> str:
    """By its title, or else by how it begins to describe its contribution."""
    offered = re.split(r" (?:on|using|with|by) ", parse(paper).contribution)[0]
    opening = " ".join(offered.split()[:_OPENING_WORDS])
    told = (
        kind
        for text in (paper.title, opening)
        for kind, cues in KINDS_OF_WORK.items()
        if re.search(cues, text, re.IGNORECASE)
    )
    return next(told, GENERAL_THEME)


def _phrases(title: str) -> Iterator[str]:
    """The endings of a title's runs of content words, which are mostly noun phrases."""
    run: list[str] = []
    for word in [*re.findall(r"[\w-]+|\S", readable(title)), "."]:
        if lexicon.kind(lexicon.lemma(word.lower())) > Kind.STOP:
            run.append(word if word.isupper() or word[:-1].isupper() else word.lower())
            continue
        yield from (" ".join(run[-length:]) for length in (2, 3) if len(run) >= length)
        yield from filter(_ABSTRACT_NOUN.fullmatch, run)
        run = []


def _reads_well(name: str) -> bool:
    """A product, an event, a unit, a bare verb or an adjective is no heading."""
    parts = name.split()
    if _NO_NOUN_PHRASE.search(name) or lexicon.modifies(parts[-1]):
        return False
    if len(parts) == 1:
        return name.islower() and not name.endswith(("ing", "ate", "ize", "al", "ive", "ar"))
    return not any(part.istitle() for part in parts[1:]) and len(parts[-1]) > 2
