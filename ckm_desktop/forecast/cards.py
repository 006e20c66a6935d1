"""A forecast as a hypothesis card. Fields for which the papers have no evidence stay open."""

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.forecast import Concept, Forecast, Path, Relation, chance
from ckm_desktop.core.hypothesis import Card, Trigger
from ckm_desktop.core.strings import counted
from ckm_desktop.core.topic import Topic
from ckm_desktop.forecast import graph
from ckm_desktop.forecast.explanations import explain, quotations
from ckm_desktop.forecast.forecaster import FittedForecaster
from ckm_desktop.forecast.questions import row_of
from ckm_desktop.hypotheses.drafts import called, quoted, two_paper_card
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.abstract import Abstract, parse
from ckm_desktop.text.markdown import reference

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


def card_of(
    notebook: Notebook, topic: Topic, forecaster: FittedForecaster, forecast: Forecast
) -> Card:
    if forecast.reported:
        raise CkmError(f"A paper has already reported “{forecast.text}”; choose another forecast.")
    model, subject, target = forecaster.fitted, forecast.subject, forecast.object
    dismissed = notebook.reading.dismissed(topic.id)

    def best_paper(concept: Concept) -> Abstract:
        number = model.snapshot.concepts[row_of(model, concept.key)]
        papers = graph.papers_on(model.graph, number, notebook.papers.get)
        if kept := [parse(paper) for paper in papers if paper.id not in dismissed]:
            return max(kept, key=_worth)
        raise CkmError(f"You dismissed the papers on {concept.name}; choose another forecast.")

    means, host = best_paper(subject), best_paper(target)
    paths = explain(notebook, model, forecast).paths
    along: list[str] = []
    for edge in paths[0].edges if paths else ():
        quotes = quotations(notebook, model, edge.subject, edge.object)
        along += [quote.paper_id for quote in quotes if quote.paper_id not in dismissed][:1]
    claim, observable = _CLAIMS[forecast.relation]
    direct = any(len(path.edges) == 2 for path in paths)
    surprising = (forecast.lift or 0) >= _SURPRISING or not direct
    gap = "states this relation between" if forecast.linked else "names both"
    card = Card(
        title=f"{subject.label} and {target.label}",
        statement=claim.format(subject.label, target.label),
        problem=(
            f"None of the topic's {counted(forecaster.papers, 'paper')} {gap} {subject.name}"
            f" ({counted(subject.papers, 'paper')}) and {target.name} ({target.papers:,})."
            f" {quoted(host.paper, *host.problems[:1])}"
        ).strip(),
        method_delta=(
            f"Start from {called(host.paper)}. Bring in {subject.name} as in {called(means.paper)}."
        ),
        target_setting=f"{target.label}, within {topic.name}",
        baseline=f"{called(host.paper)} as published, without {subject.name}",
        expected_observable=f"{observable.format(subject.name, target.name)}.",
        evaluation_plan=f"Compare the two in the main experiment of {reference(host.paper)}.",
        failure_mode=(
            f"The papers on {subject.name} and on {target.name} only share words and neighbours,"
            " and neither bears on the other."
        ),
        sources=tuple(along),
        trigger=Trigger.NON_OBVIOUS_BRIDGE if surprising else Trigger.BRIDGE,
        trigger_reason=_reason(forecast, model.months, paths),
    )
    return two_paper_card(card, (means.paper, means.contribution), (host.paper, host.contribution))


def _worth(abstract: Abstract) -> tuple[bool, ...]:
    """Best is a paper that has a method of its own and says how well it works."""
    return not abstract.is_survey, bool(abstract.name), bool(abstract.results)


def _reason(forecast: Forecast, months: int, paths: tuple[Path, ...]) -> str:
    reason = "A forecast from the topic's concept graph"
    if forecast.link is not None:
        reason += f": {chance(forecast.link)} that a paper links the two within {months} months"
    return f"{reason}. One path behind it is {paths[0].text}." if paths else f"{reason}."
