"""Notes as sentences: each paper's proposal, main finding and stated problem become claims."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ckm_desktop.abstracts.aims import Aim, aims_named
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
from ckm_desktop.metabolism.builtin.themes import REST, anchors, nearest_themes
from ckm_desktop.metabolism.builtin.wording import plain_claim, proposal_claim
from ckm_desktop.metabolism.edits import Add, Citation, Confirm, StateEdit
from ckm_desktop.metabolism.engine import Excerpt, Reading
from ckm_desktop.metabolism.upkeep import MOST_THEMES, theme_count
from ckm_desktop.retrieval.words import word_similarity

TITLES_FOR_NEW_THEME, NEW_THEMES = 3, 2  # in one window
SAME_FINDING = 0.45  # cosines between two claims
SAME_PROBLEM = 0.18  # of two that name the same fault
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|fails? to|unable)\b(?! only)|n't\b")


class BuiltInReader:
    name = BUILT_IN_AUTHOR

    def __init__(self, compute: Compute) -> None:
        self._compute = compute

    def initialise(self, topic: Topic, excerpts: Sequence[Excerpt], job: Job) -> Reading:
        return self.update(topic, Knowledge(), excerpts, job)

    def update(
        self, topic: Topic, knowledge: Knowledge, excerpts: Sequence[Excerpt], job: Job
    ) -> Reading:
        return self._compute.run(job, _read, topic.name, knowledge, [e.paper for e in excerpts])

    def divide(self, topic: Topic, claims: Sequence[Claim], job: Job) -> list[str]:
        return self._compute.run(job, _divide, topic, claims)


def _read(subject: str, knowledge: Knowledge, papers: Sequence[Paper]) -> Reading:
    sketches = [sketch(paper) for paper in papers]
    themes = nearest_themes(papers, _themes(subject, knowledge, papers))
    found = [
        (item, claim)
        for item, theme in zip(sketches, themes, strict=True)
        for claim in _claims(item, theme)
    ]
    return Reading(tuple(_contrasted(found, knowledge)), tuple(map(_notes, sketches)))


def _themes(subject: str, knowledge: Knowledge, papers: Sequence[Paper]) -> dict[str, list[str]]:
    """The sub-themes to file under, each with texts that belong to it."""
    known = {
        theme: [claim.original for claim in claims] for theme, claims in knowledge.themes().items()
    }
    if not known:
        known = anchors(papers, theme_count(len(papers)), [subject])
    elif len(papers) >= TITLES_FOR_NEW_THEME:
        room = min(NEW_THEMES, MOST_THEMES - len(known))
        known |= anchors(papers, room, [subject, *known], TITLES_FOR_NEW_THEME)
    return known or {REST: [subject]}


def _divide(topic: Topic, claims: Sequence[Claim]) -> list[str]:
    """Claims about one of two narrower concepts move out; the rest stay."""
    theme = claims[0].theme
    texts: dict[str, str] = {}
    for claim in claims:
        texts[claim.paper_ids[0]] = f"{texts.get(claim.paper_ids[0], '')} {claim.original}"
    papers = [Paper(key, "", text, topic.since) for key, text in texts.items()]
    parts = anchors(papers, 2, [topic.name, theme])
    moved = {text for part in parts.values() for text in part}
    parts[theme] = [paper.text for paper in papers if paper.text not in moved] or [theme]
    placed = dict(zip(texts, nearest_themes(papers, parts), strict=True))
    return [theme if (name := placed[c.paper_ids[0]]) == REST else name for c in claims]


def _notes(item: Sketch) -> PaperNotes:
    return PaperNotes(
        item.paper.id,
        readable(item.proposal),
        tuple(map(readable, item.findings[:2])),
        item.datasets,
        tuple(map(readable, item.outlook[:1] or item.problems[-1:])),
    )


def _claims(item: Sketch, theme: str) -> Iterator[Add]:
    def claim(kind: ClaimKind, text: str, sentence: str) -> Add:
        return Add(theme, kind, text, (Citation(item.paper.id, sentence),))

    findings = [(text, s) for s in item.findings if (text := plain_claim(s, item.name))]
    if item.proposal:
        yield claim(ClaimKind.METHOD, proposal_claim(item.proposal, item.name), item.proposal)
    elif not findings:
        # Nothing matched a pattern, so the title says what the paper is about.
        yield claim(
            ClaimKind.FINDING, readable(item.paper.title), sentences(item.paper.abstract)[-1]
        )
    # That a paper's own method does well is no news, unless it names what it beats.
    general = [pair for pair in findings if comparisons(pair[0]) or item.genre is not Genre.METHOD]
    for text, sentence in general[: 2 if item.genre is Genre.STUDY else 1]:
        yield claim(ClaimKind.FINDING, text, sentence)
    stated = (
        s for s in (*reversed(item.problems), *item.outlook) if _faults(s) or s in item.outlook
    )
    for text, sentence in [(text, s) for s in stated if (text := plain_claim(s))][:1]:
        yield claim(ClaimKind.GAP, text, sentence)


def _contrasted(found: Sequence[tuple[Sketch, Add]], knowledge: Knowledge) -> list[StateEdit]:
    """Each new claim as it stands to the known ones, and to those before it in this window."""
    known = knowledge.standing
    texts = [new.text for _, new in found]
    closeness = word_similarity(texts, [*(claim.original for claim in known), *texts])
    winners = {pair: claim for claim in known for pair in comparisons(claim.original)}
    gaps = [n for n, claim in enumerate(known) if claim.kind is ClaimKind.GAP]
    confirmations: list[StateEdit] = []
    added: dict[int, Add] = {}
    for n, ((item, new), row) in enumerate(zip(found, closeness, strict=True)):
        nearest = [known[m] for m in (-row[: len(known)]).argsort(kind="stable")[:5]]
        cosine = {claim.number: float(row[m]) for m, claim in enumerate(known)}
        if new.kind is ClaimKind.METHOD:
            open_gaps = [known[m] for m in gaps if row[m] >= SAME_PROBLEM / 2]
            aimed = [gap for gap in open_gaps if _faults(gap.original) & set(item.aims[:1])]
            answered = max(aimed, key=lambda gap: cosine[gap.number], default=None)
            added[n] = replace(new, answers=answered.number if answered else None)
        elif opposed := _opposed(new, winners, nearest, cosine):
            added[n] = replace(new, theme=opposed.theme, contradicts=opposed.number)
        elif same := [c for c in nearest if _agree(new, c.kind, c.original, cosine[c.number])]:
            confirmations.append(Confirm(same[0].number, new.citations))
        elif twins := [
            m for m, a in added.items() if _agree(new, a.kind, a.text, row[len(known) + m])
        ]:
            twin = added[twins[0]]
            added[twins[0]] = replace(twin, citations=twin.citations + new.citations)
        else:
            added[n] = new
    return [*confirmations, *added.values()]


def _opposed(
    new: Add,
    winners: dict[tuple[str, str], Claim],
    nearest: Sequence[Claim],
    cosine: dict[int, float],
) -> Claim | None:
    """A known finding that ranks two methods the other way round, or that this one negates."""
    if new.kind is not ClaimKind.FINDING:
        return None
    for winner, loser in sorted(comparisons(new.text)):
        if (loser, winner) in winners:
            return winners[loser, winner]
    for claim in nearest:
        alike = claim.kind is ClaimKind.FINDING and cosine[claim.number] >= SAME_FINDING
        if alike and _is_negated(claim.original) != _is_negated(new.text):
            return claim
    return None


def _agree(new: Add, kind: ClaimKind, text: str, cosine: float) -> bool:
    if kind is not new.kind or _is_negated(text) != _is_negated(new.text):
        return False
    if comparisons(new.text) or comparisons(text):
        return bool(comparisons(new.text) & comparisons(text))
    return cosine >= (SAME_PROBLEM if _faults(new.text) & _faults(text) else SAME_FINDING)


def _faults(text: str) -> set[Aim]:
    return {aim for aim in aims_named(text) if aim.is_fault}


def _is_negated(text: str) -> bool:
    return _NEGATION.search(text) is not None
