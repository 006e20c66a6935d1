"""One search under way: words and stored vectors shortlist, and `quoting` orders the shortlist."""

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from heapq import nlargest

from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.search import NOTE, Hit, HitKind, Quote, Scope
from ckm_desktop.library import quoting, semantic_search
from ckm_desktop.library.quoting import QuestionFit, Quotable, WeighedQuestion
from ckm_desktop.notebook.search import PaperPart, Wanted
from ckm_desktop.text.alignment import default_embedder
from ckm_desktop.text.embedders import Matrix, UnusableModelError
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.query import LONGEST_SEARCH, SHORTEST_PREFIX, required_terms, search_words
from ckm_desktop.text.roles import roles
from ckm_desktop.text.sentences import sentences
from ckm_desktop.text.words import stem, stemmed, words
from ckm_desktop.workspace import Workspace

SHORTLIST = 40  # papers that are read sentence by sentence

_MOST_WORDS = 32  # of a long question, the rarest
_MOST_SENTENCES = 40  # of an abstract, whose field sometimes holds a whole paper
_BY_VECTORS = 8
_BY_PART = {PaperPart.NOTE: 50, PaperPart.BODY: 10}
_PASSAGES = 3  # of a body or a note
_LONGEST_PASSAGE = 600  # characters; a table or a formula can look like one sentence
_BODY_DISCOUNT = 0.7  # a body mentions much that the paper is not about
_LEAST_COVERED = 0.4  # of the question, by a claim, a hypothesis or a note


class Retrieval:
    def __init__(
        self, workspace: Workspace, text: str, context: str, scope: Scope, discarded: bool, job: Job
    ) -> None:
        self._workspace, self._job = workspace, job
        self._index = index = workspace.notebook.search
        self._vector: Matrix | None = None
        typed, earlier = search_words(text), search_words(context)
        self._unfinished = typed[-1] if typed and self._is_unfinished(text, typed[-1]) else ""
        times = Counter([*typed, *typed, *earlier] if earlier else typed)

        in_library = workspace.notebook.papers.count()
        self.searched = len(index.rows_in(scope)) if scope.is_narrow else in_library
        rarity = {word: self._rarity(word, Scope(), in_library) for word in times}
        kept = nlargest(_MOST_WORDS, times, key=rarity.__getitem__)
        # BM25 counts in the whole library. Within a topic, the topic's own words tell little.
        self._full_score = sum(times[word] * rarity[word] for word in kept) or 1
        if scope.is_narrow:
            rarity = {word: self._rarity(word, scope, self.searched) for word in kept}
        total = sum(times[word] * rarity[word] for word in kept)
        self._question = WeighedQuestion(
            f"{text} {context}".strip()[:LONGEST_SEARCH].encode(errors="ignore").decode(),
            {stemmed(word): times[word] * rarity[word] / total for word in kept},
            stemmed(self._unfinished),
        )
        repeated = [word for word in kept for _ in range(times[word])]
        self._wanted = Wanted(repeated, required_terms(text), self._unfinished, scope, discarded)

    def use_meaning(self) -> bool:
        """Whether there is an embedding model. Until this is called, words alone decide."""
        vectors = self._workspace.vectors
        if vectors.ensure(self._job):
            asked = vectors.of_texts([self._question.text], self._job)
            self._vector = None if asked is None else asked[0]
        return self._vector is not None

    def papers(self, limit: int, quotes: int) -> tuple[list[Hit], bool | None]:
        """Best first, and whether any is on the subject."""
        hits, candidates = self._shortlist(max(limit, SHORTLIST))
        rows = sorted(hits, key=lambda row: -candidates[row].by_words)
        near = [hit for hit in self._near(HitKind.PAPER, _BY_VECTORS) if hit.paper]
        for hit in near:
            if hit.paper and hit.row not in hits:
                hits[hit.row], candidates[hit.row] = hit, self._candidate(hit.paper, 0)
        head = list(dict.fromkeys([*rows[:SHORTLIST], *(hit.row for hit in near)]))
        read = self._read([hits[row] for row in head], [candidates[row] for row in head], quotes)
        assessed = dict(sorted(zip(head, read, strict=True), key=lambda pair: -pair[1].score))
        found = quoting.is_found(list(assessed.values()), self.searched)
        for row in rows[SHORTLIST:limit]:
            if row not in assessed:
                assessed[row] = quoting.by_words(self._question, candidates[row], quotes)
        ranked = [replace(hits[row], score=a.score, quotes=a.quotes) for row, a in assessed.items()]
        return ranked[:limit], found

    def texts(self, kind: HitKind, limit: int) -> list[Hit]:
        """Claims, hypotheses or notes, best first. They are short, so their words tell enough."""
        covered_by = self._question.covered_by
        if kind is HitKind.NOTE:
            phrases = [f" {stemmed(phrase)} " for phrase in self._wanted.required]
            notes = self._index.file_notes(self._wanted)
            hits = [n for n in notes if all(p in f" {stemmed(n.text)} " for p in phrases)]
            texts = {hit.row: hit.text for hit in hits}
        else:
            hits = self._index.best(kind, self._wanted, max(limit, SHORTLIST))
            texts = self._index.whole_texts(kind, (hit.row for hit in hits))
        covered = (replace(hit, score=covered_by(texts[hit.row])) for hit in hits)
        scored = {hit.row: hit for hit in covered if hit.score >= _LEAST_COVERED}
        for hit in self._near(kind, _BY_VECTORS):
            by_words = scored[hit.row].score if hit.row in scored else 0
            scored[hit.row] = replace(hit, score=hit.score + by_words)
        return sorted(scored.values(), key=lambda hit: -hit.score)

    def stems(self, hits: Iterable[Hit]) -> frozenset[str]:
        """Of the words to highlight, with those that complete an unfinished one."""
        found = set(self._question.weights)
        if self._unfinished:
            shown = (" ".join([hit.text, *(quote.text for quote in hit.quotes)]) for hit in hits)
            found |= {stem(w) for w in words(" ".join(shown)) if w.startswith(self._unfinished)}
        return frozenset(found)

    def _is_unfinished(self, text: str, word: str) -> bool:
        is_last = len(word) >= SHORTEST_PREFIX and text.lower().endswith(word)
        return is_last and not self._index.is_written(word)

    def _rarity(self, word: str, scope: Scope, papers: int) -> float:
        holders = self._index.holders(word, scope, unfinished=word == self._unfinished)
        return math.log(1 + (papers - holders + 0.5) / (holders + 0.5))

    def _shortlist(self, limit: int) -> tuple[dict[int, Hit], dict[int, Quotable]]:
        """By row: the papers whose record, note or body has the words."""
        hits: dict[int, Hit] = {}
        candidates: dict[int, Quotable] = {}
        if not self._wanted.words:
            return hits, candidates
        for hit in self._index.best(HitKind.PAPER, self._wanted, limit):
            if hit.paper:
                hits[hit.row] = hit
                candidates[hit.row] = self._candidate(hit.paper, hit.score / self._full_score)
        for part, most in _BY_PART.items():
            for hit in self._index.best(part, self._wanted, most):
                if hit.paper and (passages := self._passages(hit.paper, part)):
                    known = candidates.get(hit.row) or self._candidate(hit.paper, 0)
                    covered = self._question.covered_by(" ".join(p.text for p in passages))
                    covered *= _BODY_DISCOUNT if part is PaperPart.BODY else 1
                    hits[hit.row] = hit
                    candidates[hit.row] = replace(
                        known,
                        by_words=max(known.by_words, covered),
                        passages=(*known.passages, *passages),
                    )
        return hits, candidates

    def _passages(self, paper: Paper, part: PaperPart) -> list[Quote]:
        """The few sentences of its note or its body that have most of the question."""
        notebook, question = self._workspace.notebook, self._question
        if part is PaperPart.NOTE:
            lines = [Quote(line, NOTE) for line in notebook.reading.note(paper.id).splitlines()]
        else:
            body = notebook.fulltexts.get(paper.id, self._workspace.today()) or ()
            lines = [
                Quote(line, section.heading or "Full text")
                for section in body
                for line in section.text.splitlines()
            ]
            lines = nlargest(2 * _PASSAGES, lines, key=lambda line: question.glimpsed_in(line.text))
        parts = (
            Quote(sentence[:_LONGEST_PASSAGE], line.place)
            for line in lines
            for sentence in sentences(line.text)
        )
        covered = {quote: question.covered_by(quote.text) for quote in parts}
        return nlargest(_PASSAGES, filter(covered.get, covered), key=covered.__getitem__)

    def _near(self, kind: HitKind, limit: int) -> list[Hit]:
        is_embedded = kind in semantic_search.EMBEDDED_KINDS
        if self._vector is None or self._wanted.required or not is_embedded:
            return []
        return semantic_search.nearest(self._workspace, self._vector, kind, self._wanted, limit)

    def _read(self, hits: list[Hit], candidates: list[Quotable], quotes: int) -> list[QuestionFit]:
        workspace, job, question = self._workspace, self._job, self._question
        if self._vector is not None and (embedder := default_embedder(workspace.settings.embedder)):
            with suppress(UnusableModelError):  # the words' scores stand
                arguments = question, candidates, quotes, embedder
                return workspace.compute.run(job, quoting.by_meaning, *arguments)
        assessed = [quoting.by_words(question, candidate, quotes) for candidate in candidates]
        if self._vector is None or not hits:
            return assessed
        # The user chose another model, which gives a vector for a whole paper and none for a word.
        vectors = workspace.vectors.of_papers([hit.paper for hit in hits if hit.paper], job)
        cosines = [0.0] * len(hits) if vectors is None else (vectors @ self._vector).tolist()
        return [replace(a, score=a.score + c) for a, c in zip(assessed, cosines, strict=True)]

    def _candidate(self, paper: Paper, by_words: float) -> Quotable:
        abstract = sentences(paper.abstract)
        if len(abstract) > _MOST_SENTENCES:
            best = set(nlargest(_MOST_SENTENCES, abstract, key=self._question.glimpsed_in))
            abstract = list(dict.fromkeys(filter(best.__contains__, abstract)))
        names = " ".join([*paper.authors, known_date(paper)[:4]])
        return Quotable(paper.title, by_words, tuple(abstract), names=names)


def prepare(workspace: Workspace, job: Job) -> None:
    """Load what a search needs, while the user is still typing."""
    roles(["A sentence."])
    if embedder := default_embedder(workspace.settings.embedder):
        with suppress(UnusableModelError):
            workspace.compute.run(job, quoting.by_meaning, WeighedQuestion("", {}), [], 0, embedder)
