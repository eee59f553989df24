"""The links, files and pasted text that a message brings."""

import re

from bots.conversation.settings import MAX_MATERIALS
from bots.conversation.turn import Declined, Turn
from bots.conversation.words import clip
from research_core.brief import Material
from research_core.errors import FootnoteError, Unreadable
from research_core.report.markdown import escape

PASTED_CHARS = 2_000
"""A longer message is kept whole as a document, so that no summary of it loses anything."""
_EXCERPT_CHARS = 1_500
_LINK = re.compile(r"https?://[^\s<>\"`，。；、（）「」“”]+", re.IGNORECASE)


def links_in(text: str) -> list[str]:
    links = (link.rstrip(".,;:!?'") for link in _LINK.findall(text))
    return list(dict.fromkeys(link if "(" in link else link.rstrip(")") for link in links))


def brings_material(turn: Turn) -> bool:
    message = turn.message
    return bool(message.attachments or links_in(message.text) or len(message.text) > PASTED_CHARS)


async def collect(turn: Turn) -> list[Material]:
    """Stores the files. Stated sizes are checked before anything is downloaded."""
    message, most_mb = turn.message, turn.services.settings.footnote_max_attachment_mb
    if len(message.attachments) > MAX_MATERIALS:
        raise Declined(turn.words("too_many_files", limit=MAX_MATERIALS))

    def check(name: str, size: int) -> None:
        if size > most_mb * 2**20:
            raise Declined(turn.words("file_too_big", name=clip(name, 80), limit=most_mb))

    for attachment in message.attachments:
        check(attachment.name, attachment.size or 0)
    materials = []
    for attachment in message.attachments:
        try:
            content = await turn.platform.download(attachment)
        except Unreadable as error:
            raise Declined(escape(str(error))) from None
        check(attachment.name, len(content))
        materials.append(Material(name=clip(attachment.name, 200), file=await turn.store.files.put(content)))
    if len(message.text) > PASTED_CHARS:
        materials.append(Material(name=turn.words.plain("pasted"), text=message.text))
    links = [Material(url=link) for link in links_in(message.text)]
    if len(materials + links) <= MAX_MATERIALS:
        return materials + links
    if len(message.text) > PASTED_CHARS:  # A pasted document's own links are not requests to read them.
        return materials
    raise Declined(turn.words("too_many_files", limit=MAX_MATERIALS))


async def excerpts(turn: Turn, materials: list[Material]) -> list[str]:
    """How each file begins, so that the interview does not ask what it says."""
    found = []
    for material in materials:
        if material.file:
            content = await turn.store.files.get(material.file)
            try:
                document = await turn.toolkit.reader.read(content, url=material.name)
            except FootnoteError as error:
                found.append(f"Attachment {material.name} cannot be read: {error}")
            else:
                found.append(f"Attachment {material.name}: {document.text[:_EXCERPT_CHARS]}")
    return found
