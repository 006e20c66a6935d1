"""The phrases that a few papers are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from math import log

from ckm_desktop.core.paper import Paper
from ckm_desktop.text.words import STOP_WORDS, stem, stemmed, terms, words

# Too common in abstracts to say anything alone, and slow for a source to score.
_BOILERPLATE = frozenset(
    terms(
        """ability able achieve additionally address advance aim allow analysis application apply
        approach art available based benchmark better capability challenge code com compared complex
        comprehensive conduct consistently critical crucial current data dataset demonstrate design
        despite develop different diverse effective empirical employ enable enhance essential
        evaluate existing experiment experimental explore extensive field find first focus framework
        furthermore future generation github high highlight https identify important improve include
        increasingly indicate information insight introduce investigate issue key language large
        lead learning level leverage limitation llm main maintain make many method model moreover
        multiple need new notably novel observe offer one outperform overall paper particularly
        perform potential present previous problem process promising propose provide recent recently
        rely remain remarkable require research result reveal scenario setting several show
        significant significantly specific specifically state strategy strong study substantial
        suggest superior system task technique three training two understanding use utilize various
        well widely work"""
    )
)
_PAIR_WEIGHT = 1.25


def key_phrases(papers: Iterable[tuple[Paper, float]], limit: int) -> dict[str, float]:
    """Of papers with their weights: each phrase and its own weight, most telling first."""
    weights: dict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for paper, weight in papers:
        counts: Counter[str] = Counter()
        for text in (paper.title, paper.title, paper.abstract):
            said = [word if _telling(word) else "" for word in words(text)]
            for phrase in [*filter(None, said), *map(" ".join, filter(all, pairwise(said)))]:
                counts[key := stemmed(phrase)] += 1
                spellings.setdefault(key, phrase)
        for key, count in counts.items():
            weights[key] += weight * (1 + log(count)) * (_PAIR_WEIGHT if " " in key else 1)
    best = sorted(weights, key=lambda key: -weights[key])[:limit]
    return {spellings[key]: weights[key] for key in best}


def _telling(word: str) -> bool:
    common = word in STOP_WORDS or stem(word) in _BOILERPLATE
    return 1 < len(word) < 30 and not word.isdigit() and not common
