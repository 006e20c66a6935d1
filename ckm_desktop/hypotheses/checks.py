"""What code can tell is wrong with a card that a model wrote, whichever model that was."""

from collections.abc import Iterable, Mapping

from ckm_desktop.core.hypothesis import TEXT_FIELDS, Card
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import shorten
from ckm_desktop.text.grounding import invented_references, quoted_list, unsupported_figures
from ckm_desktop.text.words import terms

RESTATED = 0.7  # the share of a statement's terms that one source may hold
_FEWEST_TERMS = 5

# These fields report what papers found. The figures in the others are the card's own predictions.
_REPORTING = ("problem", "rationale", "trigger_reason")
# A restatement is dressed as a prediction with these, so they do not count as new.
_FRAME = frozenset(
    terms(
        """apply approach baseline better combine compare decrease demonstrate effective enhance
        existing expect higher hypothesis implement improve increase integrate introduce lead lower
        maintain method novel outperform overall performance predict propose reduce result
        significant standard technique traditional use"""
    )
)


def card_fault(
    card: Card,
    papers: Mapping[str, Paper],
    quotes: Iterable[str] = (),
    *,
    needs_source: bool = True,
) -> str:
    """Why the card is refused, in words that its author can act on, or nothing.

    `papers` are those that the author was shown, by id. `quotes` are passages of the card's sources
    from beyond their abstracts.
    """
    if not card.statement.strip():
        return "It has no statement."
    if needs_source and not card.sources:
        return "It has no source."
    if unknown := [source for source in card.sources if source not in papers]:
        return f"It cites “{shorten(unknown[0], 40)}”, which is not the id of a listed paper."
    sources = [papers[source] for source in card.sources]
    evidence = [*(paper.text for paper in sources), *quotes]
    reported = [getattr(card, name) for name in _REPORTING]
    predicted = [getattr(card, name) for name in TEXT_FIELDS if name not in _REPORTING]
    prose = "\n".join([*reported, *predicted, *card.pilot_steps])
    faults = []
    if invented := invented_references(prose, papers.values(), " ".join(evidence)):
        faults.append(f"It refers to {quoted_list(invented)}, which a reader cannot trace.")
    if figures := unsupported_figures("; ".join(reported), [*evidence, *predicted]):
        faults.append(f"It reports {quoted_list(figures)}, which none of its sources states.")
    if original := restated(card.statement, sources):
        faults.append(f"It restates what {original.public_id} has already done.")
    return " ".join(faults)


def restated(statement: str, sources: Iterable[Paper]) -> Paper | None:
    """The source that already says nearly all that the statement does."""
    # Terms count alike: weighting by rarity would let a drug's name outweigh a new idea about it.
    said = set(terms(statement)) - _FRAME
    if len(said) < _FEWEST_TERMS:
        return None
    shares = ((paper, len(said.intersection(terms(paper.text))) / len(said)) for paper in sources)
    return next((paper for paper, share in shares if share > RESTATED), None)
