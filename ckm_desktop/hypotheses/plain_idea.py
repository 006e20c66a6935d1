"""A card's idea as a paper that had it would put it: without the card's figures and baselines.

That paper chose its own rivals and got its own numbers, so those words only hide the likeness.
"""

import re

from ckm_desktop.core.hypothesis import CARD_FIELDS, Card
from ckm_desktop.core.strings import one_line

_NUMBER = r"(?<![\w@.-])\d+(?:[.,]\d+)*"
_AMOUNT = re.compile(
    rf"""(?:\b(?:by|to|at|of|within|under|below|above|over|against)\s)?
    (?:(?:at\sleast|at\smost|up\sto|about|(?:no\s)?(?:more|less)\sthan)\s)?
    {_NUMBER}(?:\s?(?:[-–]|to)\s?\d+(?:\.\d+)?)?
    (?:\s?(?:%|[x×](?!\w)|[KMB]\b)|\s(?:percentage\s)?points?\b|-fold\b)?(?![\w-])
    (?:\sor\s(?:more|less))?""",
    re.VERBOSE,
)
_CLAUSE_END = r"(?=[,;:]|\.(?:\s|$)|$|\s(?:while|without|because|when|where|and\s(?:will|let))\b)"
_COMPARISON = re.compile(
    r"\s(?:than|over|against|versus|vs\.|relative to|compared (?:with|to))\s"
    rf"(?P<rivals>.+?)(?:{_CLAUSE_END}|(?=\s(?:on|in|at|for|by|with)\s))"
)
_PREDICTION = re.compile(r"\b(?:will|would|should)\b")


def plain_idea(card: Card) -> Card:
    texts = {name: _without_amounts(getattr(card, name)) for name in CARD_FIELDS}
    texts["expected_observable"] = _COMPARISON.sub("", texts["expected_observable"])
    # Before the prediction, "than" and "over" belong to the idea itself.
    statement = _without_amounts(card.statement)
    cut = found.start() if (found := _PREDICTION.search(statement)) else len(statement)
    statement = statement[:cut] + _COMPARISON.sub("", statement[cut:])
    return Card(statement=statement, **texts | {"baseline": ""})  # type: ignore[arg-type]


def is_particular(card: Card) -> bool:
    """Whether it is as detailed as a language model's cards: it sizes the effect to expect, and
    either argues for it or puts a figure in its statement."""
    argued = card.rationale or _AMOUNT.search(card.statement)
    return bool(argued and _AMOUNT.search(card.expected_observable))


def _without_amounts(text: str) -> str:
    return one_line(_AMOUNT.sub("", text))
