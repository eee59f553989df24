"""Playbooks: research methods written as Markdown files."""

import re
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, DirectoryPath, Field, ValidationError, create_model, model_validator

import playbooks
from research_core.errors import FootnoteError, first_fault
from research_core.settings import Settings

STAGES = ("plan", "read", "reflect", "outline", "write")
INPUTS = ("brief", "purpose", "materials", "claims", "source_notes", "stored_text", "report")
Position = Literal["before_collection", "before_writing", "after_writing"]
_SCALARS: dict[str, Any] = {"text": str, "number": float, "boolean": bool}


class PlaybookSettings(Settings):
    footnote_playbooks: DirectoryPath | None = None


class Step(BaseModel, extra="forbid"):
    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$")
    when: Position
    sees: list[str]
    role: Literal["main", "verifier"] = "main"
    artefact: str | None = Field(None, pattern=r"^\w[\w-]*\.yaml$")
    shape: dict[str, Any] = Field({}, alias="schema")
    collects: Literal["then_continue", "then_repeat"] | None = None
    reviews: str | None = None
    structure: Literal["ach-matrix"] | None = None
    max_tokens: int = Field(1500, gt=0, le=16_000)

    def answer_type(self) -> type[BaseModel]:
        shape = dict(self.shape)
        if self.collects:
            shape["collect"] = [{"title": "text", "queries": ["text"]}]
        if self.reviews:
            shape["objections"] = ["text"]
        answer: type[BaseModel] = _type_of(shape, "Answer")
        return answer


class Playbook(BaseModel):
    name: str = Field(pattern=r"^\w[\w-]*$")
    description: str
    steps: list[Step] = []
    sections: dict[str, str] = {}
    """Text under a heading that names a stage or a step; all other text is under ''."""

    def guidance(self, stage: str) -> str:
        return "\n\n".join(filter(None, (self.sections.get(""), self.sections.get(stage))))

    @model_validator(mode="after")
    def _steps_fit_together(self) -> Self:
        known = list(INPUTS)
        for step in self.steps:
            if step.name in (*known, *STAGES):
                raise ValueError(f"the step name {step.name} is taken")
            if unknown := [name for name in (*step.sees, step.reviews) if name and name not in known]:
                raise ValueError(f"step {step.name} names {unknown[0]}, which is no input or earlier step")
            if "report" in (*step.sees, step.reviews) and step.when != "after_writing":
                raise ValueError(f"step {step.name} needs the report, so it must be after_writing")
            if not self.sections.get(step.name):
                raise ValueError(f"step {step.name} has no prompt under a '## {step.name}' heading")
            step.answer_type()
            known.append(step.name)
        return self


def discover(folder: Path | None = None) -> dict[str, Playbook]:
    """The built-in playbooks, then the deployment's own, which win on a shared name."""
    folders = [Path(playbooks.__file__).parent, *([folder] if folder else [])]
    found = (_load(file) for each in folders for file in sorted(each.glob("*.md")))
    return {playbook.name: playbook for playbook in found if playbook}


def _load(file: Path) -> Playbook | None:
    try:
        text = file.read_text(encoding="utf-8-sig")
        if not (parts := re.match(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)", text, re.DOTALL)):
            return None  # no front matter: a README or notes
        front = dict(yaml.load(parts[1], yaml.CSafeLoader))
        names = {*STAGES, *(step.get("name") for step in front.get("steps", []))}
        return Playbook.model_validate(front | {"sections": _sections(parts[2], names)})
    except ValidationError as error:
        path, reason = first_fault(error)
        cause = " ".join([*path, reason])
    except (OSError, ValueError, TypeError, AttributeError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
    raise FootnoteError(f"The playbook {file.name} cannot be used: {cause}.")


def _sections(body: str, names: set[str]) -> dict[str, str]:
    sections: dict[str, str] = {}
    for part in re.split(r"(?m)^(?=## )", body):
        heading, _, rest = part.partition("\n")
        name = heading.removeprefix("## ").strip().lower()
        key, text = (name, rest) if name in names else ("", part)
        sections[key] = f"{sections.get(key, '')}\n\n{text}".strip()
    return sections


def _type_of(shape: Any, name: str) -> Any:
    match shape:
        case dict():
            fields: dict[str, Any] = {key: (_type_of(part, key.title()), ...) for key, part in shape.items()}
            return create_model(name, **fields)
        case [item]:
            return list[_type_of(item, name)]  # type: ignore[misc]
        case str() if shape in _SCALARS:
            return _SCALARS[shape]
        case str() if "|" in shape:
            return Literal[tuple(choice.strip() for choice in shape.split("|"))]
    raise ValueError(f"{shape!r} in a schema is not text, number, boolean, a|b, a list of one, or a mapping")
