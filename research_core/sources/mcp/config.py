"""The usual `mcpServers` file, with keys of our own: `guide`, `tools`, `paid` and `fee_usd`."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from research_core.errors import FootnoteError, first_fault

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class ServerConfig(BaseModel):
    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: str = ""
    args: list[str] = Field([], repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: str | None = None
    url: str = Field("", repr=False, pattern=r"^(https?://|\$\{)")
    headers: dict[str, str] = Field({}, repr=False)
    disabled: bool = False
    guide: str = ""
    tools: list[str] | None = Field(
        None, validation_alias=AliasChoices("tools", "allowedTools", "allowed_tools")
    )
    paid: bool = False
    fee_usd: float = Field(0.0, ge=0)

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        return self

    def filled(self, variables: Mapping[str, str | None]) -> Self:
        """With each `${NAME}` or `${NAME:-default}` replaced, so that secrets can stay out of the file."""

        def value(match: re.Match[str]) -> str:
            if (found := variables.get(match[1]) or match[2]) is None:
                raise FootnoteError(f"The FOOTNOTE_MCP_CONFIG file uses {match[1]}, which is not set.")
            return found

        update: dict[str, object] = {
            "command": _VARIABLE.sub(value, self.command),
            "url": _VARIABLE.sub(value, self.url),
            "args": [_VARIABLE.sub(value, argument) for argument in self.args],
            "env": {name: _VARIABLE.sub(value, text) for name, text in self.env.items()},
            "headers": {name: _VARIABLE.sub(value, text) for name, text in self.headers.items()},
        }
        return self.model_copy(update=update)


class _File(BaseModel):
    servers: dict[str, ServerConfig] = Field(validation_alias=AliasChoices("mcpServers", "servers"))


def read_config(path: Path) -> dict[str, ServerConfig]:
    problem = "The FOOTNOTE_MCP_CONFIG file"
    try:
        servers = _File.model_validate(json.loads(path.read_bytes())).servers
    except OSError as error:
        raise FootnoteError(f"{problem} cannot be read: {error.strerror}.") from None
    except ValidationError as error:
        where, reason = first_fault(error)
        place = ".".join(where) or "its top level"
        raise FootnoteError(f"{problem} is wrong at {place}: {reason}.") from None
    except ValueError as error:
        raise FootnoteError(f"{problem} is not JSON: {error}.") from None
    variables = {**dotenv_values(".env", encoding="utf-8-sig"), **os.environ}
    return {name: server.filled(variables) for name, server in servers.items() if not server.disabled}
