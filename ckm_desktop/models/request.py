"""What a workflow asks of a language model, and how large it is."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

from pydantic import BaseModel

from ckm_desktop.models.schemas import strict_schema

T = TypeVar("T", bound=BaseModel)

_TOKEN = re.compile(r"[A-Za-z]{1,10}|\S")
_CHAT_TEMPLATE_TOKENS = 32


class Prose(BaseModel):
    """As a request's schema: the answer as it comes, for a model with a format of its own."""

    text: str


def estimate_tokens(text: str) -> int:
    """Counts word pieces, so numbers, maths and other scripts weigh what they do for a model."""
    return len(_TOKEN.findall(text))


@cache
def schema_text(schema: type[BaseModel]) -> str:
    return json.dumps(strict_schema(schema))


def fixed_tokens(instructions: str, schema: type[BaseModel]) -> int:
    """A prompt's size without its material. Tokenizers merge JSON's runs of punctuation."""
    return estimate_tokens(instructions) + len(schema_text(schema)) // 4 + _CHAT_TEMPLATE_TOKENS


@dataclass(frozen=True)
class Request(Generic[T]):
    instructions: str  # the same from call to call, so that providers can cache them
    material: str
    schema: type[T]
    max_output: int  # tokens of visible answer; room for reasoning is added
    temperature: float | None = None
    sample: int = 0  # a different number asks afresh instead of reusing the saved answer

    @property
    def input_tokens(self) -> int:
        return fixed_tokens(self.instructions, self.schema) + estimate_tokens(self.material)
