"""The prose of a card, for each shape of idea. Every name in it comes from the sources."""

from ckm_desktop.abstracts.sketch import Genre, Sketch
from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape
from ckm_desktop.metabolism.builtin.materials import Materials, from_code, label, short_title
from ckm_desktop.metabolism.builtin.wording import capitalised, listed

RERUN = "Repeat the closest comparison with three seeds, to see how much of the gap is noise."


def prose(idea: Idea, materials: Materials) -> Card:
    if idea.shape is Shape.SETTLE:
        return _settlement(idea, materials)
    if idea.shape is Shape.TRANSFER:
        return _transfer(idea, materials)
    return _combination(idea, materials)


def _combination(idea: Idea, materials: Materials) -> Card:
    a, b = label(idea.first), label(idea.second)
    effect, observable, failure = _prediction(idea, materials)
    reason = ""
    if idea.is_complementary:
        reason = f" One changes {idea.sites[0]} and the other {idea.sites[1]}, so they may add up."
    measures = [aim.phrase for aim in (idea.aim, idea.second_aim) if aim]
    measures += [materials.metric] if materials.metric else []
    report = f" Report {listed(measures)}." if measures else ""
    return Card(
        statement=(
            f"A method that {_credited(idea.first)} and also {_credited(idea.second)} will {effect}."
        ),
        problem=materials.problem(),
        method_delta=f"Start from {b}, and add a step that {_credited(idea.first)}.{reason}",
        baseline=materials.baseline(f"{a} alone and {b} alone"),
        expected_observable=observable,
        evaluation_plan=(
            f"Run four arms at equal compute{materials.on_data()}: neither step, each step alone, "
            f"and both.{report}"
        ),
        failure_mode=failure,
        pilot_steps=(
            f"Reproduce {b}{materials.on_data(1)} at the smallest scale that shows its effect"
            f"{from_code(idea.second)}.",
            f"Implement the step from {_name(idea.first)} behind a switch{from_code(idea.first)}.",
            f"Run the four arms with the same data, seed and budget.{report}",
            RERUN,
        ),
        stop_criteria=(
            f"Stop if {b} does not reproduce in half a day, or if both steps together are within "
            "seed noise of the better one."
        ),
    )


def _prediction(idea: Idea, materials: Materials) -> tuple[str, str, str]:
    """The effect predicted, how it would show, and why it might not."""
    a, b = label(idea.first), label(idea.second)
    aim, other = idea.aim, idea.second_aim
    if aim is None:
        return (
            f"beat either step alone{materials.arena()}",
            f"Both steps together beat the better of {a} and {b}{materials.arena()}, by more than "
            "the spread between seeds.",
            "The two steps may correct the same errors, so that the gains do not add up.",
        )
    if other:
        second = other.phrase if other.is_fault == aim.is_fault else other.action
        return (
            f"{aim.action} and {second} at once",
            f"Both steps together match {a} on {aim.phrase} and {b} on {other.phrase}, and beat "
            "each on the other's measure.",
            f"The two aims may trade off, so that {b} undoes the effect of {a} on {aim.phrase}.",
        )
    kept = f"with no loss in {materials.metric or 'task performance'}"
    if idea.shape is Shape.COMBINE:
        return (
            f"{aim.action} more than either step alone",
            f"{aim.outcome} than with the better of {a} and {b}, {kept}.",
            f"Both steps may act on {aim.phrase} in the same way, so that the gains overlap.",
        )
    return (
        f"{aim.action} compared with {idea.second.name or 'the second step'} alone",
        f"{aim.outcome} than with {b} alone, {kept}.",
        f"{capitalised(b)} may already {aim.action}, leaving {a} nothing to add.",
    )


def _transfer(idea: Idea, materials: Materials) -> Card:
    assert idea.aim is not None
    method, fault = label(idea.first), idea.aim.phrase
    is_named_test = idea.second.genre is Genre.RESOURCE and idea.second.name
    source = idea.second.name if is_named_test else short_title(idea.second)
    test = source if is_named_test else "that paper's experiments"
    return Card(
        statement=(
            f"A method that {_credited(idea.first)} will also reduce the {fault} that {source} "
            "exposes."
        ),
        problem=materials.problem(),
        method_delta=(
            f"Repeat the experiments of {source} with one change: apply {method}, which "
            f"{idea.first.mechanism}."
        ),
        baseline=materials.baseline(f"the same models without {method}"),
        expected_observable=f"{idea.aim.outcome} with {method} than without, as {source} measures it.",
        evaluation_plan=(
            f"Follow {source}, and run {test}{materials.on_data()} with and without {method}. "
            f"Report {fault}."
        ),
        failure_mode=f"The {fault} there may have another cause than the one {method} removes.",
        pilot_steps=(
            f"Reproduce the {fault} in a small part of {source}{from_code(idea.second)}.",
            f"Apply {method} with its published settings{from_code(idea.first)}.",
            f"Measure {fault} again on the same examples, and read twenty that changed.",
            RERUN,
        ),
        stop_criteria=f"Stop if the {fault} does not reproduce, or moves no more than seed noise.",
    )


def _settlement(idea: Idea, materials: Materials) -> Card:
    assert idea.conflict is not None
    old, new = (claim.original.rstrip(".") for claim in idea.conflict)
    earlier, later = short_title(idea.second), short_title(idea.first)
    return Card(
        statement=f"With data, model and tuning budget matched, this finding will hold: {new}.",
        problem=f"Two papers disagree. {earlier}: {old}. {later}: {new}.",
        method_delta="Run both papers' comparisons in one code base, varying one factor at a time.",
        baseline=f"The set-up of {earlier}.",
        expected_observable=f"Once matched, both set-ups give the result of {later}.",
        evaluation_plan=f"Cross the papers' data, model sizes and tuning{materials.on_data()}.",
        failure_mode="Each finding may hold in its own regime, so that neither is general.",
        pilot_steps=(
            f"Reproduce the comparison of {earlier} at a small scale{from_code(idea.second)}.",
            f"List how the set-up of {later} differs, and change the likeliest factor.",
            RERUN,
        ),
        stop_criteria="Stop if neither finding reproduces at the small scale.",
    )


def _credited(item: Sketch) -> str:
    return f"{item.mechanism} (as in {_name(item)})"


def _name(item: Sketch) -> str:
    return item.name or short_title(item)
