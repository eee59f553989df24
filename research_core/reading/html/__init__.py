"""A web page: flattened into blocks, cut down to its main text, and described from its own metadata."""

from lxml import etree

from research_core.errors import Unreadable
from research_core.reading.html.blocks import flatten, join
from research_core.reading.html.main_text import main_blocks
from research_core.reading.parsed import Parsed, one_line

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)


def read_html(markup: str, url: str) -> Parsed:
    root = etree.fromstring(markup.encode(errors="replace"), _PARSER)
    if root is None:
        raise Unreadable("It has no text.")
    title = one_line(root.findtext(".//title") or "")
    return Parsed(title=title, text=join(main_blocks(*flatten(root))))
