"""Prompts are files: instructions that never change, a `---` line, then what this call is about."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

_FOLDER = Path(__file__).parent / "prompts"


@dataclass(frozen=True)
class Prompt:
    """The stable `system` part comes first, so that providers can cache it."""

    name: str
    system: str
    user: str


def prompt(name: str, folder: Path = _FOLDER, /, **values: object) -> Prompt:
    system, user = _templates(folder, name)
    return Prompt(name, system.render(values).strip(), user.render(values).strip())


@cache
def _templates(folder: Path, name: str) -> tuple[Template, Template]:
    jinja = Environment(
        loader=FileSystemLoader(folder), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    system, _, user = (folder / f"{name}.md").read_text(encoding="utf-8").partition("\n---\n")
    return jinja.from_string(system), jinja.from_string(user)
