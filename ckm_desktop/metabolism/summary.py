"""The running summary: a bounded account of what the earlier windows changed."""

from collections import Counter
from collections.abc import Sequence

from ckm_desktop.domain.knowledge import Change, ChangeKind, Window
from ckm_desktop.domain.text import counted, shorten

ENTRIES = 6
ENTRY_CHARACTERS = 600


def running_summary(windows: Sequence[Window]) -> str:
    """Keeps the latest windows, and ever fewer of the older ones."""
    told = [window for window in windows if window.summary]
    if len(told) > ENTRIES:
        ages = {round(len(told) ** (step / (ENTRIES - 1))) for step in range(ENTRIES)}
        told = [told[-age] for age in sorted(ages, reverse=True)]
    return "\n".join(f"{w.span.end}: {shorten(w.summary, ENTRY_CHARACTERS)}" for w in told)


def tally(changes: Sequence[Change]) -> str:
    """A window's summary from counts alone."""
    if not changes:
        return "No claim changed."
    kinds = Counter(change.kind for change in changes)
    nouns = {
        ChangeKind.NEW: ("new claim", "new claims"),
        ChangeKind.CONFIRMED: ("confirmed", "confirmed"),
        ChangeKind.CONTRADICTED: ("contradicted", "contradicted"),
        ChangeKind.ANSWERED: ("open question addressed", "open questions addressed"),
    }
    counts = ", ".join(counted(kinds[kind], *nouns[kind]) for kind in nouns if kinds[kind])
    busiest = Counter(change.claim.theme for change in changes).most_common(3)
    return f"{counts}. Most active: {'; '.join(theme for theme, _ in busiest)}."
