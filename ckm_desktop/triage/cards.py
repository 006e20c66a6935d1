"""Cards as they reach the user, wait for triage and recede."""

from datetime import date, timedelta
from enum import StrEnum

from ckm_desktop.domain.hypothesis import BUILT_IN_AUTHOR, USER_AUTHOR, Card, Hypothesis, Status
from ckm_desktop.domain.topic import Topic
from ckm_desktop.workspace import Workspace

RECEDES_AFTER = timedelta(days=30)


class Standing(StrEnum):
    """A card's status as the user sees it, in the order of their attention."""

    WAITING = "To triage"
    PROMOTED = "Promoted"
    RECEDED = "Receded"
    DISCARDED = "Discarded"
    SUPERSEDED = "Superseded"


def add_card(
    workspace: Workspace,
    topic: Topic,
    card: Card,
    *,
    author: str,
    generated: date | None = None,
    revises: int | None = None,
    window: int | None = None,
) -> Hypothesis:
    """Freeze a card with its date. One dated in the past is retrospective."""
    today = workspace.today()
    generated = generated or today
    return workspace.notebook.hypotheses.add(
        Hypothesis(
            topic_id=topic.id,
            card=card,
            generated=generated,
            arrived=today,
            author=author,
            window=window,
            retrospective=generated < today,
            revises=revises,
        )
    )


def add_once(
    workspace: Workspace, topic: Topic, card: Card, *, author: str, generated: date
) -> Hypothesis:
    """Asking again gives the stored card. A draft's quotations may have changed meanwhile."""
    with workspace.notebook.transaction():
        for known in workspace.notebook.hypotheses.of_topic(topic.id):
            is_same_draft = known.is_draft and known.card.statement == card.statement
            if is_same_draft or known.card.text == card.text:
                return known
        return add_card(workspace, topic, card, author=author, generated=generated)


def standing(hypothesis: Hypothesis, today: date) -> Standing:
    if hypothesis.status is not Status.NEW:
        return Standing[hypothesis.status.name]
    waited = today - (hypothesis.arrived or hypothesis.generated)
    return Standing.RECEDED if waited > RECEDES_AFTER else Standing.WAITING


def waiting(workspace: Workspace) -> list[Hypothesis]:
    """The untriaged cards of every topic that have not receded, oldest first."""
    return workspace.notebook.hypotheses.untriaged_since(workspace.today() - RECEDES_AFTER)


def provenance(hypothesis: Hypothesis) -> str:
    """Who wrote the card and when, and what that means for trusting it."""
    day = hypothesis.generated
    when = f"as of {day}" if hypothesis.retrospective else f"on {day}"
    if hypothesis.author == BUILT_IN_AUTHOR:
        told = f"Drafted {when} by the built-in engine; no language model wrote it."
    elif hypothesis.author == USER_AUTHOR:
        told = f"Written {when} by the notebook's owner."
    else:
        told = f"Written {when} by {hypothesis.author}."
    if hypothesis.retrospective:
        told += " Retrospective: it was made later than that, so it counts apart from live ones."
    if hypothesis.revises:
        told += f" It revises H{hypothesis.revises}."
    return told
