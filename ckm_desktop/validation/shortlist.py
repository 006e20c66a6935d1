"""The papers closest to a hypothesis, and the user's verdicts on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from ckm_desktop.domain.edit import Edit
from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.hypothesis import Hypothesis
from ckm_desktop.domain.job import Job
from ckm_desktop.domain.paper import Paper, title_key
from ckm_desktop.domain.span import Span
from ckm_desktop.domain.topic import TopicKind
from ckm_desktop.domain.verdict import Match
from ckm_desktop.workspace import Workspace

SHORTLIST_LENGTH = 5
SHORTLIST_SCORE = 0.15  # below this a pair is worth neither a judge's call nor the user's time
_SEARCH_WORDS = 12
_SEARCH_RESULTS = 200
_SAME_TEXT = 0.7  # the share of words, in order, that two versions of an abstract keep


@dataclass(frozen=True, slots=True)
class Listed:
    """A match with what it takes to show it."""

    hypothesis: Hypothesis
    paper: Paper
    match: Match


def listed(workspace: Workspace, matches: Iterable[Match]) -> list[Listed]:
    notebook = workspace.notebook
    return [
        Listed(notebook.hypotheses.get(m.hypothesis_id), notebook.papers.get(m.paper_id), m)
        for m in matches
    ]


def score_papers(
    workspace: Workspace,
    hypothesis: Hypothesis,
    papers: Sequence[Paper],
    job: Job,
    limit: int | None = None,
) -> list[Match]:
    """The matcher's scores, closest first. Nothing is stored."""
    from ckm_desktop.retrieval.matching import overlaps

    return [
        Match(
            hypothesis_id=hypothesis.id,
            paper_id=found.paper.id,
            lead_days=(found.paper.published - hypothesis.generated).days,
            score=found.score,
            quote=found.quote,
        )
        for found in overlaps(hypothesis.card, papers, workspace.vectors, job, limit)
    ]


def closest(
    workspace: Workspace,
    hypothesis: Hypothesis,
    papers: Sequence[Paper],
    job: Job,
    limit: int = SHORTLIST_LENGTH,
) -> list[Match]:
    """The best matches among the papers, leaving out every version of the card's own sources."""
    sources = workspace.notebook.papers.many(hypothesis.card.sources)
    others = {p.id: p for p in papers if p.id not in hypothesis.card.sources and not p.withdrawn}
    # A copy of a source scores high, so only the best papers need the slow comparison.
    best = score_papers(workspace, hypothesis, list(others.values()), job, limit + len(sources))
    return [
        match
        for match in best
        if not any(is_version(others[match.paper_id], source) for source in sources)
    ][:limit]


def is_version(paper: Paper, source: Paper) -> bool:
    """Whether a record is the source again: revised, resubmitted or published in a journal."""
    if title_key(paper.title) == title_key(source.title):
        return True
    if paper.doi and paper.doi == source.doi:
        return True
    texts = SequenceMatcher(None, paper.text.casefold().split(), source.text.casefold().split())
    return texts.quick_ratio() >= _SAME_TEXT and texts.ratio() >= _SAME_TEXT


def library_candidates(workspace: Workspace, hypothesis: Hypothesis, span: Span) -> list[Paper]:
    """Papers from anywhere in the library that use the hypothesis's rarest words."""
    from ckm_desktop.retrieval.matching import key_words

    notebook = workspace.notebook
    sample = notebook.topics.get(hypothesis.topic_id).kind is TopicKind.SAMPLE
    words = key_words(hypothesis.card, _SEARCH_WORDS)
    return notebook.verdicts.papers_using(words, span, _SEARCH_RESULTS, sample=sample)


def overrule(workspace: Workspace, match: Match, confirmed: bool | None) -> Edit:
    """Record the user's verdict, or withdraw it with None. A judge's stays beside it."""
    verdicts = workspace.notebook.verdicts
    with workspace.notebook.transaction():
        verdicts.shortlist([match])
        before = verdicts.match(match.hypothesis_id, match.paper_id).confirmed
        verdicts.update(match, confirmed=confirmed)
    label = {True: "Confirm Match", False: "Reject Match", None: "Withdraw Verdict"}[confirmed]
    return Edit(label, lambda: verdicts.update(match, confirmed=before))


def pair(workspace: Workspace, hypothesis: Hypothesis, paper: Paper, job: Job) -> Match:
    """The match of a paper that the user names, whether or not it was shortlisted."""
    if found := closest(workspace, hypothesis, [paper], job):
        return found[0]
    raise CkmError(
        f"{paper.public_id} is withdrawn or is a source of {hypothesis.label}, "
        "so it cannot be a match; choose another paper."
    )
