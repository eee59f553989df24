"""What a job has spent."""

from pydantic import BaseModel


class Spend(BaseModel):
    """One stage's use of one model, or of one source, whose name then stands in `model`."""

    stage: str
    model: str
    calls: int = 0
    tool_calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    usd: float = 0.0


class Usage(BaseModel):
    lines: list[Spend] = []
    seconds: float = 0.0
    """Running time, without waits and pauses."""
    priced: bool = True
    """False when a model's price is unknown: `usd` then leaves it out and the token cap governs."""

    @property
    def tokens(self) -> int:
        return sum(line.tokens_in + line.tokens_out for line in self.lines)

    @property
    def usd(self) -> float:
        return sum(line.usd for line in self.lines)

    @property
    def tool_calls(self) -> int:
        return sum(line.tool_calls for line in self.lines)
