"""The CKM paper's five-step triage, the advice of each step, and the pilot that it leads to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from ckm_desktop.core.hypothesis import CARD_FIELDS, Card, Hypothesis, PilotStage, Status, Trigger
from ckm_desktop.core.strings import counted
from ckm_desktop.workspace import Workspace

# What the user may reword, with its heading. The three that make a pilot come first.
PILOT_FIELDS = {
    **{name: CARD_FIELDS[name] for name in ("target_setting", "baseline", "expected_observable")},
    **CARD_FIELDS,
    "resources": "What it needs",
    "pilot_steps": "Steps",
    "stop_criteria": "Stop criteria",
}
_OUTCOMES = (PilotStage.SUPPORTED, PilotStage.REFUTED, PilotStage.INCONCLUSIVE)

STEPS = ("Feasibility", "Trigger", "Sources", "Pilot", "Decision")
FEASIBILITY, TRIGGER, SOURCES, PILOT, DECISION = range(1, len(STEPS) + 1)
DISCARD_REASONS = (
    "Not feasible",
    "Too risky",
    "Its sources do not justify it",
    "Already published",
    "Too vague to test",
    "Outside my interests",
)
LEAST_FEASIBILITY = 3
_LOW_SCORE = 2

_BEST_RECORD = "In the CKM paper, a later paper matched 3.8% of such cards, so it puts them first."
_STABLE_TOPICS = "The CKM paper puts this trigger first in topics that drift little."
_HIGH_RISK = "Put it last, unless you are hunting high-risk directions."
_NO_RULE = "The CKM paper gives no rule for this trigger, so let the sources decide."
TRIGGER_MEANINGS = {
    Trigger.CONVERGENCE: "Several papers reached a similar conclusion on their own.",
    Trigger.TREND_CONFIRMED: "New evidence backs a trend that was emerging.",
    Trigger.BRIDGE: "A finding joins two sub-themes that were apart.",
    Trigger.NON_OBVIOUS_BRIDGE: "A finding joins two distant sub-themes.",
    Trigger.GAP: "An open question has new evidence but no answer.",
    Trigger.GAP_EXPLOITATION: "A new paper takes on an open question directly.",
    Trigger.CONTRADICTION: "A new finding conflicts with an earlier claim.",
    Trigger.CROSS_PAPER: "One paper combines earlier sub-themes without a new direction.",
    Trigger.INCREMENTAL: "A routine refinement of earlier work.",
}


class Leaning(Enum):
    GO = auto()
    NEUTRAL = auto()
    CAUTION = auto()


@dataclass(frozen=True, slots=True)
class Advice:
    tone: Leaning
    summary: str  # a few words, beside the step's name
    text: str


_TRIGGER_ADVICE = {
    Trigger.CONVERGENCE: (Leaning.GO, _BEST_RECORD),
    Trigger.TREND_CONFIRMED: (
        Leaning.GO,
        "The CKM paper puts this trigger first, with convergence.",
    ),
    Trigger.BRIDGE: (Leaning.GO, _STABLE_TOPICS),
    Trigger.GAP_EXPLOITATION: (Leaning.GO, _STABLE_TOPICS),
    Trigger.CONTRADICTION: (
        Leaning.CAUTION,
        f"In the CKM paper, a later paper matched only 0.8% of such cards. {_HIGH_RISK}",
    ),
    Trigger.CROSS_PAPER: (
        Leaning.CAUTION,
        f"In the CKM paper, no later paper matched any of 90 such cards. {_HIGH_RISK}",
    ),
}


def advise(hypothesis: Hypothesis, concerns: Iterable[str] = ()) -> list[Advice]:
    """One piece of advice for each of STEPS. The last also names any concerns from elsewhere."""
    checks = [check(hypothesis) for check in (_feasibility, _trigger, _sources, _pilot)]
    return [*checks, _decision(hypothesis, checks, concerns)]


def is_decided(hypothesis: Hypothesis) -> bool:
    return hypothesis.status in (Status.PROMOTED, Status.DISCARDED)


def pilot_text(card: Card, field: str) -> str:
    """A field as the user edits it; the steps are one to a line."""
    return "\n".join(card.pilot_steps) if field == "pilot_steps" else getattr(card, field)


def pilot_card(hypothesis: Hypothesis) -> Card:
    """The card with the user's edits laid over it."""
    edits: dict[str, Any] = dict(hypothesis.triage.pilot_edits)
    if (steps := edits.get("pilot_steps")) is not None:
        edits["pilot_steps"] = tuple(filter(None, map(str.strip, steps.splitlines())))
    return replace(hypothesis.card, **edits)


def open_fields(card: Card) -> list[str]:
    """The headings of the fields that nobody has filled in."""
    return [heading for name, heading in CARD_FIELDS.items() if not getattr(card, name)]


def is_concluded(hypothesis: Hypothesis) -> bool:
    """Whether its pilot ran to an outcome. An abandoned one is evidence of nothing."""
    return hypothesis.triage.pilot_stage in _OUTCOMES


def pilots(workspace: Workspace) -> list[Hypothesis]:
    """The promoted hypotheses of every topic, by stage and then oldest first."""
    order = {stage: place for place, stage in enumerate(PilotStage)}
    promoted = workspace.notebook.hypotheses.with_status(Status.PROMOTED)
    return sorted(promoted, key=lambda pilot: order[stage_of(pilot)])


def stage_of(pilot: Hypothesis) -> PilotStage:
    return pilot.triage.pilot_stage or PilotStage.QUEUED


def concluded(workspace: Workspace) -> list[Hypothesis]:
    return [pilot for pilot in pilots(workspace) if is_concluded(pilot)]


def _feasibility(hypothesis: Hypothesis) -> Advice:
    score = hypothesis.scores.get("feasibility")
    if score is None:
        text = "Nobody has scored it. Drop it if you lack the data, code or equipment for a pilot."
        return Advice(Leaning.NEUTRAL, "yours to judge", text)
    if score < LEAST_FEASIBILITY:
        text = f"A card that scores below {LEAST_FEASIBILITY} here is best discarded."
        return Advice(Leaning.CAUTION, f"{score} of 5", text)
    text = f"A score of {LEAST_FEASIBILITY} or more is enough to go on."
    return Advice(Leaning.GO, f"{score} of 5", text)


def _trigger(hypothesis: Hypothesis) -> Advice:
    trigger = hypothesis.card.trigger
    tone, text = _TRIGGER_ADVICE.get(trigger, (Leaning.NEUTRAL, _NO_RULE))
    return Advice(tone, trigger.label, f"{TRIGGER_MEANINGS[trigger]} {text}")


def _sources(hypothesis: Hypothesis) -> Advice:
    cited, ticked = len(hypothesis.card.sources), len(hypothesis.triage.checked_sources)
    if not cited:
        return Advice(
            Leaning.NEUTRAL, "none cited", "This card cites no paper to check it against."
        )
    return Advice(
        Leaning.GO if ticked == cited else Leaning.NEUTRAL,
        f"{ticked} of {cited} ticked",
        "Tick each source whose abstract justifies its part of the idea.",
    )


def _pilot(hypothesis: Hypothesis) -> Advice:
    text = "Setting, baseline and observable should make a pilot that you would run in a day."
    if missing := open_fields(pilot_card(hypothesis)):
        text += f" Still open: {', '.join(missing).lower()}."
    if hypothesis.triage.fits_one_day is False:
        return Advice(Leaning.CAUTION, "over one day", text)
    if missing:
        tone = Leaning.CAUTION if len(missing) > len(CARD_FIELDS) / 2 else Leaning.NEUTRAL
        return Advice(tone, counted(len(missing), "open field"), text)
    if hypothesis.triage.fits_one_day:
        return Advice(Leaning.GO, "fits one day", text)
    return Advice(Leaning.NEUTRAL, "not yet sized", text)


def _decision(hypothesis: Hypothesis, checks: list[Advice], concerns: Iterable[str]) -> Advice:
    if hypothesis.status is Status.PROMOTED:
        return Advice(Leaning.GO, "promoted", f"Its pilot is {stage_of(hypothesis)}.")
    if hypothesis.status is Status.DISCARDED:
        reason = hypothesis.triage.discard_reason
        return Advice(Leaning.NEUTRAL, "discarded", f"Reason: {reason or 'none given'}")
    scores = hypothesis.scores
    against = [
        f"{step.lower()} ({advice.summary})"
        for step, advice in zip(STEPS, checks, strict=False)
        if advice.tone is Leaning.CAUTION
    ]
    low = (name for name in ("novelty", "impact") if scores.get(name, 5) <= _LOW_SCORE)
    against += (f"{name} ({scores[name]} of 5)" for name in low)
    against += dict.fromkeys(concern.lower() for concern in concerns)
    lists = {"To weigh": against, "Still unknown": list(_unknowns(hypothesis, checks))}
    said = " ".join(f"{label}: {', '.join(items)}." for label, items in lists.items() if items)
    summary = f"{len(against)} to weigh" if against else "not yet made"
    return Advice(Leaning.NEUTRAL, summary, said or "It passed every step.")


def _unknowns(hypothesis: Hypothesis, checks: list[Advice]) -> Iterator[str]:
    """What no step has settled, so that silence does not pass for approval."""
    feasibility, _, sources, pilot = checks
    if feasibility.tone is Leaning.NEUTRAL:
        yield "whether it is feasible"
    if sources.tone is Leaning.NEUTRAL:
        yield "whether its sources back it" if hypothesis.card.sources else "what it rests on"
    if pilot.tone is Leaning.NEUTRAL:
        missing = open_fields(pilot_card(hypothesis))
        yield from [f"its {field.lower()}" for field in missing] or ["whether it fits a day"]
