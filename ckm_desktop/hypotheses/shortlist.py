"""The papers closest to a hypothesis, the user's verdicts on them, and scoop alerts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ckm_desktop.core.dates import Span
from ckm_desktop.core.edit import Edit
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.topic import TopicKind
from ckm_desktop.core.verdict import Closeness, Match
from ckm_desktop.text.identity import is_version
from ckm_desktop.workspace import Workspace

SHORTLIST_LENGTH = 5
ALERT_SCORE = 0.5  # what the matcher needs to raise an alert when no judge has spoken
SPARE = 20  # further papers to score: words may have misplaced some, and some may be sources
_SEARCH_WORDS = 12
_SEARCH_RESULTS = 200


@dataclass(frozen=True, slots=True)
class MatchedPaper:
    """A match with its hypothesis and its paper."""

    hypothesis: Hypothesis
    paper: Paper
    match: Match


Alert = MatchedPaper


@dataclass(frozen=True, slots=True)
class ScoredPaper:
    paper: Paper
    score: float  # the matcher's chance that the paper has the idea
    quote: str  # its sentence that shares most with the idea

    @property
    def closeness(self) -> Closeness:
        return Closeness.of(self.score)

    def match(self, hypothesis: Hypothesis) -> Match:
        return Match(
            hypothesis_id=hypothesis.id,
            paper_id=self.paper.id,
            lead_days=self.paper.days_after(hypothesis.generated),
            score=self.score,
            quote=self.quote,
        )


def with_papers(workspace: Workspace, matches: Iterable[Match]) -> list[MatchedPaper]:
    notebook, found = workspace.notebook, list(matches)
    hypotheses = {key: notebook.hypotheses.get(key) for key in {m.hypothesis_id for m in found}}
    papers = {paper.id: paper for paper in notebook.papers.many({m.paper_id for m in found})}
    return [MatchedPaper(hypotheses[m.hypothesis_id], papers[m.paper_id], m) for m in found]


def score_papers(
    workspace: Workspace, cards: Sequence[Card], papers: Sequence[Paper], job: Job, limit: int
) -> list[list[ScoredPaper]]:
    """Each card's closest papers by the matcher, best first. Nothing is stored."""
    if not cards or not papers:
        return [[] for _ in cards]
    from ckm_desktop.hypotheses.matcher import overlaps
    from ckm_desktop.text.alignment import default_embedder

    by_id = {paper.id: paper for paper in papers}
    embedder = default_embedder(workspace.settings.embedder)
    found = workspace.compute.run(job, overlaps, cards, list(by_id.values()), embedder, limit)
    return [[ScoredPaper(by_id[o.paper_id], o.score, o.quote) for o in best] for best in found]


def closest(
    workspace: Workspace,
    hypotheses: Sequence[Hypothesis],
    papers: Iterable[Paper],
    job: Job,
    limit: int = SHORTLIST_LENGTH,
) -> list[Match]:
    """Each hypothesis's best matches, leaving out every version of its own sources."""
    cards = [hypothesis.card for hypothesis in hypotheses]
    scored = score_papers(workspace, cards, not_withdrawn(papers), job, limit + SPARE)
    found: list[Match] = []
    for hypothesis, best in zip(hypotheses, scored, strict=True):
        sources = workspace.notebook.papers.many(hypothesis.card.sources)
        found += [other.match(hypothesis) for other in without_versions(best, sources, limit)]
    return found


def not_withdrawn(papers: Iterable[Paper]) -> list[Paper]:
    return [paper for paper in papers if not paper.withdrawn]


def without_versions(
    scored: Iterable[ScoredPaper], sources: Sequence[Paper], limit: int
) -> list[ScoredPaper]:
    """The first few that are no version of a source, which would match its own idea."""
    others = (one for one in scored if not any(is_version(one.paper, s) for s in sources))
    return list(islice(others, limit))


def library_candidates(
    workspace: Workspace, card: Card, span: Span, *, sample: bool | None, within: int | None = None
) -> list[Paper]:
    """Papers from the whole library, or from within one topic, that use the card's rarest words."""
    from ckm_desktop.hypotheses.matcher import key_words

    words = key_words(card, _SEARCH_WORDS)
    return workspace.notebook.verdicts.papers_using(
        words, span, _SEARCH_RESULTS, sample=sample, topic_id=within
    )


def matches_of(
    workspace: Workspace, hypothesis: Hypothesis, span: Span, job: Job, limit: int
) -> list[Match]:
    """The closest papers of the span, from the hypothesis's topic and the rest of the library."""
    topic = workspace.notebook.topics.get(hypothesis.topic_id)
    papers = [
        *workspace.notebook.papers.of_topic(topic.id, span),
        *library_candidates(
            workspace, hypothesis.card, span, sample=topic.kind is TopicKind.SAMPLE
        ),
    ]
    return closest(workspace, [hypothesis], papers, job, limit)


def with_verdicts(workspace: Workspace, matches: Sequence[Match]) -> list[Match]:
    """Freshly scored matches, with whatever has been said of them before."""
    stored = workspace.notebook.verdicts.matches({match.hypothesis_id for match in matches})
    said = {(match.hypothesis_id, match.paper_id): match for match in stored}
    return [
        replace(said.get((m.hypothesis_id, m.paper_id), m), score=m.score, quote=m.quote)
        for m in matches
    ]


def redate(workspace: Workspace, hypotheses: Iterable[Hypothesis]) -> None:
    """A matched paper's date changes when its preprint, or a finer date, turns up."""
    verdicts = workspace.notebook.verdicts
    for item in with_papers(workspace, notable_matches(workspace, hypotheses)):
        if (lead := item.paper.days_after(item.hypothesis.generated)) != item.match.lead_days:
            verdicts.update(item.match, lead_days=lead)


def notable_matches(workspace: Workspace, hypotheses: Iterable[Hypothesis]) -> list[Match]:
    """Closest first."""
    found = workspace.notebook.verdicts.matches(h.id for h in hypotheses)
    return [match for match in found if match.notable]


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
    if found := closest(workspace, [hypothesis], [paper], job):
        return found[0]
    raise CkmError(
        f"{paper.public_id} is withdrawn or is a source of {hypothesis.label}, "
        "so it cannot be a match; choose another paper."
    )


def open_alerts(workspace: Workspace) -> list[Alert]:
    """Closest first. An alert closes when the user confirms, rejects or dismisses it."""
    return with_papers(workspace, workspace.notebook.verdicts.alerting(ALERT_SCORE))


def alerted_ids(workspace: Workspace) -> set[int]:
    """Of the hypotheses that have an open alert."""
    return {match.hypothesis_id for match in workspace.notebook.verdicts.alerting(ALERT_SCORE)}


def dismiss_alert(workspace: Workspace, alert: Alert) -> Edit:
    verdicts = workspace.notebook.verdicts
    verdicts.update(alert.match, dismissed=True)
    return Edit("Dismiss Alert", lambda: verdicts.update(alert.match, dismissed=False))
