"""Claims, their evidence, and the windows that change them."""

from dataclasses import dataclass
from enum import StrEnum

from ckm_desktop.core.dates import Span
from ckm_desktop.core.latex import readable

GENERAL_THEME = "General approaches"  # for papers that fit no other sub-theme yet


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
    original: str
    window: int
    evidence: tuple[Evidence, ...]
    contradicts: int | None = None
    answers: int | None = None  # the open question that this claim addresses
    rewording: str | None = None  # the user's
    pinned: bool = False
    retracted: bool = False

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
    def is_quotation(self) -> bool:
        """Whether it is one paper's own sentence."""
        return [readable(item.quote) for item in self.evidence] == [self.original]

    @property
    def last_window(self) -> int:
        return max(item.window for item in self.evidence)

    @property
    def touched(self) -> bool:
        return self.pinned or self.retracted or self.rewording is not None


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

    @property
    def standing(self) -> list[Claim]:
        return [claim for claim in self.claims if not claim.retracted]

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
class PaperNotes:
    paper_id: str
    method: str = ""
    findings: tuple[str, ...] = ()
    datasets: tuple[str, ...] = ()
    open_questions: tuple[str, ...] = ()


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
