"""An idea written out as a card. Every name on it comes from its sources."""

from dataclasses import replace

from ckm_desktop.abstracts.aims import aims_named
from ckm_desktop.abstracts.sketch import Genre, Sketch
from ckm_desktop.domain.hypothesis import Card, Trigger
from ckm_desktop.domain.knowledge import Knowledge
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.text import counted
from ckm_desktop.metabolism.builtin.ideas import Idea, Shape, pooled
from ckm_desktop.metabolism.builtin.wording import listed, plain_claim
from ckm_desktop.metabolism.engine import Brief
from ckm_desktop.metabolism.triggers import fitting_triggers

DISTANT = 0.12  # a cosine between abstracts
RERUN = "Repeat the closest comparison with three seeds, to see how much of the gap is noise."


def write_card(idea: Idea, brief: Brief) -> Card:
    writer = {Shape.TRANSFER: _transfer, Shape.SETTLE: _settlement}.get(idea.shape, _combination)
    sources = (idea.first.paper.id, idea.second.paper.id)
    claims = tuple(c.number for c in brief.knowledge.claims if set(sources) & set(c.paper_ids))
    card = replace(
        writer(idea), sources=sources, claims=claims, target_setting=_setting(idea, brief)
    )
    return _scored(_triggered(card, idea, brief.knowledge), idea)


def _combination(idea: Idea) -> Card:
    a, b = _label(idea.first), _label(idea.second)
    both = f"{_introduced(idea.first)}, with {_introduced(idea.second)},"
    metric = _metric(idea) or "its headline result"
    if idea.aim and idea.second_aim:
        first, second = idea.aim.action, idea.second_aim.action
        statement = f"Combining {both} will {first} and {second} at once, as neither does alone."
        observable = (
            f"The combination matches {a} on {idea.aim.phrase} and {b} on "
            f"{idea.second_aim.phrase}, and beats each on the other's measure."
        )
        failure = f"The two aims may trade off, so that {b} undoes the effect of {a}."
    elif idea.aim and idea.shape is Shape.COMBINE:
        statement = f"Combining {both} will {idea.aim.action} more than either does alone."
        observable = f"{_gain(idea)} than with the better of {a} and {b}, with no loss in {metric}."
        failure = (
            f"Both may act on the same cause of {idea.aim.phrase}, so the gains do not add up."
        )
    elif idea.aim:
        statement = f"Combining {both} will {idea.aim.action} without costing {b} its gains."
        observable = f"{_gain(idea)} than with {b} alone, with no loss in {metric}."
        failure = f"{_opening(b)} may already {idea.aim.action}, leaving {a} nothing to add."
    else:
        statement = (
            f"Combining {both} will beat either alone on {_metric(idea) or 'their own tests'}."
        )
        observable = f"The combination scores above the better of {a} and {b}, beyond seed noise."
        failure = "The two mechanisms may correct the same errors, so the gains do not add up."
    measures = [aim.phrase for aim in (idea.aim, idea.second_aim) if aim] + [_metric(idea)]
    report = f" Report {listed(wanted)}." if (wanted := [m for m in measures if m]) else ""
    return Card(
        statement=statement,
        problem=_problem(idea),
        method_delta=(
            f"Start from {b}, which {idea.second.mechanism}. Add the step from {a} that "
            f"{idea.first.mechanism}. Neither abstract mentions the other's method."
        ),
        baseline=_baselines(idea, f"{_opening(a)} alone and {b} alone"),
        expected_observable=observable,
        evaluation_plan=(
            f"Run four arms at equal compute{_on_data(idea)}: neither method, {a}, {b}, and both."
            f"{report}"
        ),
        failure_mode=failure,
        pilot_steps=(
            f"Reproduce {b}{_on_data(idea, 1)} at the smallest scale that shows its effect"
            f"{_from_code(idea.second)}.",
            f"Add the step from {a} behind a switch{_from_code(idea.first)}.",
            f"Run the four arms with the same data, seed and budget.{report}",
            RERUN,
        ),
        stop_criteria=(
            f"Stop if {b} does not reproduce in half a day, or if the combination is within seed "
            "noise of the better single method."
        ),
    )


def _transfer(idea: Idea) -> Card:
    assert idea.aim is not None
    method, fault = _label(idea.first), idea.aim.phrase
    is_named_resource = idea.second.genre is Genre.RESOURCE and idea.second.name
    test = idea.second.name if is_named_resource else f"the experiments of {_title(idea.second)}"
    return Card(
        statement=f"{_opening(_introduced(idea.first))}, will also reduce the {fault} seen in {test}.",
        problem=_problem(idea),
        method_delta=(
            f"Repeat {test} with one change: apply {method}, which {idea.first.mechanism}. "
            "Neither abstract mentions the other's work."
        ),
        baseline=_baselines(idea, f"The same models without {method}"),
        expected_observable=f"{_gain(idea)} with {method} than without, by the measure of {test}.",
        evaluation_plan=f"Run {test} with and without {method}{_on_data(idea)}. Report {fault}.",
        failure_mode=f"The {fault} there may have another cause than the one {method} removes.",
        pilot_steps=(
            f"Reproduce the {fault} in a small part of {test}{_from_code(idea.second)}.",
            f"Apply {method} with its published settings{_from_code(idea.first)}.",
            f"Measure {fault} again on the same examples, and read twenty that changed.",
            RERUN,
        ),
        stop_criteria=f"Stop if the {fault} does not reproduce, or does not move beyond seed noise.",
    )


def _settlement(idea: Idea) -> Card:
    assert idea.conflict is not None
    old, new = (claim.original.rstrip(".") for claim in idea.conflict)
    earlier, later = _title(idea.second), _title(idea.first)
    return Card(
        statement=f"With data, model and tuning budget matched, this finding will hold: {new}.",
        problem=f"Two papers disagree. {earlier}: {old}. {later}: {new}.",
        method_delta="Run both papers' comparisons in one code base, varying one factor at a time.",
        baseline=f"The set-up of {earlier}.",
        expected_observable=f"Under matched conditions the result of {later} appears in both set-ups.",
        evaluation_plan=f"Cross the two papers' data, model sizes and tuning budgets{_on_data(idea)}.",
        failure_mode="Each finding may hold in its own regime, so that neither is general.",
        pilot_steps=(
            f"Reproduce the comparison of {earlier} at a small scale{_from_code(idea.second)}.",
            f"List how the set-up of {later} differs, and change the likeliest factor.",
            RERUN,
        ),
        stop_criteria="Stop if neither finding reproduces at the small scale.",
    )


def _triggered(card: Card, idea: Idea, knowledge: Knowledge) -> Card:
    """The most telling trigger that the evidence carries."""
    aim = idea.aim.phrase if idea.aim else ""
    shared = f"{counted(idea.support, 'paper')} in this topic take up {aim}"
    meeting = idea.lead or "The two papers come from different sub-themes"
    options = {
        Shape.SETTLE: [(Trigger.CONTRADICTION, "A new finding conflicts with a recorded claim")],
        Shape.TRANSFER: [
            (
                Trigger.GAP_EXPLOITATION,
                f"A method now targets the {aim} that another paper exposes",
            ),
            (Trigger.GAP, f"One paper exposes {aim} and leaves it open"),
            (Trigger.CONVERGENCE, shared),
        ],
        Shape.COMBINE: [(Trigger.CONVERGENCE, f"{shared}, these two by different means")],
    }.get(idea.shape)
    if options is None:
        bridge = Trigger.NON_OBVIOUS_BRIDGE if idea.closeness < DISTANT else Trigger.BRIDGE
        options = [
            (bridge, meeting),
            (Trigger.CONVERGENCE, idea.lead or "Two papers change different parts of one approach"),
        ]
    elif idea.shape is Shape.COMBINE and _is_confirmed_trend(card, idea, knowledge):
        options.insert(
            0, (Trigger.TREND_CONFIRMED, f"A recorded problem gained evidence: {shared}")
        )
    fitting = fitting_triggers(card, knowledge)
    trigger, reason = next((pair for pair in options if pair[0] in fitting), options[-1])
    return replace(card, trigger=trigger, trigger_reason=f"{reason.rstrip('.')}.")


def _is_confirmed_trend(card: Card, idea: Idea, knowledge: Knowledge) -> bool:
    return any(
        claim.number in card.claims
        and claim.last_window > claim.window
        and idea.aim in aims_named(claim.original)
        for claim in knowledge.claims
    )


def _scored(card: Card, idea: Idea) -> Card:
    pair = (idea.first, idea.second)
    with_code = sum(item.releases_code for item in pair)
    has_data = any(item.datasets for item in pair)
    return replace(
        card,
        novelty=2 + (idea.closeness < 2 * DISTANT) + (idea.closeness < DISTANT),
        feasibility=min(5, 2 + has_data + with_code + any(item.baselines for item in pair)),
        impact=2 + sum(idea.support >= papers for papers in (3, 10, 30)),
        score_reason=(
            f"Novelty: the sources' wording overlaps by {idea.closeness:.0%}. "
            f"Feasibility: {with_code} of 2 sources mention code, and they name "
            f"{counted(len(pooled([s.datasets for s in pair], 99)), 'dataset')} and "
            f"{counted(len(pooled([s.baselines for s in pair], 99)), 'baseline')}. "
            f"Impact: the aim is shared by {counted(idea.support, 'paper')} in the topic."
        ),
    )


def _problem(idea: Idea) -> str:
    """The sources' own statements of the problem, where they stand alone."""
    found = []
    for item, aim in ((idea.first, idea.aim), (idea.second, idea.second_aim or idea.aim)):
        naming = [s for s in (*item.problems, *item.findings) if aim in aims_named(s)]
        candidates = [*(s for s in naming if s in item.problems), *reversed(item.problems), *naming]
        found += [text for sentence in candidates if (text := plain_claim(sentence))][:1]
    return " ".join(found)


def _setting(idea: Idea, brief: Brief) -> str:
    pair = (idea.first, idea.second)
    tasks = [t for t in pooled([s.tasks for s in pair], 3) if t not in brief.topic.name.casefold()]
    models = pooled([s.base_models for s in pair], 2)
    return "".join(
        [
            _opening(brief.topic.name),
            f", for {listed(tasks)}" if tasks else "",
            f", with models such as {listed(models)}" if models else "",
            ".",
        ]
    )


def _baselines(idea: Idea, own: str) -> str:
    others = pooled([idea.first.baselines, idea.second.baselines], 3)
    return f"{own}; also {listed(others)}, which the sources compare with." if others else f"{own}."


def _on_data(idea: Idea, most: int = 3) -> str:
    datasets = pooled([idea.second.datasets, idea.first.datasets], most)
    return f" on {listed(datasets)}" if datasets else ""


def _metric(idea: Idea) -> str:
    metrics = pooled([idea.second.metrics, idea.first.metrics], 3)
    aims = " ".join(aim.phrase for aim in (idea.aim, idea.second_aim) if aim)
    return next((metric for metric in metrics if metric not in aims), "")


def _gain(idea: Idea) -> str:
    assert idea.aim is not None
    return f"{'Less' if idea.aim.is_fault else 'Better'} {idea.aim.phrase}"


def _from_code(item: Sketch) -> str:
    return ", starting from its released code" if item.releases_code else ""


def _introduced(item: Sketch) -> str:
    return f"{_label(item)}, which {item.mechanism}"


def _label(item: Sketch) -> str:
    return item.name or f"the method of {_title(item)}"


def _title(item: Sketch) -> str:
    title = readable(item.paper.title)
    heading = title.partition(":")[0]
    return f"“{heading if len(heading.split()) > 1 else title}”"


def _opening(text: str) -> str:
    return text[0].upper() + text[1:] if text.split()[0].islower() else text
