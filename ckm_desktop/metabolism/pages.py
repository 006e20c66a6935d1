"""The knowledge as Markdown: one page for each sub-theme, and one for each window's changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ckm_desktop.domain.knowledge import Change, ChangeKind, Claim, ClaimKind, Knowledge, Window
from ckm_desktop.domain.markdown import cited
from ckm_desktop.domain.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.domain.text import counted, escape_markdown
from ckm_desktop.metabolism.upkeep import stale_claims
from ckm_desktop.notebook import Notebook

_SECTIONS = {
    ClaimKind.FINDING: "Findings",
    ClaimKind.GAP: "Open questions",
    ClaimKind.METHOD: "Methods",
}
_CHANGE_HEADINGS = {
    ChangeKind.CONTRADICTED: "Contradicted",
    ChangeKind.ANSWERED: "Open questions addressed",
    ChangeKind.CONFIRMED: "Confirmed",
    ChangeKind.NEW: "New",
}


@dataclass(frozen=True)
class Edition:
    """A topic's knowledge after some window, with all that its pages show."""

    knowledge: Knowledge
    windows: Sequence[Window]  # up to that one
    papers: Mapping[str, Paper]

    @classmethod
    def load(cls, notebook: Notebook, topic_id: int, window: int | None = None) -> "Edition":
        done = [w for w in notebook.windows.done(topic_id) if window is None or w.number <= window]
        knowledge = notebook.knowledge.state(topic_id, done[-1].number if done else -1)
        papers = notebook.papers.many({p for claim in knowledge.claims for p in claim.paper_ids})
        return cls(knowledge, done, {paper.id: paper for paper in papers})

    @cached_property
    def _conflicts(self) -> list[tuple[Claim, Claim]]:
        return self.knowledge.conflicts()

    def themes(self) -> list[str]:
        """Largest first; then those with only retracted claims."""
        every = (claim.theme for claim in self.knowledge.claims)
        return list(dict.fromkeys([*self.knowledge.themes(), *every]))

    def marks(self, claim: Claim) -> list[str]:
        """What a reader should know about a claim besides its text."""
        against = [new.label for old, new in self._conflicts if old.number == claim.number]
        withdrawn = any(self.papers[paper].withdrawn for paper in claim.paper_ids)
        marks = {
            "pinned": claim.pinned,
            "edited": claim.rewording is not None,
            counted(len(claim.paper_ids), "paper"): len(claim.paper_ids) > 1,
            f"contradicts C{claim.contradicts}": claim.contradicts is not None,
            f"contradicted by {', '.join(against)}": bool(against),
            f"addresses C{claim.answers}": claim.answers is not None,
            "cites a withdrawn paper": withdrawn,
        }
        return [mark for mark, applies in marks.items() if applies]

    def sections(self, theme: str) -> dict[str, list[Claim]]:
        """A sub-theme's claims under their headings, the best supported and newest first."""
        stale = stale_claims(self.knowledge, self.windows)
        disputed = {claim.number for pair in self._conflicts for claim in pair}
        headings = ("Pinned", "In dispute", *_SECTIONS.values(), "Not seen for a year", "Retracted")
        grouped: dict[str, list[Claim]] = {heading: [] for heading in headings}
        claims = [claim for claim in self.knowledge.claims if claim.theme == theme]
        for claim in sorted(claims, key=lambda c: (-len(c.paper_ids), -c.last_window, c.number)):
            places = (
                ("Retracted", claim.retracted),
                ("Pinned", claim.pinned),
                ("In dispute", claim.number in disputed),
                ("Not seen for a year", claim.number in stale),
                (_SECTIONS[claim.kind], True),
            )
            grouped[next(heading for heading, applies in places if applies)].append(claim)
        return {heading: claims for heading, claims in grouped.items() if claims}


ClaimWriter = Callable[[Edition, Claim], str]


def theme_page(edition: Edition, theme: str, write: ClaimWriter, most: int | None = None) -> str:
    blocks = [f"# {escape_markdown(theme)}"]
    for heading, claims in edition.sections(theme).items():
        blocks += _section(heading, [write(edition, claim) for claim in claims], most)
    if len(blocks) == 1:
        blocks.append("Its claims have moved to other sub-themes.")
    return "\n\n".join(blocks)


def changes_page(edition: Edition, write: ClaimWriter, most: int | None = None) -> str:
    """What the edition's last window changed."""
    window = edition.windows[-1]
    facts = f"Read {window.papers} of {counted(window.candidates, 'paper')} · {window.engine}"
    if window.dropped:
        facts += f" · {window.dropped} failed the evidence checks"
    blocks = [
        f"# {window.title}",
        f"###### {escape_markdown(facts)}",
        escape_markdown(window.summary),
    ]

    def entry(change: Change) -> str:
        earlier = f"\n  - Earlier: {write(edition, change.earlier)}" if change.earlier else ""
        return write(edition, change.claim) + earlier

    changes = edition.knowledge.changes(window.number)
    for kind, heading in _CHANGE_HEADINGS.items():
        blocks += _section(heading, [entry(c) for c in changes if c.kind is kind], most)
    return "\n\n".join(blocks)


def _section(heading: str, entries: Sequence[str], most: int | None) -> list[str]:
    shown = entries[:most]
    share = f" ({len(shown)} of {len(entries)})" if shown != entries else ""
    return [f"## {heading}{share}", "\n".join(f"- {entry}" for entry in shown)] if shown else []


def claim_with_evidence(edition: Edition, claim: Claim) -> str:
    """As a file shows it: the claim, then each quotation with a link to its paper."""
    lines = [f"{escape_markdown(claim.text)} *({'; '.join([claim.label, *edition.marks(claim)])})*"]
    for item in claim.evidence:
        paper = edition.papers[item.paper_id]
        notice = f" {SAMPLE_NOTICE}" if paper.sample else ""
        lines.append(f"  - “{escape_markdown(item.quote)}” {cited(paper)}.{notice}")
    return "\n".join(lines)
