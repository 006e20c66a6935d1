"""Saving an insight or a forecast as a hypothesis, which a model first criticises and writes up.

Saving one again gives the same card.
"""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

from ckm_desktop.core.forecast import Forecast
from ckm_desktop.core.hypothesis import BUILT_IN_AUTHOR, Card, Hypothesis
from ckm_desktop.core.job import Job
from ckm_desktop.core.topic import Topic
from ckm_desktop.hypotheses.cards import add_card
from ckm_desktop.workspace import Workspace

# These load NumPy and the models' code, which the window's start does without.
if TYPE_CHECKING:
    from ckm_desktop.forecast.forecaster import FittedForecaster
    from ckm_desktop.hypotheses.insight_writing import Candidate
    from ckm_desktop.hypotheses.insights import Insight


def save_insight(
    workspace: Workspace, topic: Topic, insight: Insight, candidate: Candidate, job: Job
) -> Hypothesis:
    from ckm_desktop.hypotheses.insights import card_of

    card = card_of(topic, insight, candidate)
    return _save(workspace, topic, card, insight.author, insight.as_of, job)


def save_forecast(
    workspace: Workspace, forecaster: FittedForecaster, forecast: Forecast, job: Job
) -> Hypothesis:
    from ckm_desktop.forecast.cards import card_of

    topic = forecaster.topic
    assert topic, "a card belongs to a topic"
    card = card_of(workspace.notebook, topic, forecaster, forecast)
    return _save(workspace, topic, card, BUILT_IN_AUTHOR, forecaster.as_of, job)


def _save(
    workspace: Workspace, topic: Topic, card: Card, author: str, as_of: date, job: Job
) -> Hypothesis:
    from ckm_desktop.cycle.requests import develop

    written, writer = develop(workspace, topic, card, job, as_of)
    return add_card(workspace, topic, written, author=writer or author, generated=as_of)
