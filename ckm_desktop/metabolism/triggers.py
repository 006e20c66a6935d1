"""Which of the nine triggers a card's evidence can carry."""

from dataclasses import replace

from ckm_desktop.domain.hypothesis import Card, Trigger
from ckm_desktop.domain.knowledge import ClaimKind, Knowledge

_REASONS = {
    Trigger.CONVERGENCE: "Two or more papers point the same way.",
    Trigger.GAP: "It takes up a recorded open question.",
    Trigger.INCREMENTAL: "It refines one paper's result.",
}


def fitting_triggers(card: Card, knowledge: Knowledge) -> set[Trigger]:
    """Judged only on the cited claims that one of the card's own sources supports."""
    known = knowledge.by_number()
    sources = set(card.sources)
    claims = [known[n] for n in card.claims if n in known and sources & set(known[n].paper_ids)]
    numbers = {claim.number for claim in claims}
    answered = {claim.answers for claim in known.values()}
    spans_themes = len({claim.theme for claim in claims}) > 1
    fits = {
        Trigger.CONVERGENCE: len(sources) > 1,
        Trigger.TREND_CONFIRMED: any(claim.last_window > claim.window for claim in claims),
        Trigger.BRIDGE: spans_themes and len(sources) > 1,
        Trigger.NON_OBVIOUS_BRIDGE: spans_themes and len(sources) > 1,
        Trigger.GAP: any(claim.kind is ClaimKind.GAP for claim in claims),
        Trigger.GAP_EXPLOITATION: any(c.answers in known or c.number in answered for c in claims),
        Trigger.CONTRADICTION: any(
            old.number in numbers or new.number in numbers for old, new in knowledge.conflicts()
        ),
        Trigger.CROSS_PAPER: spans_themes,
        Trigger.INCREMENTAL: True,
    }
    return {trigger for trigger, fit in fits.items() if fit}


def with_fitting_trigger(card: Card, knowledge: Knowledge) -> Card:
    """The card, relabelled if its evidence cannot carry the trigger that it claims."""
    fitting = fitting_triggers(card, knowledge)
    if card.trigger in fitting:
        return card
    trigger = next(plain for plain in _REASONS if plain in fitting)
    return replace(card, trigger=trigger, trigger_reason=_REASONS[trigger])
