"""The bounded part of the notebook that a generating model is shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from ckm_desktop.domain.hypothesis import USER_AUTHOR, Hypothesis, Status
from ckm_desktop.domain.knowledge import ChangeKind, Claim, ClaimKind
from ckm_desktop.domain.paper import Paper
from ckm_desktop.domain.text import shorten
from ckm_desktop.metabolism.engine import Brief, Excerpt
from ckm_desktop.metabolism.prompted.numbering import telling_sentences
from ckm_desktop.models.language_model import estimate_tokens
from ckm_desktop.retrieval.words import word_similarity

PAPERS_PER_CLAIM = 3
EARLIER_HYPOTHESES = 12
VERDICTS = 6


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    papers: tuple[Paper, ...] = ()  # those whose ids it shows


class NotebookView:
    """Sections take turns for the room, so a small context still sees some of each."""

    def __init__(self, brief: Brief, tokens: int, *, own_words: bool) -> None:
        self._brief = brief
        self._own_words = own_words
        self._heading = (
            f"Topic: {brief.topic.name}\nDate: {brief.window.span.end}\n"
            f"Compute: {shorten(brief.compute, 400) or 'one GPU, or a modest API budget'}"
        )
        sections = self._sections()
        self._kept: dict[str, list[Line]] = {title: [] for title in sections}
        tokens -= estimate_tokens(f"{self._heading} {' '.join(sections)}")
        turns = zip_longest(*([(t, line) for line in lines] for t, lines in sections.items()))
        shown = set()
        for title, line in filter(None, chain.from_iterable(turns)):
            if line.text not in shown and (size := estimate_tokens(line.text) + 1) <= tokens:
                tokens -= size
                shown.add(line.text)
                self._kept[title].append(line)
        self.papers = {
            paper.public_id: paper
            for line in chain.from_iterable(self._kept.values())
            for paper in line.papers
        }

    def __str__(self) -> str:
        sections = (
            "\n".join([f"# {title}", *(line.text for line in lines)])
            for title, lines in self._kept.items()
            if lines
        )
        return "\n\n".join([self._heading, *sections])

    def _sections(self) -> dict[str, list[Line]]:
        brief = self._brief
        claims = brief.knowledge.standing
        if not claims:
            return {"Papers": list(map(_abstract, brief.recent)), **self._hypotheses()}
        rank = {paper.id: position for position, paper in enumerate(brief.recent)}

        def best_paper(claim: Claim) -> int:
            return min(rank.get(paper, len(rank)) for paper in claim.paper_ids)

        def weight(claim: Claim) -> tuple[int, int, int]:
            return -claim.last_window, -len(claim.paper_ids), best_paper(claim)

        def changed(*kinds: ChangeKind) -> list[Claim]:
            found = (change.claim for change in brief.changes if change.kind in kinds)
            return sorted((claim for claim in found if claim.kind is not ClaimKind.GAP), key=weight)

        conflicts = sorted(brief.knowledge.conflicts(), key=lambda pair: -pair[1].window)
        gaps = sorted((claim for claim in claims if claim.kind is ClaimKind.GAP), key=weight)
        settled = sorted(claims, key=lambda claim: (not claim.pinned, -len(claim.paper_ids)))
        return {
            "Earlier periods": [Line(t) for t in reversed(brief.running_summary.splitlines())],
            "Detected changes": [
                Line(f"{s.trigger}, claims {list(s.claims)}: {s.description}")
                for s in brief.signals
            ],
            "New claims": self._claims(changed(ChangeKind.NEW, ChangeKind.ANSWERED)),
            "Claims that gained evidence": self._claims(changed(ChangeKind.CONFIRMED)[:10]),
            "Best supported or pinned claims": self._claims(settled[:6]),
            "Gaps": self._claims(gaps[:10]),
            "Conflicts": [
                _joined(self._claims(pair), " CONTRADICTED BY ") for pair in conflicts[:3]
            ],
            "Leads from a statistical forecast": [
                _joined([Line(lead.reason), *map(_title, lead.papers)], " ") for lead in brief.leads
            ],
            **self._hypotheses(),
        }

    def _claims(self, claims: Iterable[Claim]) -> list[Line]:
        lines = []
        for claim in claims:
            papers = tuple(self._brief.papers[p] for p in claim.paper_ids[-PAPERS_PER_CLAIM:])
            more = len(claim.paper_ids) - len(papers)
            ids = ", ".join([p.public_id for p in papers] + [f"{more} more"] * bool(more))
            text = claim.text if self._own_words else claim.original
            answers = f" Addresses gap {claim.answers}." if claim.answers else ""
            lines.append(Line(f"{claim.number} [{claim.theme}] {text}{answers} ({ids})", papers))
        return lines

    def _hypotheses(self) -> dict[str, list[Line]]:
        shareable = [h for h in self._brief.earlier if self._own_words or h.author != USER_AUTHOR]
        judged = [h for h in reversed(shareable) if h.status is not Status.NEW][:VERDICTS]
        others = [h for h in shareable if h not in judged]
        if len(others) > EARLIER_HYPOTHESES:
            period = " ".join(paper.title for paper in self._brief.recent)
            closeness = word_similarity([period], [h.card.text for h in others])[0]
            others = [others[n] for n in (-closeness).argsort(kind="stable")[:EARLIER_HYPOTHESES]]
        return {
            "Earlier hypotheses, not to repeat": [
                Line(shorten(h.card.statement, 200)) for h in others
            ],
            "Earlier hypotheses that the researcher has judged": [
                Line(f"{shorten(h.card.statement, 200)} -> {self._verdict(h)}") for h in judged
            ],
        }

    def _verdict(self, hypothesis: Hypothesis) -> str:
        triage = hypothesis.triage
        if not self._own_words:
            return hypothesis.status
        if hypothesis.status is Status.PROMOTED and triage.pilot_stage:
            return shorten(f"pilot {triage.pilot_stage}. {triage.pilot_result}", 300)
        return shorten(f"{hypothesis.status}. {triage.discard_reason}", 300)


def _title(paper: Paper) -> Line:
    return Line(f"{paper.public_id}: {paper.title}.", (paper,))


def _abstract(paper: Paper) -> Line:
    return _joined([_title(paper), *map(Line, telling_sentences(Excerpt(paper)))], " ")


def _joined(lines: Sequence[Line], separator: str) -> Line:
    papers = tuple(paper for line in lines for paper in line.papers)
    return Line(separator.join(line.text for line in lines), papers)
