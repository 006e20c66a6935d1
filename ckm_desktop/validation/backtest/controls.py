"""Restated abstracts: what a hit rate would be if a hypothesis only repeated its source."""

from collections.abc import Sequence
from dataclasses import replace

from ckm_desktop.domain.hypothesis import Card, Hypothesis
from ckm_desktop.domain.paper import Paper
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.abstract import parse

RESTATED = "restated"


def restated(
    notebook: Notebook, hypotheses: Sequence[Hypothesis], topic_id: int
) -> list[Hypothesis]:
    """One for each hypothesis, with its date, from the first of its sources not yet used."""
    posing: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        sources = notebook.papers.many(hypothesis.card.sources)
        if source := next((p for p in sources if p.id not in posing), None):
            posing[source.id] = replace(
                hypothesis, topic_id=topic_id, card=restate(source), author=RESTATED
            )
    return list(posing.values())


def restate(paper: Paper) -> Card:
    """The abstract's own sentences in a card's fields. It predicts nothing new."""
    abstract = parse(paper)
    details = [sentence for sentence in abstract.method if sentence != abstract.contribution]
    return Card(
        statement=abstract.contribution or paper.title,
        problem=" ".join(abstract.problems[:1]),
        method_delta=" ".join(details[:1]),
        expected_observable=" ".join(abstract.results[:1]),
        evaluation_plan=" ".join(details[1:][-1:]),
        sources=(paper.id,),
    )
