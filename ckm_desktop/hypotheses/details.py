"""A hypothesis with all that it points to, and what has happened to its evidence since."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.core.hypothesis import Hypothesis
from ckm_desktop.core.knowledge import Claim
from ckm_desktop.core.paper import Paper
from ckm_desktop.core.strings import shorten
from ckm_desktop.core.topic import Topic
from ckm_desktop.core.verdict import Finding, IdeaVerdict, MatchOutcome
from ckm_desktop.hypotheses.shortlist import Alert, MatchedPaper, open_alerts, with_papers
from ckm_desktop.hypotheses.triage import concluded, stage_of
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.markdown import reference
from ckm_desktop.text.words import terms
from ckm_desktop.workspace import Workspace

PRIOR_ART = 3  # papers shown
_ALIKE = 0.45  # the cosine from which a card resembles a pilot

_QUOTED = 160  # characters


class FlagKind(StrEnum):
    SCOOP = "scoop"
    WITHDRAWN = "withdrawn"
    DISMISSED = "dismissed"
    CONTRADICTED = "contradicted"
    RETRACTED = "retracted"
    LIKE_PILOT = "like-pilot"


_LABELS = {
    FlagKind.SCOOP: "Scoop alert",
    FlagKind.WITHDRAWN: "Paper withdrawn",
    FlagKind.DISMISSED: "Paper dismissed",
    FlagKind.CONTRADICTED: "Claim contradicted",
    FlagKind.RETRACTED: "Claim retracted",
    FlagKind.LIKE_PILOT: "Like a pilot",
}


@dataclass(frozen=True, slots=True)
class Flag:
    kind: FlagKind
    text: str

    @property
    def label(self) -> str:
        return _LABELS[self.kind]


@dataclass(frozen=True, slots=True)
class HypothesisDetails:
    hypothesis: Hypothesis
    topic: Topic
    sources: list[Paper]
    claims: tuple[Claim, ...]
    references: dict[int, str]  # by the claim's number
    flags: list[Flag]
    revisions: list[int]  # the ids of the hypotheses that revise this one
    compute: str
    prior_art: list[MatchedPaper]  # the closest earlier papers that a search has stored
    verdict: IdeaVerdict | None  # a judge's, from when the user added the card

    @property
    def concerns(self) -> list[str]:
        """What speaks against the card, beyond what it says itself."""
        found = [flag.label for flag in self.flags]
        is_done = self.verdict and self.verdict.finding is Finding.DONE
        if is_done or any(item.match.outcome is MatchOutcome.HIT for item in self.prior_art):
            found.append("Already published")
        elif any(item.match.waiting for item in self.prior_art):
            found.append("Close prior work with no verdict")
        return found

    def quotations(self, paper: Paper) -> list[str]:
        """The paper's sentences that the card's claims rest on."""
        evidence = (item for claim in self.claims for item in claim.evidence)
        return list(dict.fromkeys(item.quote for item in evidence if item.paper_id == paper.id))


def hypothesis_details(workspace: Workspace, hypothesis_id: int) -> HypothesisDetails:
    notebook = workspace.notebook
    hypothesis = notebook.hypotheses.get(hypothesis_id)
    claims = notebook.knowledge.numbered(hypothesis.topic_id, hypothesis.card.claims)
    earlier = [match for match in notebook.verdicts.matches([hypothesis_id]) if match.earlier]
    verdict = notebook.verdicts.idea_verdict(hypothesis_id)
    if verdict and any(m.paper_id == verdict.paper_id and m.confirmed is False for m in earlier):
        verdict = None  # the user has read the paper, and overrules the judge
    named = verdict and verdict.paper_id
    earlier.sort(key=lambda match: (match.outcome is not MatchOutcome.HIT, match.paper_id != named))
    return HypothesisDetails(
        hypothesis,
        topic=notebook.topics.get(hypothesis.topic_id),
        sources=notebook.papers.many(hypothesis.card.sources),
        claims=claims,
        references={claim.number: claim_reference(notebook, claim) for claim in claims},
        flags=flags(workspace, [hypothesis])[hypothesis.id],
        revisions=notebook.hypotheses.revisions(hypothesis),
        compute=workspace.settings.compute,
        prior_art=with_papers(workspace, earlier[:PRIOR_ART]),
        verdict=verdict,
    )


def flags(workspace: Workspace, hypotheses: Iterable[Hypothesis]) -> dict[int, list[Flag]]:
    """Each hypothesis's flags, by its id."""
    by_topic = defaultdict(list)
    for hypothesis in hypotheses:
        by_topic[hypothesis.topic_id].append(hypothesis)
    pilots, alerts = concluded(workspace), open_alerts(workspace)
    found = {}
    for topic_id, cards in by_topic.items():
        evidence = _Evidence(workspace.notebook, topic_id, cards)
        for hypothesis in cards:
            found[hypothesis.id] = [
                *(_scoop(alert) for alert in alerts if alert.hypothesis.id == hypothesis.id),
                *evidence.withdrawals(hypothesis),
                *evidence.reversals(hypothesis),
            ]
        if pilots:
            peers = workspace.notebook.hypotheses.of_topic(topic_id)
            for hypothesis_id, pilot in similar_pilots(cards, pilots, peers).items():
                found[hypothesis_id].append(_like(pilot))
    return found


def claim_reference(notebook: Notebook, claim: Claim) -> str:
    """The first paper behind a claim, such as "Lanham 2023"."""
    return reference(notebook.papers.get(claim.paper_ids[0]))


def similar_pilots(
    cards: Sequence[Hypothesis], pilots: Sequence[Hypothesis], peers: Sequence[Hypothesis]
) -> dict[int, Hypothesis]:
    """For each card that is like one of the pilots, the most similar, by the card's id.

    Words that are common among the peers, the other cards of the topic, count for little.
    """
    vocabulary = {item.id: set(terms(item.card.text)) for item in (*peers, *cards, *pilots)}
    frequency = Counter(term for used in vocabulary.values() for term in used)
    weight = {term: (1 + math.log(len(vocabulary) / n)) ** 2 for term, n in frequency.items()}
    size = {key: sum(map(weight.__getitem__, used)) for key, used in vocabulary.items()}

    def cosine(one: int, other: int) -> float:
        shared = sum(map(weight.__getitem__, vocabulary[one] & vocabulary[other]))
        return shared and shared / math.sqrt(size[one] * size[other])

    found = {}
    for card in cards:
        scored = {pilot.id: cosine(card.id, pilot.id) for pilot in pilots if pilot.id != card.id}
        if alike := [pilot for pilot in pilots if scored.get(pilot.id, 0) >= _ALIKE]:
            found[card.id] = max(alike, key=lambda pilot: scored[pilot.id])
    return found


def _scoop(alert: Alert) -> Flag:
    paper, match = alert.paper, alert.match
    text = f"{reference(paper)} (“{paper.title}”) may have done this: “{match.quote}”"
    return Flag(FlagKind.SCOOP, f"{text} {match.verdict}.")


def _like(pilot: Hypothesis) -> Flag:
    statement = shorten(pilot.card.statement, _QUOTED)
    text = f"It resembles {pilot.label} (“{statement}”), whose pilot ended {stage_of(pilot)}."
    return Flag(FlagKind.LIKE_PILOT, text)


class _Evidence:
    """The claims and papers under some cards of one topic, as they stand now."""

    def __init__(self, notebook: Notebook, topic_id: int, cards: list[Hypothesis]) -> None:
        self._notebook = notebook
        numbers = {number for hypothesis in cards for number in hypothesis.card.claims}
        self._claims = {c.number: c for c in notebook.knowledge.numbered(topic_id, numbers)}
        self._windows = {window.number: window for window in notebook.windows.done(topic_id)}
        self._rivals = notebook.knowledge.numbered(
            topic_id, notebook.hypotheses.contradicting_claims(topic_id, numbers)
        )
        papers = {paper_id for hypothesis in cards for paper_id in hypothesis.card.sources}
        papers |= {paper_id for claim in self._claims.values() for paper_id in claim.paper_ids}
        self._withdrawn = notebook.hypotheses.withdrawn_titles(papers)
        self._dismissed = notebook.hypotheses.dismissed_titles(topic_id, papers)

    def withdrawals(self, hypothesis: Hypothesis) -> Iterator[Flag]:
        for title in self._resting_on(hypothesis, self._withdrawn):
            yield Flag(FlagKind.WITHDRAWN, f"It rests on “{title}”, which was withdrawn.")
        for title in self._resting_on(hypothesis, self._dismissed):
            yield Flag(FlagKind.DISMISSED, f"It rests on “{title}”, which you dismissed.")

    def reversals(self, hypothesis: Hypothesis) -> Iterator[Flag]:
        for claim in self._under(hypothesis):
            if claim.retracted:
                text = f"It rests on {self._quoted(claim)}, now retracted."
                yield Flag(FlagKind.RETRACTED, text)
                continue
            for rival in self._rivals:
                if rival.contradicts == claim.number and self._is_news(rival, hypothesis):
                    earlier = claim_reference(self._notebook, claim)
                    text = f"It rests on {earlier}, since contradicted by {self._quoted(rival)}."
                    yield Flag(FlagKind.CONTRADICTED, text)

    def _resting_on(self, hypothesis: Hypothesis, titles: dict[str, str]) -> list[str]:
        """Those of these papers that the card cites, or that alone support one of its claims."""
        papers = list(hypothesis.card.sources)
        for claim in self._under(hypothesis):
            if all(paper_id in titles for paper_id in claim.paper_ids):
                papers += claim.paper_ids
        return [titles[paper_id] for paper_id in dict.fromkeys(papers) if paper_id in titles]

    def _quoted(self, claim: Claim) -> str:
        return f"{claim_reference(self._notebook, claim)} (“{shorten(claim.text, _QUOTED)}”)"

    def _under(self, hypothesis: Hypothesis) -> list[Claim]:
        return [self._claims[number] for number in hypothesis.card.claims if number in self._claims]

    def _is_news(self, rival: Claim, hypothesis: Hypothesis) -> bool:
        """Whether the card was written without knowing of this contradiction."""
        if rival.number in hypothesis.card.claims:
            return False
        if hypothesis.window is not None:
            return rival.window > hypothesis.window
        window = self._windows.get(rival.window)
        return window is None or window.span.end > hypothesis.generated
