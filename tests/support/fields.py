"""Papers of a few made-up research fields, for ranking."""

import random

from tests.support.builders import paper

FIELDS = {
    "ensembles": (
        "reward models",
        "ensemble uncertainty overoptimization hacking proxy gold conservative variance penalty",
    ),
    "annotators": (
        "reward models",
        "annotator disagreement demographic pluralistic crowd labels culture minority survey",
    ),
    "unnamed": (
        "preference scorers",
        "ensemble uncertainty overoptimization hacking proxy gold conservative variance penalty",
    ),
    "corals": (
        "coral reefs",
        "bleaching ocean warming symbiont algae lagoon salinity larvae calcification",
    ),
}


def papers_on(field, count, published="2024-01-15", start=0, **more):
    subject, vocabulary = FIELDS[field]
    first = 1000 * (1 + list(FIELDS).index(field)) + start
    made = []
    for number in range(first, first + count):
        said = random.Random(number).sample(vocabulary.split(), 7)
        title = f"{said[0].capitalize()} and {said[1]} in {subject} ({number})"
        abstract = f"We study {subject}. They show {' and '.join(said)}."
        made.append(paper(number, title, abstract, published, **more))
    return made
