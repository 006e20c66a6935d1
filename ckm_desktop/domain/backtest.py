"""A backtest: the cycle run on the past, and graded against the papers that followed."""

from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum

from ckm_desktop.domain.errors import CkmError
from ckm_desktop.domain.topic import CyclePlan, Source, Variant

# The evolution period of the paper's benchmark.
PAPER_SINCE = date(2024, 1, 1)
PAPER_UNTIL = date(2024, 12, 31)


class Arm(StrEnum):
    LITE = "lite"
    BATCH = "batch"
    FULL = "full"
    FORECASTS = "forecasts"

    @property
    def label(self) -> str:
        names = {Arm.LITE: "CKM-Lite", Arm.BATCH: "Batch", Arm.FULL: "CKM-Full"}
        return names.get(self, "CKM-Lite with forecasts")

    def applied_to(self, plan: CyclePlan) -> CyclePlan:
        if self is Arm.FORECASTS:
            return replace(plan, variant=Variant.LITE, use_forecasts=True)
        return replace(plan, variant=Variant(self), use_forecasts=False)


DEFAULT_ARMS = (Arm.LITE, Arm.BATCH, Arm.FULL)


@dataclass(frozen=True, slots=True)
class Design:
    """Starting a backtest whose design equals an earlier one's resumes that one."""

    topics: dict[str, str | None]  # each name with its query, or None to build one
    arms: tuple[Arm, ...] = DEFAULT_ARMS  # the others are compared with the first
    since: date = PAPER_SINCE
    until: date = PAPER_UNTIL  # hypotheses are generated to here, and graded against the rest
    source: Source = Source.LIBRARY
    plan: CyclePlan = field(default_factory=CyclePlan)
    engines: dict[str, str] = field(default_factory=dict)  # the roles that a model has

    def __post_init__(self) -> None:
        if not self.topics or not self.arms:
            raise CkmError("A backtest needs a topic and a variant; choose at least one of each.")
        if self.until < self.since:
            raise CkmError(f"The backtest ends on {self.until}, before it starts; swap the dates.")

    @property
    def title(self) -> str:
        return next(iter(self.topics)) if len(self.topics) == 1 else f"{len(self.topics)} topics"


@dataclass(frozen=True, slots=True)
class Backtest:
    id: int
    design: Design
    started: date
    finished: bool = False

    @property
    def status(self) -> str:
        arms = ", ".join(arm.label for arm in self.design.arms)
        return f"{'Finished' if self.finished else 'Unfinished'} · {self.started} · {arms}"
