"""What a workflow asks of a language model, and how its text becomes a validated value."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

T = TypeVar("T", bound=BaseModel)
Schema = dict[str, Any]
Effort = Literal["low", "medium", "high"]

_TOKEN = re.compile(r"[A-Za-z]{1,10}|\S")
_CHAT_TEMPLATE_TOKENS = 32
_ESCAPE = re.compile(r"""\\(?:(?P<json>["\\/bfnrt]|u[0-9a-fA-F]{4})|(?P<quote>'(?![aeiou{])))?""")
_FENCE = re.compile(r"```(?:json)?\s*(?=\{)", re.IGNORECASE)

# Unescaped, `\frac` and `\nabla` are valid JSON: a control character and the rest of a word.
# A newline, tab or return may be meant, so only the rest of a known command counts after those.
_LETTERS = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\n": "n", "\r": "r", "\t": "t"}
_MANGLED_COMMAND = re.compile(
    r"""[\a\b\f\v](?=[A-Za-z])
    | \n(?=(?:abla|atural|earrow|eg|eq|ewline|exists|geq?|leq?|mid|oindent|olimits|onumber|orm
        |ot|otin|parallel|sim|subseteq|u|warrow|[ei](?![.)-]))(?![A-Za-z]))
    | \r(?=(?:angle|ank|[Vv]ert|brace|brack|ceil|ef|floor|ho|ight[a-z]*|m|times)(?![A-Za-z]))
    | \t(?=(?:ag|anh?|au|ext[a-z]*|frac|herefore|heta|hicksim|hinspace|ilde|imes|iny|o|op|r
        |riangle[a-z]*|t|woheadrightarrow)(?![A-Za-z]))""",
    re.VERBOSE,
)
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


@dataclass(frozen=True)
class Request(Generic[T]):
    instructions: str  # the same from call to call, so that providers can cache them
    material: str
    schema: type[T]
    max_output: int  # tokens of visible answer; room for reasoning is added
    temperature: float | None = None
    sample: int = 0  # a different number asks afresh instead of reusing the saved answer
    reasoning: Effort | None = None  # None: the least that the model accepts

    @property
    def input_tokens(self) -> int:
        return fixed_tokens(self.instructions, self.schema) + estimate_tokens(self.material)


class PlainAnswer(BaseModel):
    """As a request's schema: the answer as it comes, for a model with a format of its own."""

    text: str


class InvalidAnswerError(ValueError):
    """Says what is wrong in words that the model can act on, without quoting it."""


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
    return estimate_tokens(instructions) + len(schema_text(schema)) // 3 + _CHAT_TEMPLATE_TOKENS


def parse_answer(text: str, schema: type[T]) -> T:
    if schema is PlainAnswer:
        return schema(text=_UNSTORABLE.sub("", text))
    try:
        decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
        value, _ = decoder.raw_decode(_ESCAPE.sub(_valid_escape, _from_first_brace(text)))
        return schema.model_validate(_restored(value))
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
        raise InvalidAnswerError("; ".join(faults[:3])) from None
    except (ValueError, RecursionError):
        raise InvalidAnswerError("it was not one complete JSON object") from None


def _from_first_brace(text: str) -> str:
    """Skip the reasoning, prose and code fence that local models put first."""
    text = text.lstrip()
    if not text.startswith("{"):
        text = text.split("</think>", 1)[-1].lstrip()
    if text.startswith("<think>"):
        raise ValueError("the reasoning never ended")
    if not text.startswith("{") and (fence := _FENCE.search(text)):
        return text[fence.end() :]
    return text[text.index("{") :]


def _valid_escape(escape: re.Match[str]) -> str:
    return escape[0] if escape["json"] else escape["quote"] or "\\\\"


def _restored(value: object) -> object:
    match value:
        case str():
            latex = _MANGLED_COMMAND.sub(lambda mark: "\\" + _LETTERS[mark[0]], value)
            return _UNSTORABLE.sub("", latex)
        case list():
            return [_restored(item) for item in value]
        case dict():
            return {name: _restored(item) for name, item in value.items()}
    return value
