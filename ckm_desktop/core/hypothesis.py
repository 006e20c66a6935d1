"""A hypothesis: its frozen card, and what the user has made of it."""

import re
from dataclasses import dataclass, field, fields
from datetime import date
from enum import StrEnum

from ckm_desktop.core.latex import readable
from ckm_desktop.core.strings import one_line, shorten

BUILT_IN_AUTHOR = "built-in"
USER_AUTHOR = "user"
ASSISTANT_AUTHOR = "assistant"  # through `ckm mcp`
LONGEST_TITLE = 90

_CLAIM = {"group": "claim"}
_SCORE = {"group": "score"}
_CLAUSE_END = re.compile(r"[,;:.]\s| \(| [–—] | (?:will|would|should|because|so that|while) ")
_FEWEST_TITLE_WORDS = 5
# Format 0.1.0 stored a 3 for each missing score, and said so in the card's `score_reason`.
_UNSCORED = re.compile(r"An insight is not scored|Not scored, and so counted as 3: (.*)")


class Trigger(StrEnum):
    CONVERGENCE = "Convergence"
    TREND_CONFIRMED = "Trend_Confirmed"
    BRIDGE = "Bridge"
    NON_OBVIOUS_BRIDGE = "Non_Obvious_Bridge"
    GAP = "Gap"
    GAP_EXPLOITATION = "Gap_Exploitation"
    CONTRADICTION = "Contradiction"
    CROSS_PAPER = "Cross_Paper"
    INCREMENTAL = "Incremental"

    @property
    def label(self) -> str:
        return self.replace("Non_", "Non-").replace("_", " ").capitalize()


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """What was predicted. An empty field is open: its author had no evidence for it.

    Forms, exports, search and JSON follow this class. A field that a language model should fill
    also goes into `hypotheses/drafts.py` and `prompts/write_card.md`.
    """

    title: str = ""  # as its author gave it; show `heading`
    statement: str
    rationale: str = ""  # why it should work
    problem: str = field(default="", metadata=_CLAIM)
    method_delta: str = field(default="", metadata=_CLAIM)
    target_setting: str = field(default="", metadata=_CLAIM)
    baseline: str = field(default="", metadata=_CLAIM)
    expected_observable: str = field(default="", metadata=_CLAIM)
    evaluation_plan: str = field(default="", metadata=_CLAIM)
    failure_mode: str = field(default="", metadata=_CLAIM)
    sources: tuple[str, ...] = ()  # paper ids
    claims: tuple[int, ...] = ()  # numbers of the claims it rests on
    trigger: Trigger = Trigger.INCREMENTAL
    trigger_reason: str = ""
    novelty: int | None = field(default=None, metadata=_SCORE)  # each of the three from 1 to 5
    feasibility: int | None = field(default=None, metadata=_SCORE)
    impact: int | None = field(default=None, metadata=_SCORE)
    score_reason: str = ""
    resources: str = ""  # the models or materials, data, sample size and hours that a pilot needs
    pilot_steps: tuple[str, ...] = ()
    stop_criteria: str = ""

    @property
    def heading(self) -> str:
        """The title, or else the statement, cut at the end of a clause if it is long."""
        if self.title:
            return self.title
        text = one_line(readable(self.statement))
        if len(text) <= LONGEST_TITLE:
            return text.removesuffix(".")
        clauses = (text[: end.start()] for end in _CLAUSE_END.finditer(text, 0, LONGEST_TITLE))
        whole = (clause for clause in clauses if len(clause.split()) >= _FEWEST_TITLE_WORDS)
        return max(whole, key=len, default=shorten(text, LONGEST_TITLE))

    @property
    def subheading(self) -> str:
        """The statement, unless the heading already says all of it."""
        said = one_line(readable(self.statement)).removesuffix(".")
        return "" if said == self.heading else self.statement

    @property
    def text(self) -> str:
        """The idea itself, for comparing with other cards."""
        return f"{self.statement} {self.method_delta}"


# The research claim's fields, with their headings.
CARD_FIELDS = {
    each.name: each.name.replace("_", " ").capitalize()
    for each in fields(Card)
    if each.metadata == _CLAIM
}
TEXT_FIELDS = tuple(each.name for each in fields(Card) if each.type is str)
SCORES = tuple(each.name for each in fields(Card) if each.metadata == _SCORE)


class Status(StrEnum):
    NEW = "new"
    PROMOTED = "promoted"
    DISCARDED = "discarded"
    SUPERSEDED = "superseded"  # untouched when its topic was read again


class PilotStage(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUPPORTED = "supported"
    REFUTED = "refuted"
    INCONCLUSIVE = "inconclusive"
    ABANDONED = "abandoned"


@dataclass(frozen=True, slots=True)
class Triage:
    """The user's progress through the five steps, and their words."""

    step: int = 1
    checked_sources: tuple[str, ...] = ()
    pilot_edits: dict[str, str] = field(default_factory=dict)  # by the card's field name
    fits_one_day: bool | None = None
    notes: str = ""
    discard_reason: str = ""
    pilot_stage: PilotStage | None = None  # set once promoted
    pilot_result: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Hypothesis:
    id: int = 0  # assigned by the notebook
    topic_id: int
    card: Card
    generated: date
    arrived: date | None = None  # when it reached the user, if later than `generated`
    author: str  # BUILT_IN_AUTHOR, USER_AUTHOR, ASSISTANT_AUTHOR or a model's name
    window: int | None = None  # None unless a cycle proposed it
    retrospective: bool = False
    revises: int | None = None
    status: Status = Status.NEW
    triage: Triage = field(default_factory=Triage)

    @property
    def label(self) -> str:
        return f"H{self.id}"

    @property
    def scores(self) -> dict[str, int]:
        """Those that a person or a language model gave. Show and sort by no others."""
        unscored = _UNSCORED.search(self.card.score_reason)
        if self.author == BUILT_IN_AUTHOR or (unscored and not unscored[1]):
            return {}
        left_out = unscored[1] if unscored else ""
        given = {name: getattr(self.card, name) for name in SCORES if name not in left_out}
        return {name: score for name, score in given.items() if score}

    @property
    def score_line(self) -> str:
        """Such as "Novelty 4, feasibility 3"; empty if nobody scored the card."""
        return ", ".join(f"{name} {score}" for name, score in self.scores.items()).capitalize()

    @property
    def is_draft(self) -> bool:
        return self.author == BUILT_IN_AUTHOR
