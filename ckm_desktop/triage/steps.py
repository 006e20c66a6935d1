"""A pilot's steps and stop criteria: the card's own, or composed from its fields."""

from collections.abc import Sequence

from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.paper import Paper


def pilot_steps(card: Card, sources: Sequence[Paper], *, one_day: bool) -> list[list[str]]:
    """The steps of each day. A card's own steps keep their own timing, as one list."""
    if card.pilot_steps:
        return [list(card.pilot_steps)]
    papers = " and ".join(f"“{paper.title}”" for paper in sources[:2])
    borrow = f" See what {papers} used." if papers else ""
    prepare = [
        _step(
            "Set up the smallest case of the setting that could show the effect",
            card.target_setting,
            f"Choose one small task and dataset; the card leaves the setting open.{borrow}",
        ),
        _step(
            "Run the baseline there three times, to learn how much its results vary",
            card.baseline,
            f"Choose a baseline, which the card leaves open, and run it three times.{borrow}",
        ),
        _step(
            "Build the change on the baseline's code, holding all else fixed",
            card.method_delta,
            f"Build the smallest change to the baseline that tests the claim: {card.statement}",
        ),
    ]
    compare = [
        _step(
            "Give both the same budget, on the smallest part of the evaluation",
            card.evaluation_plan,
            "Give both the same data, budget and metric; the card leaves the evaluation open.",
        ),
        _step(
            "Tabulate both, with their spread, and look for the expected result",
            card.expected_observable,
            "Write down the result that would support the claim, and only then tabulate both.",
        ),
        _step(
            "Inspect the worst cases for the failure mode, then record the outcome",
            card.failure_mode,
            "Inspect the worst cases for another explanation, then record the outcome.",
        ),
    ]
    return [prepare + compare] if one_day else [prepare, compare]


def stop_criteria(card: Card) -> list[str]:
    if card.stop_criteria:
        return [line for line in card.stop_criteria.splitlines() if line.strip()]
    return [
        _step(
            "Supported, if this holds by more than the baseline's runs vary",
            card.expected_observable,
            "Supported, if the change beats the baseline by more than the baseline's runs vary.",
        ),
        "Refuted, if the change does no better than the baseline at the same budget.",
        "Inconclusive, if the runs disagree or the time is up: do not go past the second day.",
        "Abandoned, if the baseline does not run by the end of the first day.",
    ]


def _step(instruction: str, field: str, if_open: str) -> str:
    return f"{instruction}: {field}" if field else if_open
