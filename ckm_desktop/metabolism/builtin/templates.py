"""The prose of a card, for each shape of idea. Every name in it comes from the sources."""

from dataclasses import replace
from typing import Any

from ckm_desktop.abstracts.names import comparisons
from ckm_desktop.abstracts.sketch import Genre
from ckm_desktop.domain.hypothesis import CARD_FIELDS, Card
from ckm_desktop.domain.latex import readable
from ckm_desktop.metabolism.builtin import materials
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape
from ckm_desktop.metabolism.builtin.materials import (
    cite,
    from_code,
    introduced,
    label,
    on_data,
    paper_of,
    report,
    titled,
    with_baselines,
)
from ckm_desktop.metabolism.builtin.wording import capitalised

RERUN = "Repeat the closest comparison with three seeds, to see how much of the gap is noise."
LONGEST_STATEMENT = 48  # words; beyond, the method to be improved on goes by its name alone


def prose(idea: Idea) -> Card:
    writers = {
        Shape.GRAFT: _graft,
        Shape.COMMON: _common,
        Shape.RIVALS: _rivals,
        Shape.CURE: _cure,
        Shape.STRESS: _stress,
        Shape.SETTLE: _settlement,
    }
    card = writers[idea.shape](idea)
    fields: dict[str, Any] = {n: _tidied(getattr(card, n)) for n in ("statement", *CARD_FIELDS)}
    return replace(card, **fields)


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
        seen = f"A better {measure} than" if measure else "A gain over"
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
    donor, aim, purpose = idea.first, idea.aim, idea.second.purpose
    mechanism = donor.sketch.mechanism
    credit = f"as {donor.sketch.name} does" if donor.sketch.name else f"as in {cite(donor)}"
    change = f"also {mechanism}, {credit}."
    if idea.forecast:
        tool, subject = idea.forecast
        return f"{capitalised(tool)} will help with {subject}: {host} will do better if it {change}"
    if aim and donor.medium != idea.second.medium:
        return (
            f"A cure for {aim.phrase} will carry over to {idea.second.medium} models: {host} "
            f"will show less of it if it {change}"
        )
    if idea.is_complementary and (not aim or idea.shares_aim):
        effect = f"{aim.action} more" if aim else "do better"
        return (
            f"{capitalised(introduced(donor))} and {host} will {effect} together than apart, "
            f"since one changes {donor.site} and the other {idea.second.site}."
        )
    if aim and idea.shares_aim:
        trend = "fall" if aim.is_fault else "improve"
        return f"{capitalised(aim.phrase)} will {trend} further if {host} {change}"
    if aim:
        effect = aim.outcome[0].lower() + aim.outcome[1:]
        return f"{capitalised(host)} will show {effect} if it {change}"
    if idea.changes_task:
        return (
            f"A step that {mechanism}, {credit}, will carry over to {purpose} and improve "
            f"{host.removesuffix(',')}."
        )
    if named := materials.datasets(idea):
        return f"{capitalised(host)} will score higher on {named[0]} if it {change}"
    if purpose:
        return f"At {purpose}, {host} will do better if it {change}"
    gain = f"reach a better {measure}" if (measure := materials.metric(idea)) else "do better"
    return f"{capitalised(host)} will {gain} if it {change}"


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


def _common(idea: Idea) -> Card:
    first, second = idea.pair
    a, b, technique = label(first), label(second), idea.technique
    gains = f"effect on {idea.aim.phrase}" if idea.aim else "gains"
    return Card(
        statement=(
            f"{capitalised(a)} and {b} owe most of their {gains} to the {technique} that they "
            "share: a plain baseline with only that added will come close to both."
        ),
        method_delta=(
            f"{_both(idea)} Keep the {technique} in its simplest form, and remove all else that "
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
    job = idea.aim.action if idea.aim else "succeed"
    return Card(
        statement=(
            f"{capitalised(introduced(first))} and {introduced(second)} will {job} on different "
            "examples, so that choosing between them per example beats either."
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


def _cure(idea: Idea) -> Card:
    assert idea.aim is not None
    cure, test = idea.pair
    method, fault = cure.sketch.name or "the method", idea.aim.phrase
    is_benchmark = test.sketch.genre is Genre.RESOURCE
    source = cite(test) if is_benchmark else paper_of(test)
    where = f"measured by {introduced(test)}" if is_benchmark else f"reported in {titled(test)}"
    return Card(
        statement=(
            f"{capitalised(introduced(cure))} will also reduce the {fault} "
            f"{where.removesuffix(',')}."
        ),
        method_delta=(
            f"Repeat the experiments of “{readable(test.paper.title)}” with one change: apply "
            f"{introduced(cure).removesuffix(',')}."
        ),
        baseline=with_baselines(f"the same models without {method}", cure),
        expected_observable=f"{idea.aim.outcome} with {method} than without, in {source}.",
        evaluation_plan=f"Follow {source}, with and without {method}.{report(idea)}",
        failure_mode=f"The {fault} there may have another cause than the one {method} removes.",
        pilot_steps=(
            f"Reproduce the {fault} in a small part of {source}{from_code(test)}.",
            f"Apply {method} with its published settings{from_code(cure)}.",
            f"Measure {fault} again on the same examples, and read twenty that changed.",
            RERUN,
        ),
        stop_criteria=f"Stop if the {fault} does not reproduce, or moves no more than seed noise.",
    )


def _stress(idea: Idea) -> Card:
    tested, test = idea.pair
    method, benchmark = tested.sketch.name or "the method", test.sketch.name
    home = next(iter(tested.sketch.datasets), "its own tests")
    return Card(
        statement=(
            f"The gains of {introduced(tested)} will shrink on "
            f"{introduced(test).removesuffix(',')}."
        ),
        method_delta=f"Test {label(tested)} on {benchmark}, with its settings as published.",
        baseline=with_baselines(f"the same base model without {method}", tested),
        expected_observable=(
            f"The margin of {method} over the baseline is smaller on {benchmark} than on {home}."
            f"{materials.reported(tested)}"
        ),
        evaluation_plan=(
            f"Run one base model with and without {method}, on {home} and on {benchmark}. Compare "
            f"the relative margins, for each part of {benchmark}."
        ),
        failure_mode=f"{benchmark} may reward the same skills as {home}, so that the margin holds.",
        pilot_steps=(
            f"Reproduce {method} on a small part of {home}{from_code(tested)}.",
            f"Score the base model and {method} on a sample of {benchmark}{from_code(test)}.",
            f"Read twenty examples on which {method} loses, and group them by cause.",
            RERUN,
        ),
        stop_criteria=f"Stop if the base model is at floor or ceiling on {benchmark}.",
    )


def _settlement(idea: Idea) -> Card:
    assert idea.conflict is not None
    old, new = (claim.original.rstrip(".") for claim in idea.conflict)
    later, earlier = map(paper_of, idea.pair)
    outcome = f"this finding will hold: {new}"
    for winner, loser in sorted(comparisons(new)):
        if (loser, winner) in comparisons(old):
            outcome = (
                f"{winner} will outperform {loser} even on the tasks of {earlier}, which reports "
                "the opposite"
            )
    return Card(
        statement=f"With data, base model and tuning budget matched, {outcome}.",
        problem=f"Two papers disagree. From {earlier}: {old}. From {later}: {new}.",
        method_delta="Run both papers' comparisons in one code base, varying one factor at a time.",
        baseline=f"The set-up of {earlier}.",
        expected_observable=f"Once matched, both set-ups give the result of {later}.",
        evaluation_plan=f"Cross the papers' data, model sizes and tuning{on_data(idea)}.",
        failure_mode="Each finding may hold in its own regime, so that neither is general.",
        pilot_steps=(
            f"Reproduce the comparison of {earlier} at a small scale{from_code(idea.second)}.",
            f"List how the set-up of {later} differs, and change the likeliest factor.",
            RERUN,
        ),
        stop_criteria="Stop if neither finding reproduces at the small scale.",
    )


def _both(idea: Idea) -> str:
    return " ".join(f"{capitalised(label(item))} {item.sketch.mechanism}." for item in idea.pair)


def _reproduce(idea: Idea) -> str:
    named = materials.datasets(idea)[:1]
    where = f" on {named[0]}" if named else ""
    return (
        f"Reproduce {label(idea.second)}{where} at the smallest scale that shows its effect"
        f"{from_code(idea.second)}."
    )
