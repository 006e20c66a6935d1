"""Reading with no model: each paper's own sentences become its claims, under one sub-theme.

It never says that two papers agree or disagree, because their words alone cannot show that.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import log

from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import GENERAL_THEME, Claim, ClaimKind, Knowledge, PaperNotes
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.builtin.themes import arrange
from ckm_desktop.cycle.engine import Add, Citation, Excerpt, Move, Reading
from ckm_desktop.text.abstract import Abstract, parse, stands_alone
from ckm_desktop.workspace import Workspace

MOST_RESULTS = 2
MOST_PAPERS = 400  # the latest stand for the topic, so that a window's cost stays flat
GROWTH = 1.25  # the sub-themes are chosen afresh each time that the topic grows so much


class BuiltInReader:
    name = BUILT_IN_AUTHOR

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        return self.update(topic, Knowledge(), excerpts, job)

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        if not excerpts:
            return Reading()
        new = [excerpt.paper for excerpt in excerpts]
        before = {claim.paper_ids[0]: claim.theme for claim in knowledge.standing}
        afresh = _stage(len(before) + len(new)) > _stage(len(before))
        kept = self._fixed(topic, knowledge) if afresh else set(before.values())
        kept.discard(GENERAL_THEME)
        earlier = self._workspace.notebook.papers.many(list(before)[-MOST_PAPERS:])
        papers = list({paper.id: paper for paper in (*earlier, *new)}.values())
        vectors, compute = self._workspace.vectors.of_papers(papers, job), self._workspace.compute
        wording = f"{topic.name} {topic.query}"
        homes = compute.run(job, arrange, papers, vectors, wording, before, kept, afresh)
        claims = compute.run(job, quoted_claims, new, homes)
        notes = tuple(PaperNotes(each.paper.id, passages=each.passages) for each in excerpts)
        return Reading((*_moves(knowledge, homes, kept), *claims), notes)

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        """None moves: a sub-theme with narrower subjects splits when all are next chosen."""
        return [claim.theme for claim in claims]

    def _fixed(self, topic: Topic, knowledge: Knowledge) -> set[str]:
        """The sub-themes that hold the user's notes or mostly a language model's claims."""
        files = self._workspace.notebook.files.of_topic(topic.id)
        noted = {theme for theme, file in files.items() if file.notes}
        quoted = Counter(claim.theme for claim in knowledge.standing if claim.is_quotation)
        written = Counter(claim.theme for claim in knowledge.standing if not claim.is_quotation)
        return noted | set(written - quoted)


def _stage(papers: int) -> int:
    """It rises with each growth of the topic, and at least with every hundred papers."""
    return int(log(papers + 1, GROWTH)) + papers // 100


def _moves(knowledge: Knowledge, homes: Mapping[str, str], kept: set[str]) -> list[Move]:
    """A paper too old to be refiled stays while its sub-theme lasts, then follows its fellows."""
    moves = []
    for theme, claims in knowledge.themes().items():
        went = Counter(homes[c.paper_ids[0]] for c in claims if c.paper_ids[0] in homes)
        heir = theme if theme in homes.values() else max(went, key=went.__getitem__, default=theme)
        places = {claim.number: homes.get(claim.paper_ids[0], heir) for claim in claims}
        moves += [Move((n,), home) for n, home in places.items() if theme not in {home, *kept}]
    return moves


def quoted_claims(papers: Sequence[Paper], homes: Mapping[str, str]) -> list[Add]:
    return [claim for paper in papers for claim in _claims(parse(paper), homes[paper.id])]


def _claims(abstract: Abstract, theme: str) -> list[Add]:
    """What it did, found and leaves open. A paper that says none of these goes by its title."""
    paper = abstract.paper
    chosen = {
        ClaimKind.METHOD: [abstract.contribution] if abstract.contribution else [],
        ClaimKind.FINDING: _best_results(abstract),
        ClaimKind.GAP: [*filter(stands_alone, abstract.limitations)][:1],
    }
    claims = [
        Add(theme, kind, readable(sentence), (Citation(paper.id, sentence),))
        for kind, sentences in chosen.items()
        for sentence in sentences
    ]
    opening = Citation(paper.id, next(iter(abstract.own_work), paper.title))
    return claims or [Add(theme, ClaimKind.METHOD, readable(paper.title), (opening,))]


def _best_results(abstract: Abstract) -> list[str]:
    """In the abstract's order, since one may lean on the other."""
    return [text for text in abstract.own_work if text in abstract.results[:MOST_RESULTS]]
