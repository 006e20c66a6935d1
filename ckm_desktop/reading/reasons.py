"""Says in a few words why each paper is where it is."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.reading import Vote
from ckm_desktop.domain.text import shorten
from ckm_desktop.retrieval.interest import Interest, Scores, Wording
from ckm_desktop.retrieval.relevance import assess
from ckm_desktop.retrieval.shortlist import Shortlist
from ckm_desktop.retrieval.words import terms

_VOTES = {Vote.SEED: "One of your seed papers", Vote.SAVED: "You saved this"}


def explained_ranking(
    interest: Interest,
    pool: Sequence[Paper],
    short: Shortlist,
    vectors: Scores | None,
    votes: Mapping[str, Vote],
) -> list[tuple[int, float, str, bool]]:
    """Best first: each paper's place in the pool, score, reason, and whether it is on topic."""
    found = assess(interest, pool, short, vectors)
    followed = {author for paper in interest.liked for author in paper.authors}

    def reason(place: int) -> str:
        if vote := votes.get(pool[place].id):
            return _VOTES[vote]
        if not found.on_topic[place]:
            return "Only loosely related"
        # One name in common may be a namesake's.
        if len(known := [author for author in pool[place].authors if author in followed]) > 1:
            return f"By {known[0]} and {known[1]}, authors of papers that you chose"
        if (nearest := found.resembles.get(place)) is not None:
            liked = interest.liked[nearest]
            kind = "your seed" if votes[liked.id] is Vote.SEED else "your saved"
            return f"Like {kind} “{shorten(liked.title, 120)}”"
        if not short.wording.matches[place]:
            return "Close to the topic’s best papers, in other words"
        return _mentions(short.wording, place)

    return [
        (place, float(found.scores[place]), reason(place), bool(found.on_topic[place]))
        for place in found.order.tolist()
    ]


def _mentions(wording: Wording, place: int) -> str:
    titled = _longest(tuple(text for text, found in wording.mentions.items() if found[0][place]))
    anywhere = _longest(tuple(text for text, found in wording.mentions.items() if found[1][place]))
    if not anywhere:
        return "Matches the topic’s query"
    in_title = 3 * len(" ".join(titled).split()) >= 2 * len(" ".join(anywhere).split())
    quoted = " and ".join(f"“{shorten(text, 60)}”" for text in (titled if in_title else anywhere))
    return f"{quoted} in the title" if in_title else f"Mentions {quoted}"


@lru_cache(maxsize=1024)
def _longest(phrases: tuple[str, ...]) -> tuple[str, ...]:
    """The longest two that share no word."""
    chosen: list[str] = []
    for phrase in sorted(phrases, key=len, reverse=True):
        if set(terms(" ".join(chosen))).isdisjoint(terms(phrase)):
            chosen.append(phrase)
    return tuple(sorted(chosen[:2], key=phrases.index))
