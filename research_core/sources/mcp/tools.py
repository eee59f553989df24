"""Which tools a job may call, how the planner is told of them, and how a query becomes a call."""

import json
import re
from typing import Any

from mcp.types import Tool

from research_core.errors import Refused

MAX_TOOLS = 30
_CHANGES = re.compile(
    r"add|append|approve|archive|cancel|clear|close|commit|create|delete|deploy|drop|edit|exec|execute|insert"
    r"|kill|merge|move|patch|pay|post|publish|purge|push|put|remove|rename|reset|run|save|send|set|update"
    r"|upload|upsert|write"
)
_CALL = '{"tool": "NAME", "arguments": {...}}'


def offered(tools: list[Tool], allowed: list[str] | None) -> list[Tool]:
    """With no list, leaves out what says it changes things or is named as if it did."""
    usable = [tool for tool in tools if (_only_reads(tool) if allowed is None else tool.name in allowed)]
    return usable[:MAX_TOOLS]


def describe(tools: list[Tool]) -> str:
    lines = [f"- {tool.name}({_parameters(tool)}): {_brief(tool.description, 300)}" for tool in tools]
    how = f"Write each query as one JSON call, {_CALL}."
    if obvious := _obvious(tools):
        plain = f"Write each query as plain text: it goes to {obvious[0]} as its {obvious[1]}."
        how = plain if len(tools) == 1 else f"{plain} For another tool, write one JSON call, {_CALL}."
    return "\n".join(["Tools:", *lines, how])


def call_for(query: str, tools: list[Tool]) -> tuple[str, dict[str, Any]]:
    if not query.lstrip().startswith("{"):
        if obvious := _obvious(tools):
            return obvious[0], {obvious[1]: query}
        raise Refused(f"The source needs its query as a JSON call, {_CALL}.")
    try:
        call = json.loads(query)
    except (ValueError, RecursionError):
        raise Refused("The query is not valid JSON.") from None
    name, arguments = call.get("tool"), call.get("arguments", {})
    if name not in [tool.name for tool in tools] or not isinstance(arguments, dict):
        raise Refused("The query is not a call of one of the source's allowed tools.")
    return name, arguments


def _only_reads(tool: Tool) -> bool:
    if tool.annotations and tool.annotations.read_only_hint is not None:
        return tool.annotations.read_only_hint
    if tool.annotations and tool.annotations.destructive_hint:
        return False
    return not any(_CHANGES.fullmatch(word.lower()) for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", tool.name))


def _obvious(tools: list[Tool]) -> tuple[str, str] | None:
    """The only tool, or the only one that searches, if all it needs is one piece of text."""
    candidates = tools if len(tools) == 1 else [tool for tool in tools if "search" in tool.name.lower()]
    if len(candidates) != 1:
        return None
    schema = candidates[0].input_schema
    properties = _properties(candidates[0])
    needed = schema.get("required") or [name for name in properties if name in ("query", "q")]
    if len(needed) == 1 and _type(properties.get(needed[0], {})) == "string":
        return candidates[0].name, needed[0]
    return None


def _properties(tool: Tool) -> dict[str, dict[str, Any]]:
    declared = tool.input_schema.get("properties") or {}
    return {name: schema if isinstance(schema, dict) else {} for name, schema in declared.items()}


def _parameters(tool: Tool) -> str:
    required = tool.input_schema.get("required") or []
    return ", ".join(
        f"{name}{'' if name in required else '?'}: {_type(schema)}"
        + (f" ({_brief(schema['description'], 100)})" if schema.get("description") else "")
        for name, schema in _properties(tool).items()
    )


def _type(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    if "enum" in schema:
        return "|".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"][:20])
    if "anyOf" in schema:
        return "|".join(kind for kind in map(_type, schema["anyOf"]) if kind != "null")
    if schema.get("type") == "array":
        return f"[{_type(schema.get('items'))}]"
    return str(schema.get("type", "any"))


def _brief(text: str | None, length: int) -> str:
    return " ".join(str(text or "").split())[:length]
