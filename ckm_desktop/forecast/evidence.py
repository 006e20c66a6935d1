"""From the graph back to the papers' sentences."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from ckm_desktop.domain.concept import Concept, Quote
from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast.graph import Graph
from ckm_desktop.forecast.scan import Array, Scan, paper_sentences
from ckm_desktop.forecast.vocabulary import Vocabulary

_RECENT = 30


def naming(graph: Graph, *concepts: int) -> Array:
    """The rows of the papers that name all of these concepts, newest first."""
    named = graph.mentions[:, list(concepts)].sum(axis=1)
    return np.flatnonzero(named == len(concepts))[::-1]


def papers_on(graph: Graph, concept: int, read: Callable[[str], Paper]) -> list[Paper]:
    """The newest with the concept in their title, or if there are none the newest that name it."""
    papers = [read(str(graph.paper_ids[row])) for row in naming(graph, concept)[:_RECENT]]
    titled = Vocabulary((graph.vocabulary.concepts[concept],)).find(p.title for p in papers)
    return list(compress(papers, titled)) or papers


def about(graph: Graph, concept: int, read: Callable[[str], Paper]) -> Quote:
    """A recent sentence, from an abstract if possible: a title is shown beside it anyway."""
    papers, alone = papers_on(graph, concept, read), (graph.vocabulary.concepts[concept],)
    telling = (paper for paper in papers if Vocabulary(alone).find([paper.abstract])[0])
    return quotes(next(telling, papers[0]), alone)[0]


def quotes(paper: Paper, concepts: Sequence[Concept]) -> list[Quote]:
    """One sentence that names all the concepts, or else one for each. The title comes last."""
    title, *abstract = paper_sentences(paper)
    sentences = [*abstract, title]
    scan = Scan([sentence] for sentence in sentences)
    found = Vocabulary(tuple(concepts)).mentions(scan)
    places = scan.document_at(found.start)
    each = [set(places[found.phrase == number].tolist()) for number in range(len(concepts))]
    together = set.intersection(*each)
    chosen = [min(together)] if together else sorted(min(places) for places in each if places)
    return [Quote(paper.id, paper.published, sentences[n]) for n in chosen or [len(abstract)]]
