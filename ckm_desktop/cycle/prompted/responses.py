"""What a model must answer. Each class is both the schema sent and the validation applied."""

from typing import Any

from pydantic import BaseModel, Field

from ckm_desktop.core.forecast import Relation
from ckm_desktop.core.hypothesis import Trigger
from ckm_desktop.core.knowledge import ClaimKind
from ckm_desktop.hypotheses.drafts import CardText


def _at_most(items: int) -> Any:
    """Stops a small model from looping in a list. A longer answer is still accepted."""
    return Field(json_schema_extra={"maxItems": items})


class Note(BaseModel):
    text: str
    sentence: int


class NotesOnPaper(BaseModel):
    paper: int
    method: Note
    findings: list[Note] = _at_most(2)
    datasets: list[str] = _at_most(8)
    open_questions: list[Note] = _at_most(1)


class Notes(BaseModel):
    papers: list[NotesOnPaper]


class Theme(BaseModel):
    name: str
    items: list[int]


class Themes(BaseModel):
    themes: list[Theme]


class NewClaim(BaseModel):
    theme: str
    kind: ClaimKind
    text: str
    cites: list[str] = _at_most(8)


class Confirmation(BaseModel):
    claim: int
    cites: list[str] = _at_most(8)


class Response(BaseModel):
    claim: int
    text: str
    cites: list[str] = _at_most(8)


class Update(BaseModel):
    contradicted: list[Response]
    answered: list[Response]
    confirmed: list[Confirmation]
    new: list[NewClaim]
    off_topic: list[int]
    summary: str


class StatedRelation(BaseModel):
    subject: str
    relation: Relation
    object: str
    cite: str


class UpdateWithRelations(Update):
    relations: list[StatedRelation]


class DetectedChange(BaseModel):
    claims: list[int] = _at_most(8)
    trigger: Trigger
    description: str


class DetectedChanges(BaseModel):
    changes: list[DetectedChange] = _at_most(8)


class Grounds(BaseModel):
    claims: list[int] = _at_most(8)
    sources: list[str] = _at_most(5)
    trigger: Trigger
    trigger_reason: str


class Draft(CardText, Grounds):
    # The last base's fields come first, so the model commits to its evidence before it writes.
    pilot_steps: list[str] = _at_most(5)
    stop_criteria: str
    novelty: int
    feasibility: int
    impact: int


class Drafts(BaseModel):
    hypotheses: list[Draft]
