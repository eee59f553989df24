"""A scripted model for the conversation's two prompts, to drive `ModelStandin`.

    ModelStandin(Interviewer(otherwise=researcher))

It asks `questions` one by one and then writes a brief from all that was said. "Hello" and "thanks" are small
talk, and a request that begins "What is" is a quick question.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from research_core.catalogue import guess_language
from tests.standins.model import Request, error

QUESTIONS = [
    {"text": "What decision is this for?", "options": ["Choosing one", "Just curious"]},
    {"text": "Which region matters?", "options": ["Europe", "Worldwide"]},
]


@dataclass
class Interviewer:
    questions: list[dict] = field(default_factory=lambda: list(QUESTIONS))
    brief: dict = field(default_factory=dict)
    """Fields to put in every brief."""
    routes: dict[str, str | dict] = field(default_factory=dict)
    """A later message that holds a key is given that kind, or that whole answer."""
    otherwise: Callable[[Request], Any] = lambda request: error(400, f"no script for {request.name}")

    def __call__(self, request: Request) -> Any:
        if request.name == "interview":
            return self._interview(request.user)
        return self._route(request.user) if request.name == "route" else self.otherwise(request)

    def _interview(self, prompt: str) -> dict:
        said = re.findall(r"^Person: (.*)", prompt, re.MULTILINE)
        asked = len(re.findall(r"^Footnote: ", prompt, re.MULTILINE))
        move = {"language": guess_language(said[0])}
        free = "Ask nothing more." not in prompt and "The brief that was shown" not in prompt
        if free and re.match(r"hello|thanks", said[-1], re.IGNORECASE):
            return move | {"kind": "chat", "text": "Hello! What shall I look into?"}
        if free and said[0].startswith("What is"):
            return move | {"kind": "quick"}
        if free and asked < len(self.questions):
            return move | {"kind": "ask"} | self.questions[asked]
        brief = {
            "question": said[0],
            "criteria": ["What the sources say"],
            "angles": [said[0][:40]],
            "scope": "; ".join(said[1:]),
        }
        return move | {"kind": "brief", "brief": brief | self.brief}

    def _route(self, prompt: str) -> dict:
        about, _, text = prompt.rpartition("\nThe message is ")[2].partition(":\n")
        for words, route in self.routes.items():
            if words in text:
                return route if isinstance(route, dict) else {"kind": route}
        if "It is waiting on:" in prompt:
            return {"kind": "answer"}
        if "files attached" in about or "http" in text:
            return {"kind": "material"}
        if about.startswith("not addressed"):
            return {"kind": "aside"}
        return {"kind": "follow_up" if text.endswith("?") else "correction"}
