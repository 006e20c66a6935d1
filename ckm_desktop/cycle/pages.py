"""The knowledge as Markdown: one page for each sub-theme, and one for each window's changes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ckm_desktop.core.knowledge import (
    ASIDE_THEME,
    GENERAL_THEME,
    Change,
    ChangeKind,
    Claim,
    ClaimKind,
    Entry,
    Knowledge,
    Statement,
    Tension,
    Window,
)
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import SAMPLE_NOTICE, Paper
from ckm_desktop.core.strings import counted
from ckm_desktop.cycle.engine import backed_by_each
from ckm_desktop.cycle.entries import entries
from ckm_desktop.cycle.windows import stale_claims
from ckm_desktop.notebook import Notebook
from ckm_desktop.text.identity import known_date
from ckm_desktop.text.markdown import as_text, cited, escape_markdown, reference

_PARTS = {ClaimKind.METHOD: "Approach", ClaimKind.FINDING: "Result", ClaimKind.GAP: "Limitation"}
_PAPERS = "Papers"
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
    def entries(self) -> dict[str, Entry]:
        """By paper id."""
        return {entry.paper.id: entry for entry in entries(self.knowledge, self.papers)}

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
        """Largest first, the catch-alls last; then those with only retracted claims."""
        last = {GENERAL_THEME: 1, ASIDE_THEME: 2}
        standing = sorted(self.knowledge.themes(), key=lambda theme: last.get(theme, 0))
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
        """Its text with its references. A page shows a claim of one paper under that paper."""
        names = [reference(self.papers[paper_id]) for paper_id in claim.paper_ids]
        return f"{claim.text} ({'; '.join(names)})" if len(names) > 1 else claim.text

    def marks(self, claim: Claim) -> list[str]:
        """What a reader should know about a claim besides its text."""
        against = [
            self.reference(new) for old, new in self._conflicts if old.number == claim.number
        ]
        withdrawn = any(self.papers[paper].withdrawn for paper in claim.paper_ids)
        # The user's wording, or that of a claim from 0.1.0, may have a figure of only one paper.
        several = len(claim.paper_ids) > 1
        mixed = several and not backed_by_each(claim.text, claim.evidence)
        marks = {
            "pinned": claim.pinned,
            "edited": claim.rewording is not None,
            counted(len(claim.paper_ids), "paper"): several,
            "not all give its figures": mixed,
            f"contradicts {self._reference_of(claim.contradicts)}": claim.contradicts is not None,
            f"contradicted by {', '.join(dict.fromkeys(against))}": bool(against),
            f"addresses {self._reference_of(claim.answers)}": claim.answers is not None,
            "cites a withdrawn paper": withdrawn,
        }
        return [mark for mark, applies in marks.items() if applies]

    def sections(self, theme: str) -> dict[str, list[Claim]]:
        """A sub-theme's claims under their headings, the newest papers first.

        A paper's entry is always whole, so a claim that is singled out above it is there too.
        """
        stale = stale_claims(self.knowledge, self.windows)
        disputed = {claim.number for pair in self._conflicts for claim in pair}
        claims = [claim for claim in self.knowledge.claims if claim.theme == theme]
        claims.sort(key=lambda claim: self.papers[claim.paper_ids[0]].published, reverse=True)
        standing = [claim for claim in claims if not claim.retracted]
        fresh = [claim for claim in standing if claim.number not in stale]
        shared = [claim for claim in fresh if len(claim.paper_ids) > 1]
        grouped = {
            "Pinned": [claim for claim in standing if claim.pinned],
            "In dispute": [claim for claim in standing if claim.number in disputed],
            "Shown by several papers": sorted(shared, key=lambda claim: -len(claim.paper_ids)),
            _PAPERS: [_as_noted(claim) for claim in fresh if claim.source],
            "Not seen for a year": [claim for claim in standing if claim.number in stale],
            "Retracted": [claim for claim in claims if claim.retracted],
        }
        return {heading: claims for heading, claims in grouped.items() if claims}


def _as_noted(claim: Claim) -> Claim:
    """As its own paper has it, without the papers that joined it later."""
    evidence = tuple(item for item in claim.evidence if item.paper_id == claim.source)
    return replace(claim, original=claim.first_wording or claim.original, evidence=evidence)


def cited_with_notice(paper: Paper) -> str:
    return f"{cited(paper)}.{f' {SAMPLE_NOTICE}' if paper.sample else ''}"


ClaimWriter = Callable[[Edition, Claim], str]
PaperWriter = Callable[[Paper], str]
SideWriter = Callable[[Edition, Tension, Statement], str]


def side_with_evidence(edition: Edition, _: Tension, side: Statement) -> str:
    quotes = (
        f"“{as_text(item.quote)}” {cited_with_notice(edition.papers[item.paper_id])}"
        for item in side.evidence
    )
    return as_text(side.text) + _nested(quotes)


def theme_page(
    edition: Edition,
    theme: str,
    write: ClaimWriter,
    most: int | None = None,
    link: PaperWriter = cited_with_notice,
    write_side: SideWriter = side_with_evidence,
) -> str:
    blocks = [f"# {escape_markdown(theme)}"]
    for heading, claims in edition.sections(theme).items():
        written = [(claim, write(edition, claim)) for claim in claims]
        listed = _under_papers(edition, written, link, whole=heading == _PAPERS)
        blocks += _section(heading, listed, most)
    own = {claim.source for claim in edition.knowledge.standing if claim.theme == theme}
    tensions = [t for t in edition.knowledge.standing_tensions if own.intersection(t.paper_ids)]
    blocks += _tensions(edition, tensions, write_side, most)
    if len(blocks) == 1:
        blocks.append("Its claims have moved to other sub-themes.")
    return "\n\n".join(blocks)


def changes_page(
    edition: Edition,
    write: ClaimWriter,
    most: int | None = None,
    link: PaperWriter = cited_with_notice,
    write_side: SideWriter = side_with_evidence,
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
            text += _nested([f"Earlier, {source}: {write(edition, earlier)}"])
        return text

    tensions = [t for t in edition.knowledge.standing_tensions if t.window == window.number]
    blocks += _tensions(edition, tensions, write_side, most)
    changes = edition.knowledge.changes(window.number)
    for kind, heading in _CHANGE_HEADINGS.items():
        written = [(change.claim, entry(change)) for change in changes if change.kind is kind]
        blocks += _section(heading, _under_papers(edition, written, link), most)
    return "\n\n".join(blocks)


def _under_papers(
    edition: Edition,
    written: Sequence[tuple[Claim, str]],
    link: PaperWriter,
    *,
    whole: bool = False,
) -> list[str]:
    """An item for each claim of several papers, and one for all the claims of a single paper."""
    grouped: dict[str | int, list[tuple[Claim, str]]] = {}
    for claim, text in written:
        key = claim.paper_ids[0] if len(claim.paper_ids) == 1 else claim.number
        grouped.setdefault(key, []).append((claim, text))
    items = []
    for key, group in grouped.items():
        if isinstance(key, int):
            items.append(group[0][1])
            continue
        paper = edition.papers[key]
        lines = [
            f"*{label}:* {text}"
            for kind, label in _PARTS.items()
            for claim, text in group
            if claim.kind is kind
        ]
        if whole:
            lines += _resources(edition.entries[key])
        # Without authors, a reference would only repeat the title.
        name = reference(paper) if paper.authors else known_date(paper)[:4] or "Undated"
        items.append(f"**{escape_markdown(name)}** · {link(paper)}{_nested(lines)}")
    return items


def _resources(entry: Entry) -> list[str]:
    """One line for its datasets, models and code, if it has any."""
    said = [
        f"*{heading}:* {', '.join(as_text(each.text) for each in entry.parts[heading])}"
        for heading in ("Datasets", "Models", "Code")
        if entry.parts[heading]
    ]
    return [" · ".join(said)] if said else []


def _tensions(
    edition: Edition, tensions: Sequence[Tension], write: SideWriter, most: int | None
) -> list[str]:
    items = []
    for tension in tensions:
        lines = [write(edition, tension, side) for side in tension.sides]
        lines += [f"*Likely reason:* {as_text(tension.reason)}"] if tension.reason else []
        items.append(f"**{as_text(tension.question)}**{_nested(lines)}")
    return _section("Where papers disagree", items, most)


def _nested(items: Iterable[str]) -> str:
    return "".join("\n  - " + item.replace("\n", "\n  ") for item in items)


def _section(heading: str, entries: Sequence[str], most: int | None) -> list[str]:
    shown = entries[:most]
    share = f" ({len(shown)} of {len(entries)})" if shown != entries else ""
    return [f"## {heading}{share}", "\n".join(f"- {entry}" for entry in shown)] if shown else []


def claim_with_evidence(edition: Edition, claim: Claim) -> str:
    """As a file shows it: the claim, then each quotation."""
    marks = escape_markdown("; ".join([claim.label, *edition.marks(claim)]))
    lines = [f"{escape_markdown(claim.text)} *({marks})*"]
    if claim.rewording or not edition.quoted_paper(claim):
        several = len(claim.paper_ids) > 1  # a lone paper heads its claims
        for item in claim.evidence:
            source = f" {cited_with_notice(edition.papers[item.paper_id])}" if several else ""
            lines.append(f"  - “{escape_markdown(item.quote)}”{source}")
    return "\n".join(lines)
