"""Claims and their evidence, tensions between papers, and the windows that change them."""

from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.core.dates import Span
from ckm_desktop.core.latex import readable
from ckm_desktop.core.paper import Paper

GENERAL_THEME = "General approaches"  # for papers that fit no other sub-theme yet
ASIDE_THEME = "At the edge of the topic"  # for papers that only mention it


class ClaimKind(StrEnum):
    METHOD = "method"
    FINDING = "finding"
    GAP = "gap"  # an open question or a stated limitation


@dataclass(frozen=True, slots=True)
class Evidence:
    paper_id: str
    quote: str  # copied from the paper by code, never written by a model
    window: int


@dataclass(frozen=True, slots=True)
class Claim:
    number: int  # within its topic
    theme: str
    kind: ClaimKind
    original: str  # the engine's wording
    window: int
    evidence: tuple[Evidence, ...]
    contradicts: int | None = None
    answers: int | None = None  # the open question that this claim addresses
    rewording: str | None = None  # the user's
    pinned: bool = False
    retracted: bool = False
    first_wording: str | None = None  # if the engine has reworded it to fit later papers

    @property
    def label(self) -> str:
        return f"C{self.number}"

    @property
    def text(self) -> str:
        return self.rewording or self.original

    @property
    def paper_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.paper_id for item in self.evidence))

    @property
    def source(self) -> str | None:
        """The paper that it was noted from, unless it rested on several from the start."""
        first = {item.paper_id for item in self.evidence if item.window == self.window}
        return first.pop() if len(first) == 1 else None

    @property
    def is_quotation(self) -> bool:
        """Whether it is one paper's own sentence."""
        return [readable(item.quote) for item in self.evidence] == [self.original]

    @property
    def last_window(self) -> int:
        return max(item.window for item in self.evidence)

    @property
    def touched(self) -> bool:
        return self.pinned or self.retracted or self.rewording is not None


@dataclass(frozen=True, slots=True)
class Statement:
    """A text with the quotations that support it."""

    text: str
    evidence: tuple[Evidence, ...]
    claim: int | None = None  # the claim that it shows, if any

    @property
    def paper_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.paper_id for item in self.evidence))


@dataclass(frozen=True, slots=True)
class Tension:
    """Papers that pull opposite ways, in their findings, assumptions or advice."""

    number: int  # within its topic
    window: int  # that found it, or last revised it
    question: str
    one: Statement
    other: Statement
    reason: str = ""  # a model's guess at why they differ

    @property
    def sides(self) -> tuple[Statement, Statement]:
        return self.one, self.other

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return self.one.evidence + self.other.evidence

    @property
    def paper_ids(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.paper_id for item in self.evidence))


@dataclass(frozen=True, slots=True)
class PaperNotes:
    """What a reader noted of a paper besides its claims."""

    paper_id: str
    name: str = ""  # of its method, benchmark or trial
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    passages: tuple[str, ...] = ()  # the sentences of its full text that were read
    window: int = 0


@dataclass(frozen=True, slots=True)
class Entry:
    """One paper as its claims and notes describe it. What it does not say is empty."""

    paper: Paper
    theme: str
    window: int
    name: str
    approach: Statement | None
    result: Statement | None
    limitation: Statement | None
    datasets: tuple[Statement, ...]
    models: tuple[Statement, ...]
    code: Statement | None  # its text is the link

    @property
    def parts(self) -> dict[str, tuple[Statement, ...]]:
        """Each part under its heading, in the order in which they are shown."""

        def listed(statement: Statement | None) -> tuple[Statement, ...]:
            return (statement,) if statement else ()

        return {
            "Approach": listed(self.approach),
            "Result": listed(self.result),
            "Limitation": listed(self.limitation),
            "Datasets": self.datasets,
            "Models": self.models,
            "Code": listed(self.code),
        }


class ChangeKind(StrEnum):
    CONTRADICTED = "contradicted"
    ANSWERED = "answered"
    CONFIRMED = "confirmed"
    NEW = "new"


@dataclass(frozen=True, slots=True)
class Change:
    kind: ChangeKind
    claim: Claim
    earlier: Claim | None = None  # the claim that it contradicts or answers


@dataclass(frozen=True, slots=True)
class Knowledge:
    """A topic's claims after some window, retracted ones included."""

    claims: tuple[Claim, ...] = ()
    notes: tuple[PaperNotes, ...] = ()
    tensions: tuple[Tension, ...] = ()

    @property
    def standing(self) -> list[Claim]:
        return [claim for claim in self.claims if not claim.retracted]

    @property
    def open_problems(self) -> list[Claim]:
        """The gaps that no claim addresses, the best supported and newest first."""
        answered = {claim.answers for claim in self.standing}
        gaps = (c for c in self.standing if c.kind is ClaimKind.GAP and c.number not in answered)
        return sorted(gaps, key=lambda claim: (-len(claim.paper_ids), -claim.last_window))

    @property
    def standing_tensions(self) -> list[Tension]:
        """Newest first. One falls with any of its papers, or a quotation that was retracted."""
        quoted = {(e.paper_id, e.quote) for claim in self.standing for e in claim.evidence}
        papers = {paper_id for paper_id, _ in quoted}
        retracted = {(e.paper_id, e.quote) for c in self.claims for e in c.evidence} - quoted
        standing = (
            tension
            for tension in self.tensions
            if papers.issuperset(tension.paper_ids)
            and retracted.isdisjoint((e.paper_id, e.quote) for e in tension.evidence)
        )
        return sorted(standing, key=lambda tension: -tension.window)

    def by_number(self) -> dict[int, Claim]:
        return {claim.number: claim for claim in self.standing}

    def themes(self) -> dict[str, list[Claim]]:
        """The standing claims of each sub-theme, largest first."""
        grouped: dict[str, list[Claim]] = {}
        for claim in self.standing:
            grouped.setdefault(claim.theme, []).append(claim)
        return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))

    def conflicts(self) -> list[tuple[Claim, Claim]]:
        """Each contradicted claim with the claim that contradicts it."""
        known = self.by_number()
        return [(known[c.contradicts], c) for c in known.values() if c.contradicts in known]

    def changes(self, first_window: int, last_window: int | None = None) -> list[Change]:
        """What a window, or a run of windows, changed; the most notable first."""
        windows = range(first_window, (first_window if last_window is None else last_window) + 1)
        known = self.by_number()
        found = []
        for claim in known.values():
            if claim.window not in windows:
                if any(item.window in windows for item in claim.evidence):
                    found.append(Change(ChangeKind.CONFIRMED, claim))
            elif claim.contradicts in known:
                found.append(Change(ChangeKind.CONTRADICTED, claim, known[claim.contradicts]))
            elif claim.answers in known:
                found.append(Change(ChangeKind.ANSWERED, claim, known[claim.answers]))
            else:
                found.append(Change(ChangeKind.NEW, claim))
        order = list(ChangeKind)
        return sorted(found, key=lambda c: (order.index(c.kind), -len(c.claim.paper_ids)))


@dataclass(frozen=True, slots=True)
class Window:
    """One revision of a topic's knowledge. Number 0 is the initialisation."""

    number: int
    span: Span
    candidates: int = 0  # papers considered
    papers: int = 0  # papers read
    summary: str = ""  # of this window's changes
    engine: str = ""
    dropped: int = 0  # edits and hypotheses that failed their checks
    proposed: bool = False  # whether this window was asked for hypotheses

    @property
    def title(self) -> str:
        return f"Window {self.number} ({self.span})" if self.number else "Initial reading"
