import json
from enum import StrEnum
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from ckm_desktop.llm.request import InvalidAnswerError, parse_answer, strict_schema
from tests.llm.asking import Answer

FORMULAS = [
    r"$\frac{a}{b}$ and $\beta_1$",
    r"\nabla f \times \rho + \alpha",
    r"\underline{x} \neq \theta \to \tau",
    r"\text{KL} \right) \nu \varepsilon \bar{x} \forall",
    r"\(x \ne y\), 50\%, \{1\}, caf\'e",
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_latex_survives_whether_or_not_it_was_escaped(formula):
    assert parse_answer(f'{{"text": "{formula}"}}', Answer).text == formula
    assert parse_answer(json.dumps({"text": formula}), Answer).text == formula


@pytest.mark.parametrize(
    ("inside", "text"),
    [
        (r"One.\nTwo.\n\nnext\tcell\r\ntotal", "One.\nTwo.\n\nnext\tcell\r\ntotal"),
        (r"Steps:\ni) first\ne.g. this\nusing that", "Steps:\ni) first\ne.g. this\nusing that"),
        (r"\u03b2 \ud83d\ude00 \"quoted\" a\/b", 'β 😀 "quoted" a/b'),
        (r"\\beta and \beta", r"\beta and \beta"),
        (r"\u0007lpha \u0008eta \u000crac", r"\alpha \beta \frac"),
        (r"don\'t", "don't"),
        (r"a\u0000b\ud800", "ab"),
        ("a real\nline break", "a real\nline break"),
    ],
)
def test_json_escapes_keep_their_meaning(inside, text):
    assert parse_answer(f'{{"text": "{inside}"}}', Answer).text == text


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
def test_valid_json_is_never_altered(text):
    assert parse_answer(json.dumps({"text": text}), Answer).text == text


@pytest.mark.parametrize(
    "wrapped",
    [
        '```json\n{"text": "yes"}\n```',
        'The set {a, b} suggests:\n```\n{"text": "yes"}\n```\nDone.',
        '<think>Perhaps {"text": "no"}.</think>\n{"text": "yes"}',
        'Perhaps {"text": "no"}.</think>```JSON\n{"text": "yes"}```',
        '\ufeff{"text": "yes"} I hope {this} helps.',
    ],
)
def test_wrapping_is_removed(wrapped):
    assert parse_answer(wrapped, Answer).text == "yes"


def test_tags_inside_an_answer_are_text():
    assert parse_answer('{"text": "</think> ```{"}', Answer).text == "</think> ```{"


@pytest.mark.parametrize(
    "text", ["", "No.", '{"text": "cu', '{"text": 3}', '<think>{"text": "no"}', '{"a":' * 5000]
)
def test_invalid_answers_are_refused(text):
    with pytest.raises(InvalidAnswerError):
        parse_answer(text, Answer)


def test_strict_schema_requires_everything_at_every_level():
    class Kind(StrEnum):
        NEW = "new"

    class Part(BaseModel):
        title: str = ""
        kind: Kind = Field(Kind.NEW, description="Which.")
        fixed: Literal["x"]

    class Whole(BaseModel):
        parts: list[Part] = Field(max_length=3)
        other: Part | None = None

    part = {
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "kind": {"type": "string", "enum": ["new"], "description": "Which."},
            "fixed": {"type": "string", "enum": ["x"]},
        },
        "required": ["title", "kind", "fixed"],
        "additionalProperties": False,
    }
    assert strict_schema(Whole) == {
        "title": "Whole",
        "type": "object",
        "properties": {
            "parts": {"type": "array", "items": part, "maxItems": 3},
            "other": {"anyOf": [part, {"type": "null"}]},
        },
        "required": ["parts", "other"],
        "additionalProperties": False,
    }
