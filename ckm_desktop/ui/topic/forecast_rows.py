"""The Forecasts tab's lists."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from ckm_desktop.domain.concept import Relation
from ckm_desktop.domain.forecast import Forecast, Issued, Outcome, chance
from ckm_desktop.ui.theme import Tone
from ckm_desktop.ui.widgets.card_list import Row, Tag

if TYPE_CHECKING:
    from ckm_desktop.forecast.model import Forecaster

_LISTED = 50
_OUTCOME_TONES = {Outcome.LINKED: Tone.GOOD, Outcome.OPEN: Tone.NEUTRAL, Outcome.MISSED: Tone.BAD}


class View(StrEnum):
    LIKELIEST = "Likeliest"
    SURPRISING = "Most surprising"
    COMPLETE = "Complete a triple"
    RECORD = "On record"


@dataclass(frozen=True, slots=True)
class Question:
    subject: str = ""
    relation: Relation | None = None
    object: str = ""


def forecast_rows(model: Forecaster, view: View, question: Question | None) -> list[Row]:
    from ckm_desktop.forecast import questions

    if view is not View.COMPLETE:
        listed = questions.surprising if view is View.SURPRISING else questions.likeliest
        return [
            Row(found.pair, found.pair_text, meta=found.remark, tags=_tags(found, n), value=found)
            for n, found in enumerate(listed(model, _LISTED), 1)
        ]
    if question is None:
        return []
    answers = questions.complete(
        model, question.subject, question.relation, question.object, _LISTED
    )
    reported = sum(found.reported for found in answers)
    return [
        Row(found.text, found.text, tags=_tags(found, n - reported), value=found)
        for n, found in enumerate(answers, 1)
    ]


def record_rows(record: list[Issued]) -> list[Row]:
    order = list(_OUTCOME_TONES)
    return [
        Row(
            issued.id,
            issued.forecast.pair_text,
            meta=f"As of {issued.as_of}" + (" · retrospective" if issued.retrospective else ""),
            tags=(Tag(issued.outcome.capitalize(), _OUTCOME_TONES[issued.outcome]),),
            value=issued,
        )
        for issued in sorted(
            record, key=lambda one: (order.index(one.outcome), -one.as_of.toordinal())
        )
    ]


def _tags(forecast: Forecast, rank: int) -> tuple[Tag]:
    if forecast.reported:
        return (Tag("Already reported", Tone.GOOD),)
    if forecast.probability is None:
        return (Tag(f"Rank {rank}"),)
    return (Tag(chance(forecast.probability).capitalize(), Tone.ACCENT),)
