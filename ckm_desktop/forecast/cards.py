"""A forecast as a hypothesis card. Fields for which the graph has no evidence stay open."""

from ckm_desktop.domain.concept import Relation
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.forecast import Explanation, Forecast, chance
from ckm_desktop.domain.hypothesis import BUILT_IN_AUTHOR, Card, Hypothesis, Trigger
from ckm_desktop.domain.text import counted
from ckm_desktop.domain.topic import Topic
from ckm_desktop.forecast.explaining import explain, quotations
from ckm_desktop.forecast.outlook import Outlook
from ckm_desktop.triage.cards import add_card
from ckm_desktop.workspace import Workspace

_STATEMENTS = {
    Relation.CO_MENTIONED: "Work on {0} and work on {1} will meet, and one will benefit the other.",
    Relation.USED_FOR: "Using {0} for {1} will improve on the methods now used there.",
    Relation.EVALUATED_ON: "Evaluating {0} on {1} will show limits that its usual tests miss.",
    Relation.IMPROVES: "Applying {0} will improve {1}.",
    Relation.WORSENS: "The presence of {0} will worsen {1}.",
    Relation.PART_OF: "Making {0} a part of {1} will improve it.",
    Relation.COMPARED_WITH: "Compared under equal conditions, {0} and {1} will differ measurably.",
    Relation.INCREASES: "Exposure to {0} will increase {1}.",
    Relation.DECREASES: "Exposure to {0} will decrease {1}.",
    Relation.TREATS: "Treatment with {0} will be effective against {1}.",
}
_SURPRISING = 3  # times the chance that popularity gives


def make_card(workspace: Workspace, outlook: Outlook, forecast: Forecast) -> Hypothesis:
    """Dated as the forecast is. Asking again gives the same card."""
    notebook, topic = workspace.notebook, outlook.topic
    assert topic, "a card belongs to a topic"
    if forecast.reported:
        raise CkmError(f"A paper has already reported “{forecast.text}”; choose another forecast.")
    explanation = explain(notebook, outlook.fitted, forecast)
    quotes = [explanation.subject_evidence, explanation.object_evidence]
    for edge in (edge for path in explanation.paths[:1] for edge in path.edges):
        quotes += quotations(notebook, outlook.fitted, edge.subject, edge.object, limit=1)
    sources = tuple(dict.fromkeys(quote.paper_id for quote in quotes))
    card = _card(topic, outlook, forecast, explanation, sources)
    with notebook.transaction():
        for known in notebook.hypotheses.of_topic(topic.id):
            if known.card.statement == card.statement:
                return known
        return add_card(workspace, topic, card, author=BUILT_IN_AUTHOR, generated=outlook.as_of)


def _card(
    topic: Topic,
    outlook: Outlook,
    forecast: Forecast,
    explanation: Explanation,
    sources: tuple[str, ...],
) -> Card:
    subject, target, paths = forecast.subject, forecast.object, explanation.paths
    direct = any(len(path.edges) == 2 for path in paths)
    surprising = (forecast.lift or 0) >= _SURPRISING or not direct
    gap = "states this relation between" if forecast.linked else "names both"
    reason = "A forecast from the topic's concept graph"
    if forecast.link is not None:
        reason += f": {chance(forecast.link)} that a paper links the two"
        reason += f" within {outlook.fitted.months} months"
    if paths:
        reason += f". The strongest path is {paths[0].text}"
    return Card(
        statement=_STATEMENTS[forecast.relation].format(subject.label, target.label),
        problem=(
            f"None of the topic's {counted(outlook.papers, 'paper')} {gap} {subject.name}"
            f" ({counted(subject.papers, 'paper')}) and {target.name} ({target.papers:,})."
        ),
        method_delta=(
            f"Bring {subject.name} to bear on {target.name}."
            f" On the first: “{explanation.subject_evidence.sentence}”"
            f" On the second: “{explanation.object_evidence.sentence}”"
        ),
        target_setting=f"{target.label}, within {topic.name}",
        failure_mode="The two only share words and neighbours; neither bears on the other.",
        sources=sources,
        trigger=Trigger.NON_OBVIOUS_BRIDGE if surprising else Trigger.BRIDGE,
        trigger_reason=f"{reason}.",
        novelty=2 if forecast.linked else 4 if surprising else 3,
        score_reason=(
            "Novelty is 2 if papers already name both, 4 if popularity or a shared neighbour does"
            " not explain the forecast, else 3. The graph says nothing of feasibility or impact."
        ),
    )
