"""Reading with no model: each paper's own sentences become its claims, under one sub-theme.

It never says that two papers agree or disagree, because their words alone cannot show that.
"""

from collections.abc import Mapping, Sequence

from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import GENERAL_THEME, Claim, ClaimKind, Knowledge, PaperNotes
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.topic import Topic
from ckm_desktop.cycle.builtin.themes import WAITING, file_papers, waiting_places
from ckm_desktop.cycle.engine import Add, Citation, Excerpt, Move, Reading
from ckm_desktop.text.abstract import Abstract, parse, stands_alone
from ckm_desktop.workspace import Workspace

MOST_RESULTS = 2
MOST_SUBJECTS = 24
FIRST_SUBJECTS, LATER_SUBJECTS = 8, 4  # new in one window
# So many of the latest papers stand for a sub-theme, so that a window's cost stays flat.
EXAMPLES, EXAMPLES_WAITING = 30, 100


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
        before = _examples(knowledge)
        filed = {key: theme for key, theme in before.items() if theme not in WAITING}
        earlier = self._workspace.notebook.papers.many(before)
        papers = list({paper.id: paper for paper in (*earlier, *new)}.values())
        room = MOST_SUBJECTS - len(set(filed.values()))
        most_new = min(room, LATER_SUBJECTS if filed else FIRST_SUBJECTS)
        homes = filed | self._file(papers, filed, _wording(topic), most_new, job)
        homes |= waiting_places([paper for paper in papers if paper.id not in homes])
        moves = [
            Move((claim.number,), home)
            for claim in knowledge.standing
            if claim.theme in WAITING
            and (home := homes.get(claim.paper_ids[0], GENERAL_THEME))
            not in (claim.theme, GENERAL_THEME)
        ]
        claims, notes = self._workspace.compute.run(job, _read, new, homes)
        return Reading((*moves, *claims), notes)

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        """The papers of up to two narrower subjects move out, and the rest stay."""
        theme = claims[0].theme
        papers = self._workspace.notebook.papers.many(dict.fromkeys(c.paper_ids[0] for c in claims))
        homes = self._file(papers, {}, f"{_wording(topic)} {theme}", 2, job)
        return [homes.get(claim.paper_ids[0], theme) for claim in claims]

    def _file(
        self, papers: Sequence[Paper], filed: dict[str, str], topic: str, most_new: int, job: Job
    ) -> dict[str, str]:
        vectors = self._workspace.vectors.of_papers(papers, job)
        compute = self._workspace.compute
        return compute.run(job, file_papers, papers, vectors, filed, topic, most_new)


def _wording(topic: Topic) -> str:
    return f"{topic.name} {topic.query}"


def _examples(knowledge: Knowledge) -> dict[str, str]:
    """The latest papers of each sub-theme: their ids, each with that sub-theme."""
    examples: dict[str, str] = {}
    for theme, claims in knowledge.themes().items():
        papers = list(dict.fromkeys(claim.paper_ids[0] for claim in claims))
        latest = papers[-(EXAMPLES_WAITING if theme in WAITING else EXAMPLES) :]
        examples |= dict.fromkeys(latest, theme)
    return examples


def _read(
    papers: Sequence[Paper], homes: Mapping[str, str]
) -> tuple[list[Add], tuple[PaperNotes, ...]]:
    abstracts = list(map(parse, papers))
    claims = [claim for each in abstracts for claim in _claims(each, homes[each.paper.id])]
    return claims, tuple(map(_notes, abstracts))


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


def _notes(abstract: Abstract) -> PaperNotes:
    return PaperNotes(
        abstract.paper.id,
        readable(abstract.contribution),
        tuple(map(readable, _best_results(abstract))),
        open_questions=tuple(map(readable, abstract.limitations)),
    )


def _best_results(abstract: Abstract) -> list[str]:
    """In the abstract's order, since one may lean on the other."""
    return [text for text in abstract.own_work if text in abstract.results[:MOST_RESULTS]]
