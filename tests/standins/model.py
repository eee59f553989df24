"""An OpenAI-compatible server on loopback, driven by a function.

    async with ModelStandin(lambda request: {"answer": "yes"}) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        ...
        assert model.requests[0].name == "plan"

The function, plain or async, returns text, anything JSON (a pydantic model too), a `Completion`, or an
aiohttp response such as `error(429)`. Like a real server, it cuts answers at the limit asked for, refuses a
schema that strict mode forbids, and refuses a prompt past its context.
"""

import asyncio
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web
from pydantic_core import to_json

BYTES_PER_TOKEN = 4


def tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)


@dataclass
class Request:
    body: dict[str, Any]

    def _said(self, role: str) -> str:
        return "\n".join(m["content"] for m in self.body["messages"] if m["role"] == role)

    @property
    def system(self) -> str:
        return self._said("system")

    @property
    def user(self) -> str:
        return self._said("user")

    @property
    def text(self) -> str:
        return f"{self.system}\n{self.user}"

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def name(self) -> str:
        """The prompt's name, with `_` for `/`; empty for a call that wants plain text."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name", "")

    @property
    def schema(self) -> dict[str, Any] | None:
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def max_tokens(self) -> int | None:
        return self.body.get("max_completion_tokens") or self.body.get("max_tokens")


@dataclass
class Completion:
    text: str = ""
    finish: str = "stop"
    thinking_tokens: int = 0
    """Hidden reasoning, which uses up the limit first."""
    usage: bool = True
    message: dict[str, Any] = field(default_factory=dict)


def error(
    status: int, message: str = "failed", *, code: Any = None, retry_after: float | None = None, **fields
):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return web.json_response(
        {"error": {"message": message, "code": code, **fields}}, status=status, headers=headers
    )


def example(schema: dict[str, Any], root: dict[str, Any] | None = None) -> Any:
    """The emptiest value that fits a schema."""
    root = root or schema
    if "$ref" in schema:
        return example(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "enum" in schema:
        return schema["enum"][0]
    if "anyOf" in schema:
        return example(schema["anyOf"][-1], root)
    if schema.get("type") == "object":
        return {name: example(part, root) for name, part in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [example(schema["items"], root) for _ in range(schema.get("minItems", 0))]
    number = schema.get("minimum", 0)
    return {"string": "", "boolean": False, "integer": number, "number": number}.get(schema.get("type"))


def strict_fault(node: Any) -> str | None:
    if not isinstance(node, dict) or not node.keys() & {"type", "anyOf", "$ref"}:
        return "schema must have a 'type' key"
    if banned := node.keys() & {"allOf", "oneOf", "not", "if", "default", "prefixItems"}:
        return f"{min(banned)} is not permitted"
    properties = node.get("properties", {})
    if node.get("type") == "object":
        if node.get("additionalProperties") is not False:
            return "'additionalProperties' is required to be supplied and to be false"
        if set(node.get("required", [])) != set(properties):
            return "'required' is required to include every key in properties"
    parts = [*properties.values(), *node.get("$defs", {}).values(), *node.get("anyOf", [])]
    return next(filter(None, map(strict_fault, parts + ([node["items"]] if "items" in node else []))), None)


class ModelStandin:
    def __init__(
        self,
        respond: Callable[[Request], Any] = lambda request: (
            example(request.schema) if request.schema else "OK"
        ),
        *,
        models: tuple[str, ...] = ("standin",),
        kind: Literal["plain", "ollama", "llamacpp", "vllm"] = "plain",
        context: int = 128_000,
        key: str | None = None,
        rejects: tuple[str, ...] = (),
        port: int = 0,
    ) -> None:
        self.respond, self.models, self.kind, self.context = respond, models, kind, context
        self.key, self.rejects, self.port = key, rejects, port
        self.requests: list[Request] = []
        self.billed_tokens = 0
        self.in_flight = self.most_in_flight = 0
        self._loaded: list[str] = []

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def env(self) -> dict[str, str]:
        return {"OPENAI_BASE_URL": self.url} | ({"OPENAI_API_KEY": self.key} if self.key else {})

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_get("/v1/models", self._list)
        if self.kind == "llamacpp":
            app.router.add_get("/props", self._properties)
        if self.kind == "ollama":
            app.router.add_get("/api/ps", self._running)
            app.router.add_post("/api/generate", self._load)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def _bad_key(self, http):
        given = http.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return error(401, f"Incorrect API key provided: {given}", code="invalid_api_key")
        return None

    async def _list(self, http):
        if (refusal := self._bad_key(http)) is not None:
            return refusal
        extra = {"owned_by": "library" if self.kind == "ollama" else self.kind}
        if self.kind == "vllm":
            extra["max_model_len"] = self.context
        return web.json_response({"object": "list", "data": [{"id": name, **extra} for name in self.models]})

    async def _properties(self, _):
        return web.json_response({"default_generation_settings": {"n_ctx": self.context}, "total_slots": 1})

    async def _running(self, _):
        return web.json_response(
            {"models": [{"name": n, "context_length": self.context} for n in self._loaded]}
        )

    async def _load(self, http):
        self._loaded.append((await http.json())["model"])
        return web.json_response({"done": True, "done_reason": "load"})

    def _refusal(self, request: Request):
        if request.model not in self.models:
            return error(404, f"The model `{request.model}` does not exist", code="model_not_found")
        for name in self.rejects:
            if name in request.body:
                message = f"Unsupported parameter: '{name}' is not supported with this model."
                return error(400, message, code="unsupported_parameter", param=name)
        strict = request.schema and request.body["response_format"]["json_schema"].get("strict")
        if strict and (fault := strict_fault(request.schema)):
            return error(400, f"Invalid schema for response_format: {fault}", param="response_format")
        if self.kind != "ollama" and tokens(request.text) + (request.max_tokens or 0) > self.context:
            message = f"This model's maximum context length is {self.context} tokens."
            return error(400, message, code="context_length_exceeded")
        return None

    async def _chat(self, http):
        request = Request(await http.json())
        self.requests.append(request)
        for refusal in (self._bad_key(http), self._refusal(request)):
            if refusal is not None:
                return refusal
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            answer = self.respond(request)
            answer = await answer if inspect.isawaitable(answer) else answer
        finally:
            self.in_flight -= 1
        if isinstance(answer, web.StreamResponse):
            return answer
        if not isinstance(answer, Completion):
            answer = Completion(answer if isinstance(answer, str) else to_json(answer).decode())
        return await self._complete(http, request, answer)

    async def _complete(self, http, request: Request, answer: Completion):
        limit = request.max_tokens or self.context
        thought = min(answer.thinking_tokens, limit)
        text, finish = answer.text, answer.finish
        if answer.thinking_tokens + tokens(text) > limit:
            text, finish = (
                text.encode()[: (limit - thought) * BYTES_PER_TOKEN].decode(errors="ignore"),
                "length",
            )
        read, written = tokens(request.text), thought + tokens(text)
        self.billed_tokens += read + written
        usage = {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "completion_tokens_details": {"reasoning_tokens": thought},
        }
        if not request.body.get("stream"):
            message = {"role": "assistant", "content": text, **answer.message}
            choice = {"index": 0, "message": message, "finish_reason": finish}
            return web.json_response({"choices": [choice], "usage": usage if answer.usage else None})
        chunks = [{"choices": [{"delta": {"content": text[at : at + 24]}}]} for at in range(0, len(text), 24)]
        chunks.append({"choices": [{"delta": answer.message, "finish_reason": finish}]})
        if answer.usage and request.body.get("stream_options", {}).get("include_usage"):
            chunks.append({"choices": [], "usage": usage})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(http)
        for chunk in chunks:
            await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
            await asyncio.sleep(0)
        await response.write(b"data: [DONE]\n\n")
        return response
