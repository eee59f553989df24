"""The openai library at its thinnest: plain JSON in and out, and its exceptions turned into `Failure`.

Its typed `create` walks every parameter and builds response models on each call, and validates nothing.
Importing this module takes most of a second, so `ModelServer` does it in a thread.
"""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import openai
from pydantic import BaseModel, NonNegativeInt, ValidationError

from research_core.model.failures import Failure
from research_core.model.prices import Tokens
from research_core.model.reply import Reply
from research_core.model.settings import ModelSettings

_CONNECT_SECONDS = 10
_MAX_CHARACTERS_PER_TOKEN = 32


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Completion(BaseModel):
    """A whole answer, or one chunk of a stream."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class Wire:
    def __init__(self, settings: ModelSettings) -> None:
        self._client = openai.AsyncOpenAI(
            api_key=settings.openai_api_key.get_secret_value() if settings.openai_api_key else "none",
            base_url=settings.url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        )

    async def close(self) -> None:
        await self._client.close()

    async def look_up(self, url: str, body: dict[str, Any] | None = None) -> object:
        with _translated():
            if body is None:
                return await self._client.get(url, cast_to=object)
            return await self._client.post(url, cast_to=object, body=body)

    async def complete(self, body: dict[str, Any], room: int, on_text: Callable[[str], None] | None) -> Reply:
        reply = Reply()
        # Encoded here because page text can hold lone surrogates, which the library cannot send.
        content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        with _translated():
            if body.get("stream"):
                await self._stream(content, room, reply, on_text)
            else:
                _absorb(await self._client.post("/chat/completions", cast_to=object, content=content), reply)
        if reply.finish is None:
            raise Failure(None, "broke off its answer", paid=bool(reply.text))
        return reply

    async def _stream(
        self, content: bytes, room: int, reply: Reply, on_text: Callable[[str], None] | None
    ) -> None:
        stream = await self._client.post(
            "/chat/completions",
            cast_to=object,
            content=content,
            stream=True,
            stream_cls=openai.AsyncStream[object],
        )
        async with stream:
            if "event-stream" not in stream.response.headers.get("content-type", ""):
                _absorb(json.loads(await stream.response.aread()), reply)
                return
            async for chunk in stream:
                _absorb(chunk, reply)
                if on_text and reply.text:
                    on_text(reply.text)
                if len(reply.text) > room * _MAX_CHARACTERS_PER_TOKEN:
                    reply.finish = "length"
                    return


def _absorb(data: object, reply: Reply) -> None:
    completion = _Completion.model_validate(data)
    choice = completion.choices[0] if completion.choices else _Choice()
    if error := completion.error or choice.error or (choice.finish_reason == "error" and "generation failed"):
        raise _failure(None, error, paid=bool(reply.text))
    if message := choice.message or choice.delta:
        reply.text += message.text.encode(errors="replace").decode()
        reply.declined |= bool(message.refusal)
        reply.reasoned |= bool(message.reasoning or message.reasoning_content)
    reply.finish = choice.finish_reason or reply.finish or ("stop" if choice.message else None)
    reply.declined |= reply.finish == "content_filter"
    if (usage := completion.usage) and usage.prompt_tokens:
        cache = usage.prompt_tokens_details or _Details()
        # Gemini counts thinking in the total alone.
        written = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - usage.prompt_tokens)
        reply.tokens = Tokens(
            usage.prompt_tokens, written, cache.cached_tokens or 0, cache.cache_write_tokens or 0
        )
        reply.reasoned |= bool((usage.completion_tokens_details or _Details()).reasoning_tokens)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        wait = _seconds(error.response.headers.get("retry-after", ""))
        raise _failure(error.status_code, error.body, retry_after=wait) from None
    except openai.APIConnectionError as error:
        if type(error.__cause__).__name__.startswith("Connect"):
            raise Failure(None, "cannot be reached; check that it is running, and OPENAI_BASE_URL") from None
        raise Failure(None, "dropped the connection", paid=True) from None
    except openai.APIError as error:
        raise _failure(None, error.body, paid=True) from None
    except (ValidationError, json.JSONDecodeError, UnicodeDecodeError):
        raise Failure(502, "its reply is not a chat completion; check OPENAI_BASE_URL") from None


def _failure(
    status: int | None, error: object, *, retry_after: float | None = None, paid: bool = False
) -> Failure:
    """With no `status`, the error came inside a 200, and its own code stands in."""
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    fields = error if isinstance(error, dict) else {"message": error or ""}
    code = " ".join(
        f"{name} {fields[name]}" for name in ("code", "type", "param", "n_ctx") if fields.get(name)
    )
    if status is None:
        own = str(fields.get("code"))
        by_kind = 400 if "invalid_" in code or "not_found" in code else 502
        status = int(own) if len(own) == 3 and own.isdecimal() else by_kind
    text = str(fields.get("message", fields.get("detail", error)))
    return Failure(status, text, code=code, retry_after=retry_after, paid=paid)


def _seconds(header: str) -> float | None:
    try:
        seconds = float(header)
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
