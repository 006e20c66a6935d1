"""Notes as sentences: each paper's proposal, main finding and stated problem become claims."""

import re
from collections.abc import Sequence
from datetime import date

from ckm_desktop.abstracts.names import comparisons
from ckm_desktop.abstracts.sketch import Genre, Sketch, sketch
from ckm_desktop.domain.compute import Compute
from ckm_desktop.domain.hypothesis import BUILT_IN_AUTHOR
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.knowledge import Claim, ClaimKind, Knowledge, PaperNotes
from ckm_desktop.domain.latex import readable
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import sentences
from ckm_desktop.domain.topic import Topic
from ckm_desktop.metabolism.builtin.contrast import contrasted, faults
from ckm_desktop.metabolism.builtin.themes import CATCH_ALLS, anchors, catch_all, nearest_themes
from ckm_desktop.metabolism.builtin.wording import plain_claim, problem_claims, proposal_claim
from ckm_desktop.metabolism.edits import Add, Citation, Move
from ckm_desktop.metabolism.engine import Excerpt, Reading
from ckm_desktop.metabolism.upkeep import theme_count

NEW_THEMES = 2  # in one window
MOST_SUBJECTS = 12


class BuiltInReader:
    name = BUILT_IN_AUTHOR

    def __init__(self, compute: Compute) -> None:
        self._compute = compute

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        return self.update(topic, Knowledge(), excerpts, job)

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        return self._compute.run(job, _read, topic, knowledge, [e.paper for e in excerpts])

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        return self._compute.run(job, _divide, topic, claims)


def _read(topic: Topic, knowledge: Knowledge, papers: Sequence[Paper]) -> Reading:
    sketches = [sketch(paper) for paper in papers]
    named = {
        theme: [claim.original for claim in claims]
        for theme, claims in knowledge.themes().items()
        if theme not in CATCH_ALLS
    }
    unfiled = [claim for claim in knowledge.standing if claim.theme in CATCH_ALLS]
    earlier = _as_papers(unfiled)
    fresh = _new_themes(topic, named, papers, earlier)
    themes = nearest_themes(papers, named | fresh)
    found = [
        (item, claim)
        for item, theme in zip(sketches, themes, strict=True)
        for claim in _claims(item, theme or catch_all(item))
    ]
    homes = _homes(earlier, fresh)
    moves = [Move((c.number,), homes[c.paper_ids[0]]) for c in unfiled if c.paper_ids[0] in homes]
    return Reading(
        (*moves, *contrasted(found, knowledge, topic.name)), tuple(map(_notes, sketches))
    )


def _new_themes(
    topic: Topic, named: dict[str, list[str]], papers: Sequence[Paper], unfiled: Sequence[Paper]
) -> dict[str, list[str]]:
    """Each with texts that belong to it. Later ones gather the papers that fit nowhere."""
    count = min(MOST_SUBJECTS - len(named), NEW_THEMES if named else theme_count(len(papers)))
    filed = [n for n, theme in enumerate(nearest_themes(papers, named)) if theme]
    return anchors([*papers, *unfiled], count, [topic.name, topic.query, *named], filed)


def _divide(topic: Topic, claims: Sequence[Claim]) -> list[str]:
    """Claims about one of two narrower concepts move out; the rest stay."""
    theme, papers = claims[0].theme, _as_papers(claims)
    homes = _homes(papers, anchors(papers, 2, [topic.name, topic.query, theme]))
    return [homes.get(claim.paper_ids[0], theme) for claim in claims]


def _as_papers(claims: Sequence[Claim]) -> list[Paper]:
    """What the claims say of each paper, which is all that the knowledge holds of it."""
    texts: dict[str, str] = {}
    for claim in claims:
        texts[claim.paper_ids[0]] = f"{texts.get(claim.paper_ids[0], '')} {claim.original}"
    return [Paper(key, "", text, date.min) for key, text in texts.items()]


def _homes(papers: Sequence[Paper], themes: dict[str, list[str]]) -> dict[str, str]:
    return {p.id: name for name, texts in themes.items() for p in papers if p.text in texts}


def _notes(item: Sketch) -> PaperNotes:
    return PaperNotes(
        item.paper.id,
        readable(item.proposal),
        tuple(map(readable, item.findings[:2])),
        item.datasets,
        tuple(map(readable, item.outlook[:1] or item.problems[-1:])),
    )


def _claims(item: Sketch, theme: str) -> list[Add]:
    """At least one, so that every paper that is read reaches the knowledge."""
    proposed = [(proposal_claim(item, item.proposal), item.proposal)] if item.proposal else []
    findings = [(text, s) for s in item.findings if (text := plain_claim(s, item.name))]
    # That a paper's own method does well is no news, unless it names what it beats.
    findings = [pair for pair in findings if comparisons(pair[0]) or item.genre is not Genre.METHOD]
    findings.sort(key=lambda pair: not comparisons(pair[0]))
    left_open = [(text, s) for s in item.outlook if (text := plain_claim(s))]
    problems = sorted(problem_claims(item), key=lambda pair: not faults(pair[0]))
    stated = {
        ClaimKind.METHOD: proposed,
        ClaimKind.FINDING: findings[: 2 if item.genre is Genre.STUDY else 1],
        ClaimKind.GAP: [*problems, *left_open][:1],
    }
    if not proposed and not findings:
        stated[ClaimKind.METHOD] = [_own_work(item)]
    return [
        Add(theme, kind, text, (Citation(item.paper.id, sentence),))
        for kind, pairs in stated.items()
        for text, sentence in pairs
    ]


def _own_work(item: Sketch) -> tuple[str, str]:
    """What the authors say they did; failing that, the title."""
    parts = sentences(item.paper.abstract)
    told = ((proposal_claim(item, s), s) for s in parts if re.search(r"\b(?:[Ww]e|authors) ", s))
    return next((pair for pair in told if pair[0]), (readable(item.paper.title), parts[0]))
