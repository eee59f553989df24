"""The smallest strict JSON schema for a pydantic type: its tokens are paid on every call."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

_KEPT = ("type", "enum", "description", "minimum", "maximum", "minItems", "maxItems", "maxLength", "pattern")


@dataclass(frozen=True)
class Shape:
    schema: dict[str, Any]
    text: str
    strict: bool
    """Strict mode cannot describe a mapping with free keys, or a value of any type."""


@lru_cache(maxsize=256)
def shape_of(answer: type[BaseModel], omit: frozenset[str] = frozenset()) -> Shape:
    """A strict server makes the model write every field, so `omit` names those of no use in this call."""
    full = answer.model_json_schema()
    written = json.dumps(full)
    definitions = full.get("$defs", {})
    shared: dict[str, Any] = {}
    strict = True

    def named(reference: str) -> dict[str, Any]:
        name = reference.rpartition("/")[2]
        definition = definitions[name] | {"description": None}
        if written.count(f'"$ref": "{reference}"') == 1:
            return slim(definition)
        if name not in shared:
            shared[name] = {}  # A recursive type finds itself here.
            shared[name] = slim(definition)
        return {"$ref": reference}

    def slim(node: dict[str, Any]) -> dict[str, Any]:
        nonlocal strict
        if "$ref" in node:
            return named(node["$ref"])
        small = {key: node[key] for key in _KEPT if node.get(key) is not None}
        if "const" in node:
            small["enum"] = [node["const"]]
        if node.get("format") in ("date", "date-time"):
            small["format"] = node["format"]
        if options := node.get("anyOf") or node.get("oneOf"):
            small["anyOf"] = [slim(option) for option in options]
        if "prefixItems" in node:
            small["items"] = {"anyOf": [slim(item) for item in node["prefixItems"]]}
        elif "items" in node:
            small["items"] = slim(node["items"])
        if "properties" in node:
            fields = {name: slim(field) for name, field in node["properties"].items() if name not in omit}
            small |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        elif node.get("type") == "object" or not small.keys() & {"type", "anyOf", "enum"}:
            strict = False
            if isinstance(values := node.get("additionalProperties"), dict):
                small["additionalProperties"] = slim(values)
        return small

    root = definitions[full["$ref"].rpartition("/")[2]] if "$ref" in full else full
    schema = slim(root | {"description": None})
    if shared:
        schema["$defs"] = shared
    return Shape(schema, json.dumps(schema, ensure_ascii=False, separators=(",", ":")), strict)
