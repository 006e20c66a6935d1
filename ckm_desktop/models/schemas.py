"""A Pydantic model as the strict JSON schema that providers accept."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]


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
