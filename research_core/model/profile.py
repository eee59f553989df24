"""What this process has learnt about one model, and the request that follows from it."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from research_core.model.failures import Failure
from research_core.model.reply import Reply, without_thinking
from research_core.model.schema import Shape
from research_core.prompting import Prompt
from research_core.tokens import count_tokens

REASONING_MODELS = re.compile(r"(^|/)(o\d|gpt-([5-9]|oss)|gemini-(2\.5|[3-9]))|deepseek-r|qwq|thinking", re.I)
_FRAMING_TOKENS = 48
"""What a chat template adds."""
_MAX_DENSITY = 4.0
_DENSITY_DECAY = 0.99
_UNKNOWN_PARAMETER = (
    "unsupported|not support|unrecogni|unknown|unexpected|not permitted|not allowed|instead|extra"
)
_SHAPE_REQUEST = "Reply with one JSON object and nothing else. It must fit this JSON schema:"


@dataclass
class Profile:
    name: str
    context: int
    reasons: bool = False
    ignores_schemas: bool = False
    rejected: set[str] = field(default_factory=set)
    max_output: float = math.inf
    density: float = 1.0
    """The most tokens that the server has lately counted for each one of ours."""

    def prompt_tokens(self, counted: int) -> int:
        return math.ceil(counted * self.density) + _FRAMING_TOKENS

    def request(
        self, prompt: Prompt, shape: Shape | None, room: int, effort: str | None, *, stream: bool
    ) -> dict[str, Any]:
        system = prompt.system
        if shape and (self.ignores_schemas or "response_format" in self.rejected):
            system = f"{system}\n\n{_SHAPE_REQUEST}\n{shape.text}"
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt.user}]
        if "system" in self.rejected or not prompt.user:
            messages = [{"role": "user", "content": f"{system}\n\n{prompt.user}".strip()}]
        # Ollama ignores the newer name, and OpenAI's reasoning models reject the older.
        limit = "max_completion_tokens" if "max_tokens" in self.rejected else "max_tokens"
        body: dict[str, Any] = {limit: room}
        if shape:
            name = re.sub(r"[^A-Za-z0-9_-]", "_", prompt.name)[:64] or "answer"
            described = {"name": name, "strict": shape.strict, "schema": shape.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        if effort:
            body["reasoning_effort"] = effort
        if stream and "stream" not in self.rejected:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        accepted = {name: value for name, value in body.items() if name not in self.rejected}
        return {"model": self.name, "messages": messages, **accepted}

    def learn_from_reply(self, reply: Reply, counted: int) -> None:
        self.reasons |= reply.reasoned or without_thinking(reply.text) != reply.text.strip()
        if reply.tokens and counted > 200:
            seen = (reply.tokens.read - _FRAMING_TOKENS) / counted
            self.density = min(_MAX_DENSITY, max(1.0, seen, self.density * _DENSITY_DECAY))

    def learn_from_failure(self, failure: Failure, body: dict[str, Any], room: int) -> bool:
        """Whether the next request will differ in a way that may mend it."""
        if failure.overflow:
            if failure.context is None:
                return False
            self.context = min(self.context, failure.context)
            return room + count_request(body) > self.context
        name = failure.rejected([*body, body["messages"][0]["role"]])
        if name in ("max_tokens", "max_completion_tokens") and not failure.says(_UNKNOWN_PARAMETER):
            most = failure.number_after("at most|less than or equal to|>|<=|maximum (?:value|of)")
            self.max_output = min(self.max_output, most or math.inf)
            return self.max_output < room
        if name == "max_completion_tokens":
            # Never neither: an answer without a limit could pass the cap.
            self.rejected.discard("max_tokens")
        elif name:
            self.rejected.add(name)
        return name is not None


def count_request(body: dict[str, Any]) -> int:
    schema = body.get("response_format", "")
    return count_tokens(str(schema)) + sum(count_tokens(message["content"]) for message in body["messages"])
