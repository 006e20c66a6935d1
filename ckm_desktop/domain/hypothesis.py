"""A hypothesis: its frozen card, and what the user has made of it."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum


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


# The research claim's fields, with their headings.
CARD_FIELDS = {
    "problem": "Problem",
    "method_delta": "Method delta",
    "target_setting": "Target setting",
    "baseline": "Baseline",
    "expected_observable": "Expected observable",
    "evaluation_plan": "Evaluation plan",
    "failure_mode": "Failure mode",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """What was predicted. An empty field is open: its author had no evidence for it."""

    statement: str
    problem: str = ""
    method_delta: str = ""
    target_setting: str = ""
    baseline: str = ""
    expected_observable: str = ""
    evaluation_plan: str = ""
    failure_mode: str = ""
    sources: tuple[str, ...] = ()  # paper ids
    claims: tuple[int, ...] = ()  # numbers of the claims it rests on
    trigger: Trigger = Trigger.INCREMENTAL
    trigger_reason: str = ""
    novelty: int = 3  # each of the three from 1 to 5
    feasibility: int = 3
    impact: int = 3
    score_reason: str = ""
    pilot_steps: tuple[str, ...] = ()
    stop_criteria: str = ""

    @property
    def text(self) -> str:
        """The idea itself, for comparing with other cards."""
        return f"{self.statement} {self.method_delta}"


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


BUILT_IN_AUTHOR = "built-in"
USER_AUTHOR = "user"


@dataclass(frozen=True, slots=True, kw_only=True)
class Hypothesis:
    id: int = 0  # assigned by the notebook
    topic_id: int
    card: Card
    generated: date
    arrived: date | None = None  # when it reached the user, if later than `generated`
    author: str  # one of the two above, or a model's name
    window: int | None = None  # None unless a cycle proposed it
    retrospective: bool = False
    revises: int | None = None
    status: Status = Status.NEW
    triage: Triage = field(default_factory=Triage)

    @property
    def label(self) -> str:
        return f"H{self.id}"
