"""The words and word pairs that a few papers are about."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from math import log

from ckm_desktop.domain.paper import Paper
from ckm_desktop.retrieval.words import STOP_WORDS, stem, stemmed, terms, words

_BOILERPLATE = frozenset(
    terms(
        """ability able achieve additionally address advance aim allow analysis application
        approach art available based benchmark better capability challenge code com compared
        comprehensive conduct consistently crucial current dataset demonstrate design develop
        different effective empirical enable enhance evaluate existing experiment experimental
        explore extensive field find first framework furthermore future github high https important
        improve include indicate introduce investigate issue key lead leverage limitation make many
        method moreover multiple need new novel one outperform paper perform potential present
        previous problem process promising propose provide recent remain remarkable require research
        result reveal several show significant significantly specifically state strong study
        substantial superior task technique three two use various well widely work"""
    )
)
_PAIR_WEIGHT = 1.25


def key_phrases(papers: Iterable[tuple[Paper, float]], limit: int) -> list[str]:
    """Of papers with their weights, most telling first."""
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
    return [spellings[key] for key in sorted(weights, key=lambda key: -weights[key])[:limit]]


def _telling(word: str) -> bool:
    common = word in STOP_WORDS or stem(word) in _BOILERPLATE
    return 1 < len(word) < 30 and not word.isdigit() and not common
