"""Which claims and papers resemble each other, by their words."""

from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.domain.knowledge import Claim
from ckm_desktop.metabolism.edits import Add, StateEdit
from ckm_desktop.retrieval.words import word_similarity

SAME_CLAIM = 0.8


def relevant_claims(claims: Sequence[Claim], texts: Sequence[str], count: int) -> list[Claim]:
    """Each text's nearest claim, then each one's second nearest, and so on."""
    if not claims:
        return []
    closeness = word_similarity(texts, [claim.original for claim in claims])
    # A claim that several papers support, or that the user pinned, matters more if it falls.
    closeness *= [1.3 if claim.pinned or len(claim.paper_ids) > 1 else 1.0 for claim in claims]
    by_rank = (-closeness).argsort(axis=1, kind="stable")[:, :count].T
    return [claims[n] for n in list(dict.fromkeys(by_rank.ravel().tolist()))[:count]]


def alike_together(texts: Sequence[str]) -> list[int]:
    """An order in which similar texts are neighbours."""
    if len(texts) < 3:
        return list(range(len(texts)))
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    distances = squareform((1 - word_similarity(texts, texts)).clip(0), checks=False)
    return [int(n) for n in leaves_list(linkage(distances, "ward"))]


def joined_duplicates(edits: Sequence[StateEdit]) -> list[StateEdit]:
    """New claims that say the same thing become one claim with all their citations."""
    adds = [edit for edit in edits if isinstance(edit, Add)]
    if not adds:
        return list(edits)
    texts = [edit.text for edit in adds]
    closeness = word_similarity(texts, texts, pairs=True)
    kept: dict[int, Add] = {}
    for n, edit in enumerate(adds):
        for m, first in kept.items():
            alike = (edit.kind, edit.contradicts) == (first.kind, first.contradicts)
            if alike and closeness[n, m] >= SAME_CLAIM:
                kept[m] = replace(first, citations=first.citations + edit.citations)
                break
        else:
            kept[n] = edit
    return [*(edit for edit in edits if not isinstance(edit, Add)), *kept.values()]
