"""The user's own hypotheses, from the window's form or a JSON file."""

import json
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    create_model,
)

from ckm_desktop.core.errors import CkmError
from ckm_desktop.core.hypothesis import SCORES, TEXT_FIELDS, USER_AUTHOR, Card, Hypothesis, Trigger
from ckm_desktop.core.job import Job
from ckm_desktop.core.paper import Paper, sample_id, title_key
from ckm_desktop.core.topic import Topic, TopicKind
from ckm_desktop.hypotheses.cards import add_card
from ckm_desktop.library.adding import fetch_papers
from ckm_desktop.text import identity
from ckm_desktop.workspace import Workspace

MAX_FILE_BYTES = 1_000_000
MAX_FIELD_CHARACTERS = 10_000
MAX_ITEMS = 50

_TEXT_RULE = f"text of at most {MAX_FIELD_CHARACTERS:,} characters, with each backslash doubled"
_RULES = {
    "sources": f'a list of at most {MAX_ITEMS} ids in quotes, such as ["2411.07595"]',
    "pilot_steps": f"a list of at most {MAX_ITEMS} sentences",
    "generated": "a date such as 2024-12-31",
    "trigger": f"one of {', '.join(Trigger)}",
    **dict.fromkeys(SCORES, "a whole number from 1 to 5"),
}


def _printable(text: str) -> str:
    # JSON reads the start of \beta and \frac as control characters.
    if re.search("[\0\b\f]", text):
        raise ValueError("control character")
    return text


def _trigger(spelling: object) -> object:
    return {title_key(known): known for known in Trigger}.get(title_key(str(spelling)), spelling)


_Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_FIELD_CHARACTERS),
    AfterValidator(_printable),
]
_Texts = Annotated[tuple[_Text, ...], Field(max_length=MAX_ITEMS)]
_Score = Annotated[int, Field(ge=1, le=5)]


class _Written(BaseModel):
    """What a user may set. Other keys, such as `id` and `status`, are ignored."""

    sources: _Texts = ()
    trigger: Annotated[Trigger, BeforeValidator(_trigger)] = Trigger.INCREMENTAL
    pilot_steps: _Texts = ()
    generated: date | None = None


_CARD_PARTS: dict[str, Any] = {
    **dict.fromkeys(TEXT_FIELDS, (_Text, "")),
    **dict.fromkeys(SCORES, (_Score | None, None)),
}
_WrittenCard = create_model("WrittenCard", __base__=_Written, **_CARD_PARTS)


def read_fields(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise CkmError(f"{path.name} is over 1 MB; give a file with one hypothesis.")
        fields = json.loads(content)
    except OSError as error:
        raise CkmError(f"{path} cannot be read ({error.strerror}); check the path.") from error
    except (ValueError, RecursionError) as error:
        raise CkmError(f"{path.name} is not JSON ({error}); correct it and try again.") from error
    if not isinstance(fields, dict):
        raise CkmError(f'{path.name} must hold one JSON object, such as {{"statement": "…"}}.')
    return fields


def add_own(
    workspace: Workspace, topic: Topic, fields: Mapping[str, object], job: Job
) -> Hypothesis:
    """Check and store a hypothesis, fetching any source that the library lacks."""
    written = _validated(fields)
    generated = written.generated or workspace.today()
    if generated > workspace.today():
        raise CkmError(f"The date {generated} is in the future; leave “generated” out for today.")
    papers = _sources(workspace, topic, list(filter(None, written.sources)), job)
    card = Card(
        **written.model_dump(exclude={"generated", "sources"}),
        sources=tuple(dict.fromkeys(paper.id for paper in papers)),
    )
    return add_card(workspace, topic, card, author=USER_AUTHOR, generated=generated)


def _validated(fields: Mapping[str, object]) -> _Written:
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    try:
        written = _WrittenCard.model_validate(given)
    except ValidationError as error:
        name = "".join(map(str, error.errors()[0]["loc"][:1]))
        raise CkmError(f"The field “{name}” must be {_RULES.get(name, _TEXT_RULE)}.") from error
    if not dict(written)["statement"]:
        raise CkmError("The hypothesis has no “statement”; say in a sentence what you predict.")
    return written


def _sources(workspace: Workspace, topic: Topic, references: list[str], job: Job) -> list[Paper]:
    if topic.kind is TopicKind.SAMPLE:
        return [_sample_paper(workspace, reference) for reference in references]
    return fetch_papers(workspace, references, job)


def _sample_paper(workspace: Workspace, reference: str) -> Paper:
    arxiv_id = identity.arxiv_id(reference.removeprefix("sample:"))
    if arxiv_id and (found := workspace.notebook.papers.many([sample_id(arxiv_id)])):
        return found[0]
    raise CkmError(
        f"{reference} is not in the sample, which cites only its own papers;"
        " add the hypothesis to a topic of your own."
    )
