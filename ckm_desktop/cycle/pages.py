"""The knowledge as Markdown: one page for each sub-theme, and one for each window's changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from ckm_desktop.core.knowledge import (
    GENERAL_THEME,
    Change,
    ChangeKind,
    Claim,
    ClaimKind,
    Knowledge,
    Window,
)
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.strings import counted
from ckm_desktop.cycle.windows import stale_claims
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import cited, escape_markdown, reference

_SECTIONS = {
    ClaimKind.FINDING: "Findings",
    ClaimKind.GAP: "Open questions",
    ClaimKind.METHOD: "Methods",
}
_PAPERS = "Papers"  # where the authors' own sentences on method and results stay together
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

    @cached_property
    def _claims(self) -> dict[int | None, Claim]:
        return {claim.number: claim for claim in self.knowledge.claims}

    def _reference_of(self, number: int | None) -> str:
        """A rereading may have superseded the claim with that number."""
        claim = self._claims.get(number)
        return self.reference(claim) if claim else "an earlier claim"

    def themes(self) -> list[str]:
        """Largest first, the general one last; then those with only retracted claims."""
        standing = sorted(self.knowledge.themes(), key=lambda theme: theme == GENERAL_THEME)
        every = (claim.theme for claim in self.knowledge.claims)
        return list(dict.fromkeys([*standing, *every]))

    def reference(self, claim: Claim) -> str:
        """The first paper behind it, such as "Lanham 2023"."""
        return reference(self.papers[claim.paper_ids[0]])

    def quoted_paper(self, claim: Claim) -> Paper | None:
        """The one paper whose own sentence or title the claim is."""
        paper = self.papers[claim.paper_ids[0]]
        return paper if claim.is_quotation or claim.original == readable(paper.title) else None

    def attributed(self, claim: Claim) -> str:
        """Its text with its reference, unless a page shows it under its paper anyway."""
        return claim.text if self.quoted_paper(claim) else f"{claim.text} ({self.reference(claim)})"

    def marks(self, claim: Claim) -> list[str]:
        """What a reader should know about a claim besides its text."""
        against = [
            self.reference(new) for old, new in self._conflicts if old.number == claim.number
        ]
        withdrawn = any(self.papers[paper].withdrawn for paper in claim.paper_ids)
        marks = {
            "pinned": claim.pinned,
            "edited": claim.rewording is not None,
            counted(len(claim.paper_ids), "paper"): len(claim.paper_ids) > 1,
            f"contradicts {self._reference_of(claim.contradicts)}": claim.contradicts is not None,
            f"contradicted by {', '.join(dict.fromkeys(against))}": bool(against),
            f"addresses {self._reference_of(claim.answers)}": claim.answers is not None,
            "cites a withdrawn paper": withdrawn,
        }
        return [mark for mark, applies in marks.items() if applies]

    def sections(self, theme: str) -> dict[str, list[Claim]]:
        """A sub-theme's claims under their headings, the best supported and newest first."""
        stale = stale_claims(self.knowledge, self.windows)
        disputed = {claim.number for pair in self._conflicts for claim in pair}
        headings = (
            "Pinned",
            "In dispute",
            *_SECTIONS.values(),
            _PAPERS,
            "Not seen for a year",
            "Retracted",
        )
        grouped: dict[str, list[Claim]] = {heading: [] for heading in headings}
        claims = [claim for claim in self.knowledge.claims if claim.theme == theme]
        for claim in sorted(claims, key=lambda c: (-len(c.paper_ids), -c.last_window, c.number)):
            places = (
                ("Retracted", claim.retracted),
                ("Pinned", claim.pinned),
                ("In dispute", claim.number in disputed),
                ("Not seen for a year", claim.number in stale),
                (_PAPERS, claim.kind is not ClaimKind.GAP and bool(self.quoted_paper(claim))),
                (_SECTIONS[claim.kind], True),
            )
            grouped[next(heading for heading, applies in places if applies)].append(claim)
        return {heading: claims for heading, claims in grouped.items() if claims}


def cited_with_notice(paper: Paper) -> str:
    return f"{cited(paper)}.{f' {SAMPLE_NOTICE}' if paper.sample else ''}"


ClaimWriter = Callable[[Edition, Claim], str]
PaperWriter = Callable[[Paper], str]


def theme_page(
    edition: Edition,
    theme: str,
    write: ClaimWriter,
    most: int | None = None,
    link: PaperWriter = cited_with_notice,
) -> str:
    blocks = [f"# {escape_markdown(theme)}"]
    for heading, claims in edition.sections(theme).items():
        written = [(claim, write(edition, claim)) for claim in claims]
        blocks += _section(heading, _under_papers(edition, written, link), most)
    if len(blocks) == 1:
        blocks.append("Its claims have moved to other sub-themes.")
    return "\n\n".join(blocks)


def changes_page(
    edition: Edition,
    write: ClaimWriter,
    most: int | None = None,
    link: PaperWriter = cited_with_notice,
) -> str:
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
        text = write(edition, change.claim)
        if earlier := change.earlier:
            source = escape_markdown(edition.reference(earlier))
            text += f"\n  - Earlier, {source}: {write(edition, earlier)}"
        return text

    changes = edition.knowledge.changes(window.number)
    for kind, heading in _CHANGE_HEADINGS.items():
        written = [(change.claim, entry(change)) for change in changes if change.kind is kind]
        blocks += _section(heading, _under_papers(edition, written, link), most)
    return "\n\n".join(blocks)


def _under_papers(
    edition: Edition, written: Sequence[tuple[Claim, str]], link: PaperWriter
) -> list[str]:
    """An entry for each claim, but one for all the sentences that are quoted from one paper."""
    entries = []
    for paper, run in groupby(written, lambda pair: edition.quoted_paper(pair[0])):
        texts = [text for _, text in run]
        if paper:
            nested = "".join("\n  - " + text.replace("\n", "\n  ") for text in texts)
            # Without authors, a reference would only repeat the title.
            name = reference(paper) if paper.authors else known_date(paper)[:4] or "Undated"
            entries.append(f"**{escape_markdown(name)}** · {link(paper)}{nested}")
        else:
            entries += texts
    return entries


def _section(heading: str, entries: Sequence[str], most: int | None) -> list[str]:
    shown = entries[:most]
    share = f" ({len(shown)} of {len(entries)})" if shown != entries else ""
    return [f"## {heading}{share}", "\n".join(f"- {entry}" for entry in shown)] if shown else []


def claim_with_evidence(edition: Edition, claim: Claim) -> str:
    """As a file shows it: the claim, then each quotation with a link to its paper."""
    marks = escape_markdown("; ".join([claim.label, *edition.marks(claim)]))
    lines = [f"{escape_markdown(claim.text)} *({marks})*"]
    if claim.rewording or not edition.quoted_paper(claim):
        for item in claim.evidence:
            source = cited_with_notice(edition.papers[item.paper_id])
            lines.append(f"  - “{escape_markdown(item.quote)}” {source}")
    return "\n".join(lines)
