"""What a model wrote, and how to get a typed answer out of it."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from research_core.model.prices import Tokens

T = TypeVar("T", bound=BaseModel)
_THOUGHT_OPENS = re.compile(r"\s*(?:<(think|thinking|thought|reasoning)>|\[THINK\])")
_JSON_OPENS = re.compile(r'\{|\[\s*["{]|^\[')
_JSON_PIECE = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{},]', re.DOTALL)
_MAX_REPAIRED_CHARS = 60_000
_MAX_STARTS = 8
_MAX_MENDS = 60
_MAX_DEPTH = 40


@dataclass
class Reply:
    text: str = ""
    finish: str | None = None
    declined: bool = False
    reasoned: bool = False
    tokens: Tokens | None = None

    @property
    def cut(self) -> bool:
        return self.finish == "length"


class Misshapen(Exception):
    """Why a reply is of no use, in words for the model."""


def without_thinking(text: str) -> str:
    if opened := _THOUGHT_OPENS.match(text):
        return text.partition(f"</{opened[1]}>" if opened[1] else "[/THINK]")[2].strip()
    # Some chat templates open the tag themselves. An answer may also just mention it.
    thought, closed, rest = text.partition("</think>")
    mentioned = "<think>" in thought or (
        thought.lstrip().startswith(("{", "```")) and not rest.startswith("\n")
    )
    return (rest if closed and not mentioned else text).strip()


def parse(text: str, answer: type[T], *, cut: bool) -> T:
    """From cut-off text only whole list items are kept: repairing it would invent an ending."""
    problem = Misshapen("it held no JSON object")
    for index, data in enumerate(_candidates(text, cut)):
        try:
            return _validated(_rooted(data, answer), answer)
        except Misshapen as error:
            problem = problem if index else error
    raise problem


def _candidates(text: str, cut: bool) -> list[Any]:
    found: list[Any] = []
    position = 0
    for _ in range(_MAX_STARTS):
        if not (opening := _JSON_OPENS.search(text, position)):
            break
        piece, position, whole = _balanced(text, opening.start())
        if not whole and not cut:
            piece = text[opening.start() :]
        try:
            found.append(json.loads(piece, strict=False))
        except ValueError:
            if len(piece) <= _MAX_REPAIRED_CHARS:
                from json_repair import loads

                with suppress(ValueError, RecursionError):
                    found.append(loads(piece, skip_json_loads=True))
    return found


def _balanced(text: str, start: int) -> tuple[str, int, bool]:
    """The value that opens at `start`, its end, and whether it closed; if not, up to its last whole item."""
    closers = ""
    salvage = start, ""
    for piece in _JSON_PIECE.finditer(text, start):
        mark = piece[0]
        if mark in ("{", "["):
            closers = ("}" if mark == "{" else "]") + closers
            if len(closers) > _MAX_DEPTH:
                raise Misshapen("it was nested too deeply")
        elif mark in ("}", "]"):
            closers = closers[1:]
            if not closers:
                return text[start : piece.end()], piece.end(), True
            if closers.rfind("]") == 0 or (mark == "]" and "]" not in closers):
                salvage = piece.end(), closers
        elif mark == "," and closers.rfind("]") == 0:
            salvage = piece.start(), closers
    return text[start : salvage[0]] + salvage[1], len(text), False


def _rooted(data: Any, answer: type[BaseModel]) -> dict[str, Any]:
    """The object that has the answer's fields. One with none of them would pass on defaults alone."""
    names = [field.alias or name for name, field in answer.model_fields.items()]
    if isinstance(data, list) and len(names) == 1:
        return {names[0]: data}
    while isinstance(data, dict | list):
        if isinstance(data, dict) and any(name in data for name in names):
            return data
        if len(data) != 1:
            break
        (data,) = data.values() if isinstance(data, dict) else data
    raise Misshapen(f"it was not a JSON object with the keys {', '.join(names)}")


def _validated(data: dict[str, Any], answer: type[T]) -> T:
    first = ""
    for _ in range(_MAX_MENDS):
        try:
            return answer.model_validate(data)
        except ValidationError as error:
            errors = error.errors(include_url=False)
        first = first or f"{'.'.join(map(str, errors[0]['loc']))}: {errors[0]['msg']}"[:200]
        respelt = [_respell(data, error) for error in errors]
        if not any(respelt) and not _drop_item(data, errors[0]):
            break
    raise Misshapen(first)


def _path(data: Any, error: ErrorDetails) -> list[tuple[Any, Any]]:
    """Containers and keys down to the faulty value, skipping the names of union members."""
    path = []
    for key in error["loc"]:
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if in_list or (isinstance(data, dict) and key in data):
            path.append((data, key))
            data = data[key]
    return path


def _respell(data: Any, error: ErrorDetails) -> bool:
    """Mend a slip whose meaning is plain."""
    if not (path := _path(data, error)) or error["type"] == "missing":
        return False
    holder, key = path[-1]
    value = holder[key]
    match error["type"], value:
        case _, None if isinstance(holder, dict):
            del holder[key]
        case "string_type", int() | float() if not isinstance(value, bool):
            holder[key] = str(value)
        case "list_type", str() | int() | dict() if isinstance(holder, dict) or isinstance(value, int):
            holder[key] = [value] if value != "" else []
        case "literal_error" | "enum", str() if value != value.strip().lower():
            holder[key] = value.strip().lower()
        case "too_long", list():
            holder[key] = value[: error["ctx"]["max_length"]]
        case _:
            return False
    return True


def _drop_item(data: Any, error: ErrorDetails) -> bool:
    """Give up one faulty object in a list to save the others. Plain values stay: their places may matter."""
    for holder, key in reversed(_path(data, error)):
        if isinstance(holder, list) and isinstance(holder[key], dict) and len(holder) > 1:
            del holder[key]
            return True
    return False
