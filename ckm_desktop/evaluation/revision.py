"""A new hypothesis in place of one whose claims were contradicted. The original stays frozen."""

from dataclasses import replace

from pydantic import BaseModel, Field

from ckm_desktop.core.bundled import prompt
from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import (
    BUILT_IN_AUTHOR,
    LONGEST_TITLE,
    USER_AUTHOR,
    Card,
    Hypothesis,
    Trigger,
)
from ckm_desktop.core.job import Job
from ckm_desktop.core.knowledge import Claim, Knowledge
from ckm_desktop.core.settings import Role
from ckm_desktop.core.strings import one_line, shorten
from ckm_desktop.evaluation.judges import card_material
from ckm_desktop.hypotheses.cards import add_card
from ckm_desktop.hypotheses.details import claim_reference
from ckm_desktop.hypotheses.drafts import CardText
from ckm_desktop.llm.language_model import LanguageModel, Request
from ckm_desktop.notebook import Notebook
from ckm_desktop.notebook.disclosure import PRIVATE_NOTICE, Disclosure
from ckm_desktop.workspace import Workspace

Conflict = tuple[Claim, Claim]  # a claim under the card, and the one that contradicts it

_CONFLICTS = 3
_OUTPUT_TOKENS = 1200
_QUOTED_LENGTH = 160


class _Change(BaseModel):
    what_changed: str


class Revision(CardText, _Change):
    statement: str = Field(min_length=1)
    novelty: int = Field(ge=1, le=5)
    feasibility: int = Field(ge=1, le=5)
    impact: int = Field(ge=1, le=5)


def revise(workspace: Workspace, hypothesis: Hypothesis, job: Job) -> Hypothesis:
    """Add the revision, dated today. Asking again gives the same one until more is contradicted."""
    notebook, card = workspace.notebook, hypothesis.card
    topic = notebook.topics.get(hypothesis.topic_id)
    conflicts = _conflicts(notebook, hypothesis)[-_CONFLICTS:]
    if not conflicts:
        raise CkmError(f"No claim under {hypothesis.label} is contradicted; it needs no revision.")
    grounded = _grounded(notebook, card, conflicts)
    for other in notebook.hypotheses.of_topic(topic.id):
        if other.revises == hypothesis.id and other.card.claims == grounded.claims:
            return other
    job.report(f"Revising {hypothesis.label}")
    model = workspace.model(Role.GENERATE, topic.id)
    if model and not _allowed(model.disclosure(), hypothesis, conflicts):
        job.notice(PRIVATE_NOTICE)
        model = None
    revised = _written(model, grounded, conflicts, job) if model else _drafted(grounded, conflicts)
    author = _author(hypothesis, model)
    return add_card(workspace, topic, revised, author=author, revises=hypothesis.id)


def _conflicts(notebook: Notebook, hypothesis: Hypothesis) -> list[Conflict]:
    """The contradictions of its claims that the card does not already take into account."""
    topic_id, numbers = hypothesis.topic_id, hypothesis.card.claims
    held = {claim.number: claim for claim in notebook.knowledge.numbered(topic_id, numbers)}
    rivals = set(notebook.hypotheses.contradicting_claims(topic_id, held)) - held.keys()
    claims = notebook.knowledge.numbered(topic_id, rivals)
    return [(held[against.contradicts], against) for against in claims if against.contradicts]


def _allowed(disclosure: Disclosure, hypothesis: Hypothesis, conflicts: list[Conflict]) -> bool:
    claims = Knowledge(tuple(claim for conflict in conflicts for claim in conflict))
    return disclosure.allows_hypothesis(hypothesis) and disclosure.knowledge(claims) == claims


def _grounded(notebook: Notebook, card: Card, conflicts: list[Conflict]) -> Card:
    """The card resting on both sides, without the pilot that was planned for the original."""
    papers = (paper for _, against in conflicts for paper in against.paper_ids)
    reasons = (
        f"{claim_reference(notebook, against)} contradicts {claim_reference(notebook, held)}"
        for held, against in conflicts
    )
    return replace(
        card,
        sources=tuple(dict.fromkeys([*card.sources, *papers])),
        claims=(*card.claims, *(against.number for _, against in conflicts)),
        trigger=Trigger.CONTRADICTION,
        trigger_reason="; ".join(dict.fromkeys(reasons)) + ".",
        pilot_steps=(),
        stop_criteria="",
    )


def _written(model: LanguageModel, card: Card, conflicts: list[Conflict], job: Job) -> Card:
    # The papers' own sentences, so that the user's rewording of a claim stays private.
    sides = (
        f"It relied on: {held.evidence[0].quote}\nNewer evidence: {against.evidence[0].quote}"
        for held, against in conflicts
    )
    material = "\n\n".join([card_material(card), *sides])
    request = Request(prompt("revise_hypothesis"), material, Revision, _OUTPUT_TOKENS)
    answer = model.ask(request, job)
    fields = answer.model_dump()
    fields.update(answer.texts())
    reason = f"{card.trigger_reason} {one_line(fields.pop('what_changed'))}"
    return replace(card, **fields, trigger_reason=reason, score_reason="")


def _drafted(card: Card, conflicts: list[Conflict]) -> Card:
    """Without a language model, the revision predicts a boundary between the two results."""
    held, against = (claim.original for claim in conflicts[-1])
    return replace(
        card,
        title=shorten(f"Limits of: {card.heading}", LONGEST_TITLE),
        statement=(
            f"{card.statement.rstrip('.')}, but not in the setting where newer work reports "
            f"“{shorten(against, _QUOTED_LENGTH).rstrip('.')}”."
        ),
        problem=f"The original relied on “{held}” Newer evidence says “{against}”",
        expected_observable=(
            "The predicted effect appears in the earlier paper's setting, "
            "and shrinks or reverses in the newer paper's."
        ),
        evaluation_plan=(
            "Run the same comparison in the settings of both papers, "
            f"then change one difference at a time. {card.evaluation_plan}"
        ).strip(),
        failure_mode="The two results may differ by measurement or chance, with no real boundary.",
        novelty=None,
        feasibility=None,
        impact=None,
        score_reason="",
    )


def _author(original: Hypothesis, model: LanguageModel | None) -> str:
    """A revision of the user's card stays theirs, since it still holds their words."""
    if original.author == USER_AUTHOR:
        return USER_AUTHOR
    if model:
        return model.name
    if original.author.endswith(BUILT_IN_AUTHOR):
        return original.author
    return f"{original.author} and {BUILT_IN_AUTHOR}"
