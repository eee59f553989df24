"""A web page: flattened into blocks, cut down to its main text, and described from its own metadata."""

from lxml import etree
from lxml.etree import _Element as Element

from research_core.reading.html.blocks import Block, flatten, join
from research_core.reading.html.main_text import main_blocks
from research_core.reading.html.metadata import describe, useful_links
from research_core.reading.html.walls import check_page, signs_of
from research_core.reading.parsed import Parsed

LONGEST_ABSTRACT_PAGE = 7000

_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)


def read_html(markup: str, url: str) -> Parsed:
    root = _tree(markup)
    parsed, base, signs = describe(root, url), root.find(".//base[@href]"), signs_of(root, markup)
    everything, page = flatten(root)
    blocks, link_lists = main_blocks(everything, page)
    teaser = check_page(parsed["title"], blocks, everything, signs)
    parsed["text"] = join(blocks)
    parsed["links"] = useful_links(
        _links(blocks + link_lists), url, "" if base is None else base.get("href", "")
    )
    parsed["abstract_only"] = teaser or (
        parsed["abstract_only"] and len(parsed["text"]) < LONGEST_ABSTRACT_PAGE
    )
    return parsed


def read_fragment(markup: str, url: str) -> Parsed:
    """For markup that is all content."""
    blocks, _ = flatten(_tree(markup))
    return Parsed(text=join(blocks), links=useful_links(_links(blocks), url))


def _tree(markup: str) -> Element:
    # The parser would drop what follows a closing tag that comes too early; browsers do not.
    markup = markup.replace("</html>", "").replace("</body>", "")
    root = etree.fromstring(markup.encode(errors="replace") or b" ", _PARSER)
    return etree.Element("html") if root is None else root


def _links(blocks: list[Block]) -> list[tuple[str, str]]:
    return [link for block in blocks for link in block.links]
