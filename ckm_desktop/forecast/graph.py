"""The dated graph: which papers name which concepts, and what they state about them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from ckm_desktop.core.forecast import (
    TYPED_RELATIONS,
    Concept,
    ConceptEdits,
    DatedSentence,
    StatedFact,
)
from ckm_desktop.core.paper import Paper
from ckm_desktop.forecast.facts import FACT, stated_facts
from ckm_desktop.forecast.scan import Array, Scan, paper_sentences
from ckm_desktop.forecast.vocabulary import Vocabulary, least_papers, vocabulary_of
from ckm_desktop.text.lexicon import Kind
from ckm_desktop.text.weighting import Sparse

_RECENT = 30  # papers on a concept, among which one is chosen to quote


@dataclass(frozen=True)
class Graph:
    """Papers are numbered by date, so the graph as of a day is a prefix of the rows."""

    vocabulary: Vocabulary
    paper_ids: Array
    days: Array  # ordinals
    mentions: Sparse  # papers by concepts, 1 where named
    facts: Array  # of FACT, by paper

    @property
    def last_day(self) -> int:
        return int(self.days.max(initial=0))

    def papers_through(self, day: int) -> int:
        return int(np.searchsorted(self.days, day, "right"))


@dataclass(frozen=True)
class Prose:
    """The same papers' sentences, for the text branch."""

    words: Sparse  # sentences by lemmas, counted
    mentions: Sparse  # sentences by concepts
    first_sentence: Array  # of each paper, and one past the last


def read_papers(
    papers: Iterable[Paper], edits: ConceptEdits, stated: Sequence[StatedFact] = ()
) -> tuple[Graph, Prose]:
    return read_oldest_first(sorted(papers, key=lambda p: (p.published, p.id)), edits, stated)


def read_oldest_first(
    papers: Iterable[Paper], edits: ConceptEdits, stated: Sequence[StatedFact]
) -> tuple[Graph, Prose]:
    """The papers pass through once and are not kept, so a whole library need not fit in memory."""
    ids, days = list[str](), list[int]()
    with_facts = {fact.paper_id for fact in stated}
    quoted: dict[str, tuple[int, list[str]]] = {}

    def documents() -> Iterator[list[str]]:
        for row, paper in enumerate(papers):
            ids.append(paper.id)
            days.append(paper.published.toordinal())
            sentences = paper_sentences(paper)
            if paper.id in with_facts:
                quoted[paper.id] = row, sentences
            yield sentences

    scan = Scan(documents())
    vocabulary = vocabulary_of(scan, edits, least_papers(scan.documents))
    facts, in_sentences = _mentioned(scan, vocabulary)
    facts = np.concatenate([facts, _numbered(stated, quoted, vocabulary)])
    sentence, concept = in_sentences.tocoo().coords
    # A stated fact may name a concept in other words than the abstract's.
    rows = np.concatenate([scan.sentence_document[sentence], facts["paper"], facts["paper"]])
    columns = np.concatenate([concept, facts["subject"], facts["object"]])
    mentions = incidence(rows, columns, (scan.documents, len(vocabulary.concepts)))
    graph = Graph(vocabulary, np.array(ids, str), np.array(days, int), mentions, np.unique(facts))
    return graph, Prose(_content_words(scan), in_sentences, scan.first_sentence)


def naming(graph: Graph, *concepts: int) -> Array:
    """The rows of the papers that name all of these concepts, newest first."""
    named = graph.mentions[:, list(concepts)].sum(axis=1)
    return np.flatnonzero(named == len(concepts))[::-1]


def papers_on(graph: Graph, concept: int, read: Callable[[str], Paper]) -> list[Paper]:
    """The newest with the concept in their title, or if there are none the newest that name it."""
    papers = [read(str(graph.paper_ids[row])) for row in naming(graph, concept)[:_RECENT]]
    titled = Vocabulary((graph.vocabulary.concepts[concept],)).find(p.title for p in papers)
    return list(compress(papers, titled)) or papers


def about(graph: Graph, concept: int, read: Callable[[str], Paper]) -> DatedSentence:
    """A recent sentence, from an abstract if possible: a title is shown beside it anyway."""
    papers, alone = papers_on(graph, concept, read), (graph.vocabulary.concepts[concept],)
    telling = (paper for paper in papers if Vocabulary(alone).find([paper.abstract])[0])
    return quotes(next(telling, papers[0]), alone)[0]


def quotes(paper: Paper, concepts: Sequence[Concept]) -> list[DatedSentence]:
    """One sentence that names all the concepts, or else one for each. The title comes last."""
    title, *abstract = paper_sentences(paper)
    sentences = [*abstract, title]
    scan = Scan([sentence] for sentence in sentences)
    found = Vocabulary(tuple(concepts)).mentions(scan)
    places = scan.document_at(found.start)
    each = [set(places[found.phrase == number].tolist()) for number in range(len(concepts))]
    together = set.intersection(*each)
    chosen = [min(together)] if together else sorted(min(places) for places in each if places)
    return [
        DatedSentence(paper.id, paper.published, sentences[n]) for n in chosen or [len(abstract)]
    ]


def incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> Sparse:
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1
    return matrix


def _mentioned(scan: Scan, vocabulary: Vocabulary) -> tuple[Array, Sparse]:
    """The facts that the sentences state, and which concepts each names."""
    facts, rows, columns = [], [], []
    for found in vocabulary.mentions_by_block(scan):
        facts.append(stated_facts(scan, found))
        rows.append(scan.sentence_at(found.start).astype(np.int32))
        columns.append(found.phrase)
    shape = len(scan.sentence_document), len(vocabulary.concepts)
    return np.concatenate(facts), incidence(np.concatenate(rows), np.concatenate(columns), shape)


def _content_words(scan: Scan) -> Sparse:
    lengths = [
        np.diff(np.cumsum(scan.kinds[block] > Kind.STOP)[scan.words[block] == 0])
        for block in scan.blocks
    ]
    ends = np.cumsum(np.concatenate([[0], *lengths]), dtype=np.int32)
    lemmas = np.concatenate([scan.lemmas[at][scan.kinds[at] > Kind.STOP] for at in scan.blocks])
    return sparse.csr_array(
        (np.ones(len(lemmas), np.float32), lemmas, ends),
        shape=(len(scan.sentence_document), len(scan.lemma_texts)),
    )


def _numbered(
    stated: Sequence[StatedFact],
    quoted: Mapping[str, tuple[int, list[str]]],
    vocabulary: Vocabulary,
) -> Array:
    """Those of a language model's facts that join two known concepts in an abstract's sentence."""
    facts = []
    for fact in stated:
        if fact.paper_id not in quoted or fact.relation not in TYPED_RELATIONS:
            continue
        (row, sentences), relation = quoted[fact.paper_id], TYPED_RELATIONS.index(fact.relation)
        subject, target = vocabulary.number(fact.subject), vocabulary.number(fact.object)
        if None not in (subject, target) and subject != target and fact.sentence in sentences:
            facts.append((row, sentences.index(fact.sentence), subject, relation, target))
    return np.array(facts, FACT)
