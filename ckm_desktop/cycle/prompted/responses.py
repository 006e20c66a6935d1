"""What a model must answer. Each class is both the schema sent and the validation applied."""

from typing import Any

from pydantic import BaseModel, Field

from ckm_desktop.core.forecast import Relation
from ckm_desktop.core.hypothesis import Trigger


def _at_most(items: int) -> Any:
    """Stops a small model from looping in a list. A longer answer is still accepted."""
    return Field(json_schema_extra={"maxItems": items})


class Note(BaseModel):
    text: str
    sentences: list[int] = _at_most(4)


class PaperEntry(BaseModel):
    paper: int
    name: str
    approach: Note
    result: Note | None
    limitation: Note | None
    datasets: list[str] = _at_most(8)
    models: list[str] = _at_most(6)


class Notes(BaseModel):
    papers: list[PaperEntry]
    off_topic: list[int]


class Theme(BaseModel):
    name: str
    items: list[int]


class Themes(BaseModel):
    themes: list[Theme]


class FiledEntry(PaperEntry):
    theme: str


class Response(BaseModel):
    claim: int
    paper: int


class Confirmation(Response):
    sentences: list[int] = _at_most(4)
    wording: str


class Update(BaseModel):
    papers: list[FiledEntry]
    off_topic: list[int]
    answered: list[Response]
    contradicted: list[Response]
    confirmed: list[Confirmation]
    summary: str


class StatedRelation(BaseModel):
    subject: str
    relation: Relation
    object: str
    paper: int
    sentence: int


class UpdateWithRelations(Update):
    relations: list[StatedRelation]


class Cited(BaseModel):
    paper: int
    sentences: list[int] = _at_most(4)


class Position(BaseModel):
    cites: list[Cited] = _at_most(4)
    text: str


class FoundTension(BaseModel):
    question: str
    one: Position
    other: Position
    reason: str
    revises: int | None


class Comparison(BaseModel):
    tensions: list[FoundTension] = _at_most(8)
    agreements: list[Position] = _at_most(4)


class DetectedChange(BaseModel):
    claims: list[int] = _at_most(8)
    trigger: Trigger
    description: str


class DetectedChanges(BaseModel):
    changes: list[DetectedChange] = _at_most(8)
