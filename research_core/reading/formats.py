"""Chooses the parser for some bytes."""

from w3lib.encoding import html_to_unicode

from research_core.errors import Unreadable
from research_core.reading.parsed import Parsed


def parse(content: bytes, url: str, content_type: str) -> Parsed:
    text = html_to_unicode(content_type, content)[1]
    if "html" in content_type or url.endswith("html"):
        from research_core.reading.html import read_html

        parsed = read_html(text, url)
    else:
        parsed = Parsed(text=text)
    if not parsed["text"]:
        raise Unreadable("It has no text.")
    parsed["title"] = parsed.get("title") or url
    return parsed
