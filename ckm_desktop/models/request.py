"""What a workflow asks of a language model, and how large it is."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

T = TypeVar("T", bound=BaseModel)
Schema = dict[str, Any]

_TOKEN = re.compile(r"[A-Za-z]{1,10}|\S")
_CHAT_TEMPLATE_TOKENS = 32


class Prose(BaseModel):
    """As a request's schema: the answer as it comes, for a model with a format of its own."""

    text: str


def estimate_tokens(text: str) -> int:
    """Counts word pieces, so numbers, maths and other scripts weigh what they do for a model."""
    return len(_TOKEN.findall(text))


def strict_schema(model: type[BaseModel], without: Collection[str] = ()) -> Schema:
    """Every property required, no others allowed, and no references.

    Fields' titles and defaults tell a model nothing and cost tokens on every call, so they go too.
    """
    root = model.model_json_schema()
    dropped = {"$defs", "$ref", "title", "default", "discriminator", *without}

    def convert(node: Schema) -> Schema:
        if reference := node.get("$ref"):
            node = {**root["$defs"][reference.rsplit("/", 1)[-1]], **node}
        strict = {name: value for name, value in node.items() if name not in dropped}
        if "const" in strict:
            strict["enum"] = [strict.pop("const")]
        if "items" in strict:
            strict["items"] = convert(strict["items"])
        if options := strict.pop("oneOf", None) or strict.get("anyOf"):
            strict["anyOf"] = [convert(option) for option in options]
        if fields := strict.get("properties"):
            strict["properties"] = {name: convert(field) for name, field in fields.items()}
            strict |= {"required": list(fields), "additionalProperties": False}
        return strict

    return {"title": root["title"], **convert(root)}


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
