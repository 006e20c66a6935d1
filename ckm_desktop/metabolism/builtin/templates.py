"""The prose of the cards that join or compare two methods. Every name comes from the sources."""

from dataclasses import replace
from typing import Any

from ckm_desktop.domain.hypothesis import CARD_FIELDS, Card
from ckm_desktop.metabolism.builtin import materials
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape
from ckm_desktop.metabolism.builtin.materials import (
    cite,
    from_code,
    introduced,
    label,
    on_data,
    report,
    with_baselines,
)
from ckm_desktop.metabolism.builtin.trials import RERUN, TRIALS
from ckm_desktop.metabolism.builtin.wording import capitalised

LONGEST_STATEMENT = 54  # words; beyond, the method to be improved on goes by its name alone


def prose(idea: Idea) -> Card:
    writers = {
        Shape.GRAFT: _graft,
        Shape.COMMON: _common,
        Shape.RIVALS: _rivals,
        Shape.OVERLAP: _overlap,
        **TRIALS,
    }
    card = writers[idea.shape](idea)
    fields: dict[str, Any] = {n: _tidied(getattr(card, n)) for n in ("statement", *CARD_FIELDS)}
    return replace(card, **fields, pilot_steps=tuple(map(_tidied, card.pilot_steps)))


def _tidied(text: str) -> str:
    """A citation that ends a sentence brings its own stop."""
    return text.replace("et al..", "et al.").replace("?”.", "?”")


def _graft(idea: Idea) -> Card:
    donor, host = idea.pair
    base, step = label(host), f"the step from {cite(donor)}"
    statement = _graft_statement(idea, introduced(host))
    if len(statement.split()) > LONGEST_STATEMENT and host.sketch.name:
        statement = _graft_statement(idea, base)
    reason = ""
    if idea.is_complementary:
        reason = (
            f" The step changes {donor.site} and {base} changes {host.site}, so they can add up."
        )
    measure = materials.metric(idea)
    if idea.aim:
        seen = (
            f"{idea.aim.outcome} than with {base} alone, at no cost in {measure or 'task quality'}."
        )
    else:
        seen = f"Better {measure} than" if measure else "A gain over"
        seen += f" {base}{on_data(idea, 1)}, by more than the spread between seeds."
    return Card(
        statement=statement,
        method_delta=(
            f"Start from {introduced(host)} and add a step from {cite(donor)} that "
            f"{donor.sketch.mechanism}.{reason}"
        ),
        baseline=with_baselines(f"{base} alone and {label(donor)} alone", host, donor),
        expected_observable=f"{seen}{materials.reported(donor)}",
        evaluation_plan=(
            f"Run four arms at equal compute{on_data(idea)}: the plain baseline, {base}, {step}, "
            f"and both.{report(idea)}"
        ),
        failure_mode=_graft_failure(idea),
        pilot_steps=(
            _reproduce(idea),
            f"Implement {step} behind a switch{from_code(donor)}.",
            f"Run the four arms with the same data, seed and budget.{report(idea)}",
            RERUN,
        ),
        stop_criteria=(
            f"Stop if {base} does not reproduce in half a day, or if the combination is within "
            "seed noise of the better part."
        ),
    )


def _graft_statement(idea: Idea, host: str) -> str:
    donor, aim = idea.first, idea.aim
    mechanism = donor.sketch.mechanism
    credit = f"as {donor.sketch.name} does" if donor.sketch.name else f"as in {cite(donor)}"
    change = f"also {mechanism}, {credit}."
    if idea.forecast:
        tool, subject = idea.forecast
        forecast = f"{capitalised(tool)} will help with {subject}"
        return f"{forecast}: {host} will {_gain(idea)} if it {change}"
    if aim and donor.medium != idea.second.medium:
        return (
            f"A cure for {aim.measure} will carry over to {idea.second.medium} models: {host} "
            f"will {_gain(idea)} if it {change}"
        )
    if aim and idea.shares_aim and idea.is_complementary:
        return (
            f"{capitalised(introduced(donor))} and {host} will {aim.action} more together than "
            f"apart, since one changes {donor.site} and the other {idea.second.site}."
        )
    if aim and idea.shares_aim:
        trend = "fall" if aim.is_fault else "improve"
        return f"{capitalised(aim.measure)} will {trend} further if {host} {change}"
    return f"{capitalised(host)} will {_gain(idea)} if it {change}"


def _gain(idea: Idea) -> str:
    """What is measured, in the terms of the method to be improved on."""
    if idea.aim:
        return f"show {idea.aim.outcome.lower()}"
    place = f" on {named[0]}" if (named := materials.datasets(idea)) else ""
    if measure := materials.metric(idea):
        return f"improve its {measure}{place}"
    return f"score higher{place or f' at {idea.second.task}'}"


def _graft_failure(idea: Idea) -> str:
    donor, host = idea.pair
    if idea.aim and idea.shares_aim:
        return f"Both may {idea.aim.action} in the same way, so that the gains overlap."
    if donor.purpose and donor.purpose != host.purpose:
        return f"The step was made for {donor.purpose}, and may depend on that setting."
    if idea.aim and host.headline:
        return f"The step may undo what {label(host)} does to {host.headline.action}."
    if idea.aim:
        return f"{capitalised(label(host))} may already {idea.aim.action}, leaving little to gain."
    if idea.shares_site:
        return f"Both change {host.site}, so that one may crowd out the other."
    return "The two may correct the same errors, so that the gains do not add up."


def _overlap(idea: Idea) -> Card:
    """The graft's experiment, with the opposite prediction."""
    first, second = idea.pair
    how = f"{idea.aim.action} by changing" if idea.aim else "change"
    return replace(
        _graft(idea),
        statement=(
            f"The gains of {introduced(first)} and {introduced(second)} will not add up, since "
            f"both {how} {first.site}."
        ),
        expected_observable=(
            f"The combination is within seed noise of the better method{on_data(idea, 1)}, and "
            "the two correct mostly the same examples."
        ),
        failure_mode=f"They may change {first.site} in unrelated ways, so that the gains add up.",
        stop_criteria="Stop if either method fails to beat the plain baseline on its own.",
    )


def _common(idea: Idea) -> Card:
    first, second = idea.pair
    a, b, technique = label(first), label(second), idea.technique
    gains = f"effect on {idea.aim.phrase}" if idea.aim and not idea.aim.is_expense else "gains"
    return Card(
        statement=(
            f"{capitalised(a)} and {b} owe most of their {gains} to the {technique} that they "
            "share: a plain baseline with only that added will come close to both."
        ),
        method_delta=(
            f"{_both(idea)}Keep the {technique} in its simplest form, and remove all else that "
            "either adds."
        ),
        baseline=with_baselines(f"{a} and {b} in full, and the plain baseline", second, first),
        expected_observable=(
            f"The stripped-down variant recovers more than half of the gain of each"
            f"{on_data(idea, 1)}."
        ),
        evaluation_plan=(
            f"With one base model and tuning budget, compare{on_data(idea)}: the plain baseline, "
            f"the same with {technique}, {a} and {b}.{report(idea)}"
        ),
        failure_mode=f"The {technique} may work only together with each paper's other parts.",
        pilot_steps=(
            _reproduce(idea),
            f"Remove its other parts one at a time, until only the {technique} is left.",
            f"Do the same with {a}{from_code(first)}.",
            RERUN,
        ),
        stop_criteria="Stop if the stripped-down variant recovers less than a quarter of the gain.",
    )


def _rivals(idea: Idea) -> Card:
    first, second = idea.pair
    a, b = label(first), label(second)
    shared = [name for name in second.sketch.datasets if name in first.sketch.datasets]
    job = idea.aim.action if idea.aim else "succeed"
    kind = next(iter(shared), second.purpose if first.purpose == second.purpose else "")
    examples = f"{kind} examples".strip()
    return Card(
        statement=(
            f"{capitalised(introduced(first))} and {introduced(second)} will {job} on different "
            f"{examples}, so that choosing between them per example beats either."
        ),
        method_delta=(
            f"Run {a} and {b} on the same examples, then fit a small classifier that picks one "
            "from the input alone."
        ),
        baseline=with_baselines(f"{a}, {b}, and two seeds of the better one", second, first),
        expected_observable=(
            "The two disagree more than two seeds of either do, and the picker beats the better "
            "one on held-out examples."
        ),
        evaluation_plan=(
            f"Score both per example{on_data(idea)}, with one base model. Compare each with the "
            f"picker, and with an oracle that always picks right.{report(idea)}"
        ),
        failure_mode="Both may fail on the same hard examples, which leaves nothing to pick.",
        pilot_steps=(
            _reproduce(idea),
            f"Run {a} on the same examples{from_code(first)}.",
            "Count the examples that only one gets right, and read twenty of them.",
            "Fit the picker on half of the examples, and test it on the rest.",
        ),
        stop_criteria="Stop if the oracle gains no more than it does from two seeds of one method.",
    )


def _both(idea: Idea) -> str:
    described = (item for item in idea.pair if item.sketch.mechanism)
    return "".join(f"{capitalised(label(item))} {item.sketch.mechanism}. " for item in described)


def _reproduce(idea: Idea) -> str:
    named = materials.datasets(idea)[:1]
    where = f" on {named[0]}" if named else ""
    return (
        f"Reproduce {label(idea.second)}{where} at the smallest scale that shows its effect"
        f"{from_code(idea.second)}."
    )
