"""Keeping the knowledge readable over months: sub-themes and claims split and merge."""

from collections.abc import Sequence
from datetime import timedelta

from ckm_desktop.core.job import Compute, Job
from ckm_desktop.core.knowledge import ASIDE_THEME, Claim, Knowledge, Window
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.engine import Move, Reader
from ckm_desktop.cycle.windows import current_knowledge, first_window_within
from ckm_desktop.text.embedders import Matrix
from ckm_desktop.text.weighting import word_similarity

MERGE_AFTER = timedelta(days=120)
MOST_THEMES = 16
LARGEST_THEME = 120  # claims that are not stale
SMALLEST_THEME = 3  # papers


def theme_count(papers: int) -> int:
    """How many sub-themes to induce from this many papers."""
    return min(8, max(1, round(papers**0.5)) if papers > 3 else 1)


def reorganise(
    topic: Topic,
    knowledge: Knowledge,
    windows: Sequence[Window],
    reader: Reader,
    compute: Compute,
    job: Job,
) -> list[Move]:
    """Merge the sub-themes that never grew, and split the largest if it has overgrown."""
    themes = current_knowledge(knowledge, windows).themes()
    themes.pop(ASIDE_THEME, None)
    moves = _merges(knowledge, first_window_within(windows, MERGE_AFTER), compute, job)
    largest = next(iter(themes.values()), [])
    if not moves and len(largest) > LARGEST_THEME and len(themes) < MOST_THEMES:
        names = reader.divide(topic, largest, job)
        moves = [Move((claim.number,), name) for claim, name in zip(largest, names, strict=True)]
    return moves


def relevant_claims(claims: Sequence[Claim], texts: Sequence[str], count: int) -> list[Claim]:
    """The claims nearest in their words to the texts."""
    if not claims:
        return []
    similarity = word_similarity(texts, [claim.original for claim in claims])
    # A claim that several papers support, or that the user pinned, matters more if it falls.
    similarity *= [1.3 if claim.pinned or len(claim.paper_ids) > 1 else 1.0 for claim in claims]
    return [claims[n] for n in nearest_in_turn(similarity, count)]


def nearest_in_turn(similarity: Matrix, count: int) -> list[int]:
    """Each row's nearest column, then each one's second nearest, and so on."""
    by_rank = (-similarity).argsort(axis=1, kind="stable")[:, :count].T
    return list(dict.fromkeys(by_rank.ravel().tolist()))[:count]


def alike_together(texts: Sequence[str]) -> list[int]:
    """An order in which similar texts are neighbours."""
    if len(texts) < 3:
        return list(range(len(texts)))
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    distances = squareform((1 - word_similarity(texts, texts)).clip(0), checks=False)
    return [int(n) for n in leaves_list(linkage(distances, "ward"))]


def _merges(
    knowledge: Knowledge, first_recent_window: int, compute: Compute, job: Job
) -> list[Move]:
    themes = knowledge.themes()
    themes.pop(ASIDE_THEME, None)
    dormant = {
        theme: claims
        for theme, claims in themes.items()
        if len({paper for claim in claims for paper in claim.paper_ids}) < SMALLEST_THEME
        and all(claim.last_window < first_recent_window for claim in claims)
    }
    lasting = [theme for theme in themes if theme not in dormant]
    if not dormant or len(lasting) < 2:
        return []
    similarity = compute.run(
        job,
        word_similarity,
        [_text(claims) for claims in dormant.values()],
        [_text(themes[t]) for t in lasting],
    )
    return [
        Move(tuple(claim.number for claim in claims), lasting[int(row.argmax())])
        for claims, row in zip(dormant.values(), similarity, strict=True)
    ]


def _text(claims: Sequence[Claim]) -> str:
    return " ".join(claim.original for claim in claims)
