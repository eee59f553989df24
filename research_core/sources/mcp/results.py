"""A tool's result as documents that can be quoted."""

import base64
import json
from typing import TYPE_CHECKING, Any

from mcp.types import CallToolResult, EmbeddedResource, TextContent, TextResourceContents

from research_core.errors import Unreadable
from research_core.sources.base import Document

if TYPE_CHECKING:
    from research_core.reading.reader import Reader

MAX_CHARACTERS = 2_000_000
PROSE = 200
"""A record with a field this long is a document of its own, not a row in a table."""


async def documents_of(result: CallToolResult, title: str, reader: "Reader") -> list[Document]:
    """Their `url` is left for the caller to set."""
    texts: list[str] = []
    documents: list[Document] = []
    for block in result.content:
        if isinstance(block, TextContent):
            texts.append(block.text)
        elif isinstance(block, EmbeddedResource) and isinstance(block.resource, TextResourceContents):
            texts.append(block.resource.text)
        elif isinstance(block, EmbeddedResource) and not isinstance(block.resource, TextResourceContents):
            name, kind = str(block.resource.uri).rpartition("/")[2], block.resource.mime_type or ""
            documents.append(await reader.read(_bytes(block.resource.blob), url=name, content_type=kind))
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    if sum(map(len, texts)) > MAX_CHARACTERS:
        raise Unreadable(f"The tool's result is longer than {MAX_CHARACTERS:,} characters.")
    return documents + await _from_texts([text for text in texts if text.strip()], title, reader)


async def _from_texts(texts: list[str], title: str, reader: "Reader") -> list[Document]:
    try:
        # The SDK sends a list as one block for each item.
        source = texts[0] if len(texts) == 1 else f"[{','.join(texts)}]"
        data = json.loads(source)
    except (ValueError, RecursionError):
        return [Document(url="", title=title, text="\n\n".join(texts))]
    records = _records(data)
    if records == [] or data in (None, {}, ""):
        return []
    if records and any(
        isinstance(value, str) and len(value) > PROSE for row in records for value in row.values()
    ):
        return [_from_record(record, title) for record in records]
    if not isinstance(data, dict | list):
        return [Document(url="", title=title, text=f"{title}: {source}")]
    document = await reader.read(
        source.encode(errors="replace"), url="result.json", content_type="application/json"
    )
    return [document.model_copy(update={"title": title})]


def _records(data: Any) -> list[dict[str, Any]] | None:
    if isinstance(data, dict):
        lists = [data[key] for key in ("result", "results", "items", "hits", "documents") if key in data]
        data = lists[0] if lists else [data]
    return data if isinstance(data, list) and all(isinstance(item, dict) for item in data) else None


def _from_record(record: dict[str, Any], title: str) -> Document:
    name = " ".join(str(record.get("title") or record.get("name") or title).split())[:300]
    paragraphs = [f"# {name}"]
    for key, value in record.items():
        if value == name:
            continue
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        paragraphs.append(text if len(text) > PROSE and isinstance(value, str) else f"{key}: {text}")
    return Document(url="", title=name, text="\n\n".join(paragraphs).encode(errors="replace").decode())


def _bytes(blob: str) -> bytes:
    try:
        return base64.b64decode(blob)
    except ValueError:
        raise Unreadable("The tool sent a file that is not valid base64.") from None
