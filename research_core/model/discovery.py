"""Asking a server which models it serves, how much they can read and how many requests it takes."""

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, Field, ValidationError

from research_core.errors import Refused
from research_core.model.failures import Failure
from research_core.model.settings import DEFAULT_OPENAI_MODEL, ModelSettings

if TYPE_CHECKING:
    from research_core.model.wire import Wire

T = TypeVar("T", bound=BaseModel)
_LOOK_UP_SECONDS = 10
_OLLAMA_DEFAULT_CONTEXT = 4096
_MOST_TO_CHOOSE_FROM = 20


@dataclass(frozen=True)
class Served:
    name: str
    context: int | None = None
    slots: int | None = None
    self_hosted: bool = False


class _Listed(BaseModel):
    id: str = Field(validation_alias=AliasChoices("id", "name"))
    owned_by: str | None = None
    context: int | None = Field(
        None, validation_alias=AliasChoices("max_model_len", "context_length", "context_window")
    )


class _Listing(BaseModel):
    data: list[_Listed] | None


class _OllamaLoaded(BaseModel):
    models: list[_Listed]


class _LlamaProperties(BaseModel):
    context: int | None = Field(None, validation_alias=AliasPath("default_generation_settings", "n_ctx"))
    total_slots: int | None = None


async def discover(wire: "Wire", settings: ModelSettings, name: str | None) -> Served:
    """With no `name`, the server's own model. Raises `Failure` when the server cannot say for now."""
    if name and settings.is_openai:
        return Served(name)
    root = settings.url.removesuffix("/v1")
    listing = await _ask(wire, "/models", _Listing, needed=name is None)
    models = {model.id: model for model in (listing and listing.data) or []}
    name = name or _choose(list(models), settings)
    # llama.cpp answers to any name.
    listed = models.get(name) or next((m for m in models.values() if m.owned_by == "llamacpp"), None)
    if listed and listed.context:
        return Served(name, listed.context, self_hosted=listed.owned_by == "vllm")
    if listed and listed.owned_by == "llamacpp":
        found = await _ask(wire, f"{root}/props", _LlamaProperties) or _LlamaProperties()
        return Served(name, found.context, found.total_slots, self_hosted=True)
    if listed and ":" not in listed.id and listed.owned_by != "library":
        return Served(name)  # Not Ollama, which gives every name a tag: that saves asking.
    if loaded := await _ask(wire, f"{root}/api/ps", _OllamaLoaded):
        # Only a loaded model shows the context that Ollama really gave it; an empty request loads it.
        if not _context_in(loaded, name):
            await _ask(
                wire, f"{root}/api/generate", _OllamaLoaded, {"model": name}, settings.footnote_model_timeout
            )
            loaded = await _ask(wire, f"{root}/api/ps", _OllamaLoaded) or loaded
        return Served(name, _context_in(loaded, name) or _OLLAMA_DEFAULT_CONTEXT, slots=2, self_hosted=True)
    return Served(name)


def _context_in(loaded: _OllamaLoaded, name: str) -> int | None:
    return next((model.context for model in loaded.models if model.id in (name, f"{name}:latest")), None)


def _choose(names: list[str], settings: ModelSettings) -> str:
    if DEFAULT_OPENAI_MODEL in names:
        return DEFAULT_OPENAI_MODEL
    chatting = [
        name for name in names if not any(kind in name.lower() for kind in ("embed", "rerank", "whisper"))
    ]
    if not 0 < len(chatting) <= _MOST_TO_CHOOSE_FROM:
        raise Refused(
            f"The model server at {settings.host} lists {len(chatting) or 'no'} chat models; "
            "name the one to use in FOOTNOTE_MODEL."
        )
    return chatting[0]


async def _ask(
    wire: "Wire",
    url: str,
    answer: type[T],
    body: dict[str, Any] | None = None,
    seconds: float = _LOOK_UP_SECONDS,
    *,
    needed: bool = False,
) -> T | None:
    """None when this kind of server has no such page."""
    try:
        async with asyncio.timeout(seconds):
            data = await wire.look_up(url, body)
        return answer.model_validate(data)
    except TimeoutError:
        if needed:
            raise Failure(None, f"did not answer within {seconds:g} seconds") from None
    except ValidationError:
        if needed:
            raise Failure(200, "no list of models") from None
    except Failure as failure:
        if needed or failure.status in (None, 503):
            raise
    return None
