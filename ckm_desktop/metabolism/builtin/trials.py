"""The prose of the cards that put one paper's result to the test of another paper."""

from ckm_desktop.abstracts.names import comparisons
from ckm_desktop.domain.hypothesis import Card
from ckm_desktop.domain.latex import readable
from ckm_desktop.metabolism.builtin import materials
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape, is_benchmark
from ckm_desktop.metabolism.builtin.materials import (
    from_code,
    introduced,
    label,
    on_data,
    paper_of,
    report,
    reported_where,
    with_baselines,
)
from ckm_desktop.metabolism.builtin.wording import capitalised

RERUN = "Repeat the closest comparison with three seeds, to see how much of the gap is noise."


def _cure(idea: Idea) -> Card:
    assert idea.aim is not None
    cure, test = idea.pair
    method, fault = cure.sketch.name or "the method", idea.aim.measure
    if is_benchmark(test):
        source, where = test.sketch.name, f"measured by {introduced(test).removesuffix(',')}"
    else:
        source, where = f"the set-up of {paper_of(test)}", f"reported {reported_where(test)}"
    return Card(
        statement=f"{capitalised(introduced(cure))} will also reduce the {fault} {where}.",
        method_delta=(
            f"Repeat the experiments of “{readable(test.paper.title)}” with one change: apply "
            f"{introduced(cure).removesuffix(',')}."
        ),
        baseline=with_baselines(f"the same models without {method}", cure),
        expected_observable=f"{idea.aim.outcome} in {source} once {method} is applied.",
        evaluation_plan=f"Follow {source}, with and without {method}.{report(idea)}",
        failure_mode=f"The {fault} there may have another cause than the one {method} removes.",
        pilot_steps=(
            f"Reproduce the {fault} in a small part of {source}{from_code(test)}.",
            f"Apply {method} with its published settings{from_code(cure)}.",
            f"Measure the {fault} again on the same examples, and read twenty that changed.",
            RERUN,
        ),
        stop_criteria=f"Stop if the {fault} cannot be reproduced, or the change is seed noise.",
    )


def _stress(idea: Idea) -> Card:
    tested, test = idea.pair
    method, benchmark = tested.sketch.name or "the method", test.sketch.name
    home = next(iter(tested.sketch.datasets), "the original tests")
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


def _carry(idea: Idea) -> Card:
    study, target = idea.pair
    origin = paper_of(study)
    if is_benchmark(target):
        data, where = target.sketch.name, f"on {introduced(target).removesuffix(',')}"
    else:
        data, where = f"the data of {paper_of(target)}", f"for {target.purpose}"
    return Card(
        statement=f"A finding of {origin} will also hold {where}: “{study.lesson}”.",
        method_delta=(
            f"Repeat the experiment behind that finding of “{readable(study.paper.title)}” on "
            f"{data}, with the same models and settings."
        ),
        baseline=f"The same experiment on the data of {origin}.",
        expected_observable=(
            f"On {data}, the effect has the same direction and at least half the original size."
        ),
        evaluation_plan=(
            f"Run the experiment on the original data and on {data}. Give each "
            "effect with a bootstrap interval."
        ),
        failure_mode=f"The effect may come from the particular data or models of {origin}.",
        pilot_steps=(
            f"Reproduce the finding with one model of {origin}{from_code(study)}.",
            f"Convert a sample of {data} to the same format, and check twenty examples.",
            "Run the same experiment on that sample.",
            RERUN,
        ),
        stop_criteria="Stop if the finding does not reproduce on its own data.",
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


TRIALS = {
    Shape.CURE: _cure,
    Shape.STRESS: _stress,
    Shape.CARRY: _carry,
    Shape.SETTLE: _settlement,
}
