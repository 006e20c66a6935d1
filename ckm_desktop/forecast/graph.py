"""The dated graph: which papers name which concepts, and what they state about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from ckm_desktop.domain.concept import TYPED_RELATIONS, ConceptEdits, StatedFact
from ckm_desktop.domain.paper import Paper
from ckm_desktop.forecast.facts import FACT, stated_facts
from ckm_desktop.forecast.lexicon import Kind
from ckm_desktop.forecast.scan import Array, Scan, paper_sentences
from ckm_desktop.forecast.vocabulary import Vocabulary, least_papers, vocabulary_of

Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; SciPy ships no types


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

    words: Sparse  # sentences by stems, counted
    mentions: Sparse  # sentences by concepts
    first_sentence: Array  # of each paper, and one past the last


def read_papers(
    papers: Sequence[Paper], edits: ConceptEdits, stated: Sequence[StatedFact] = ()
) -> tuple[Graph, Prose]:
    papers = sorted(papers, key=lambda paper: (paper.published, paper.id))
    scan = Scan(map(paper_sentences, papers))
    vocabulary = vocabulary_of(scan, edits, least_papers(len(papers)))
    found = vocabulary.mentions(scan)
    size, sentences = len(vocabulary.concepts), len(scan.sentence_document)
    facts = np.concatenate([stated_facts(scan, found), _numbered(stated, papers, vocabulary)])
    # A stated fact may name a concept in other words than the abstract's.
    rows = np.concatenate([scan.document_at(found.start), facts["paper"], facts["paper"]])
    columns = np.concatenate([found.phrase, facts["subject"], facts["object"]])
    graph = Graph(
        vocabulary,
        np.array([paper.id for paper in papers], str),
        np.array([paper.published.toordinal() for paper in papers], int),
        incidence(rows, columns, (len(papers), size)),
        np.unique(facts),
    )
    content = scan.kinds > Kind.STOP
    ends = np.cumsum(content, dtype=np.int32)[scan.breaks]
    words = sparse.csr_array(
        (np.ones(ends[-1], np.float32), scan.stems[content], ends),
        shape=(sentences, len(scan.stem_texts)),
    )
    in_sentences = incidence(scan.sentence_at(found.start), found.phrase, (sentences, size))
    return graph, Prose(words, in_sentences, scan.first_sentence)


def incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> Sparse:
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1
    return matrix


def _numbered(stated: Sequence[StatedFact], papers: list[Paper], vocabulary: Vocabulary) -> Array:
    """Those of a language model's facts that join two known concepts in an abstract's sentence."""
    rows = {paper.id: row for row, paper in enumerate(papers)}
    facts = []
    for fact in stated:
        if fact.paper_id not in rows or fact.relation not in TYPED_RELATIONS:
            continue
        row, relation = rows[fact.paper_id], TYPED_RELATIONS.index(fact.relation)
        subject, target = vocabulary.number(fact.subject), vocabulary.number(fact.object)
        sentences = paper_sentences(papers[row])
        if None not in (subject, target) and subject != target and fact.sentence in sentences:
            facts.append((row, sentences.index(fact.sentence), subject, relation, target))
    return np.array(facts, FACT)
