"""A forecast as a hypothesis card. Fields for which the papers have no evidence stay open."""

from collections import Counter
from collections.abc import Iterable

from ckm_desktop.abstracts.sketch import Sketch, sketch
from ckm_desktop.domain.concept import Relation
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.forecast import Forecast, Path, chance
from ckm_desktop.domain.hypothesis import BUILT_IN_AUTHOR, Card, Hypothesis, Trigger
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.forecast import evidence
from ckm_desktop.forecast.explaining import explain, quotations
from ckm_desktop.forecast.outlook import Outlook
from ckm_desktop.forecast.questions import row_of
from ckm_desktop.notebook import Notebook
from ckm_desktop.triage.cards import add_card
from ckm_desktop.workspace import Workspace

# The claim, and what would be seen if it held.
_BETTER = "Better results on {1} with {0} than without"
_CLAIMS = {
    Relation.CO_MENTIONED: ("Work on {1} will gain from bringing in {0}.", _BETTER),
    Relation.USED_FOR: ("Using {0} for {1} will improve on the methods now used there.", _BETTER),
    Relation.IMPROVES: ("Applying {0} will improve {1}.", _BETTER),
    Relation.PART_OF: ("Making {0} a part of {1} will improve it.", _BETTER),
    Relation.WORSENS: (
        "The presence of {0} will worsen {1}.",
        "Worse results on {1} with {0} than without",
    ),
    Relation.EVALUATED_ON: (
        "Evaluating {0} on {1} will show limits that its usual tests miss.",
        "Failures of {0} on {1} that its usual tests do not show",
    ),
    Relation.COMPARED_WITH: (
        "Compared under equal conditions, {0} and {1} will differ measurably.",
        "A difference between {0} and {1} that holds across repeats",
    ),
    Relation.INCREASES: ("Exposure to {0} will increase {1}.", "More {1} with {0} than without"),
    Relation.DECREASES: ("Exposure to {0} will decrease {1}.", "Less {1} with {0} than without"),
    Relation.TREATS: (
        "Treatment with {0} will be effective against {1}.",
        "Better outcomes in {1} with {0} than in a control group",
    ),
}
_SURPRISING = 3  # times the chance that popularity gives
_NAMES = 3


def make_card(workspace: Workspace, outlook: Outlook, forecast: Forecast) -> Hypothesis:
    """Dated as the forecast is. Asking again gives the same card."""
    notebook, topic = workspace.notebook, outlook.topic
    assert topic, "a card belongs to a topic"
    if forecast.reported:
        raise CkmError(f"A paper has already reported “{forecast.text}”; choose another forecast.")
    card = _card(notebook, topic, outlook, forecast)
    with notebook.transaction():
        for known in notebook.hypotheses.of_topic(topic.id):
            if known.card.statement == card.statement:
                return known
        return add_card(workspace, topic, card, author=BUILT_IN_AUTHOR, generated=outlook.as_of)


def _card(notebook: Notebook, topic: Topic, outlook: Outlook, forecast: Forecast) -> Card:
    model, subject, target = outlook.fitted, forecast.subject, forecast.object
    means, ends = (
        list(map(sketch, evidence.papers_on(model.graph, number, notebook.papers.get)))
        for number in model.snapshot.concepts[[row_of(model, c.key) for c in (subject, target)]]
    )
    lender, host = (max(side, key=_usefulness) for side in (means, ends))
    paths = explain(notebook, model, forecast).paths
    sources = [lender.paper.id, host.paper.id]
    for edge in paths[0].edges if paths else ():
        sources += [quotations(notebook, model, edge.subject, edge.object, limit=1)[0].paper_id]

    claim, observable = _CLAIMS[forecast.relation]
    metrics = _commonest(host.metrics, (one.metrics for one in ends))
    datasets = _commonest(host.datasets, (one.datasets for one in ends))
    direct = any(len(path.edges) == 2 for path in paths)
    surprising = (forecast.lift or 0) >= _SURPRISING or not direct
    gap = "states this relation between" if forecast.linked else "names both"
    return Card(
        statement=claim.format(subject.label, target.label),
        problem=(
            f"None of the topic's {counted(outlook.papers, 'paper')} {gap} {subject.name}"
            f" ({counted(subject.papers, 'paper')}) and {target.name} ({target.papers:,})."
            + "".join(f" From {_called(host)}: “{problem}”" for problem in host.problems[-1:])
        ),
        method_delta=(
            f"Start from {_described(host)}. Bring in {subject.name} as in {_described(lender)}."
        ),
        target_setting=f"{target.label}, within {topic.name}",
        baseline=f"{_called(host)} as published, without {subject.name}",
        expected_observable=(
            observable.format(subject.name, target.name)
            + (f", measured by {metrics}." if metrics else ".")
        ),
        evaluation_plan=(
            datasets and f"Compare the two on what recent papers on {target.name} use: {datasets}."
        ),
        failure_mode=(
            f"The papers on {subject.name} and on {target.name} only share words and neighbours,"
            " and neither bears on the other."
        ),
        sources=tuple(dict.fromkeys(sources)),
        trigger=Trigger.NON_OBVIOUS_BRIDGE if surprising else Trigger.BRIDGE,
        trigger_reason=_reason(forecast, model.months, paths),
    )


def _usefulness(paper: Sketch) -> tuple[bool, ...]:
    """Best is a paper that says how its method works and where it was tested."""
    return bool(paper.mechanism), bool(paper.name), bool(paper.datasets)


def _called(paper: Sketch) -> str:
    return paper.name or f"“{paper.paper.title.partition(': ')[0]}”"


def _described(paper: Sketch) -> str:
    return _called(paper) + (f", which {paper.mechanism}" if paper.mechanism else "")


def _commonest(own: tuple[str, ...], others: Iterable[tuple[str, ...]]) -> str:
    """A paper's own names, or else those that recur among papers like it."""
    times = Counter(name for names in others for name in names)
    return ", ".join(own[:_NAMES] or [name for name, n in times.most_common(_NAMES) if n > 1])


def _reason(forecast: Forecast, months: int, paths: tuple[Path, ...]) -> str:
    reason = "A forecast from the topic's concept graph"
    if forecast.link is not None:
        reason += f": {chance(forecast.link)} that a paper links the two within {months} months"
    return f"{reason}. One path behind it is {paths[0].text}." if paths else f"{reason}."
