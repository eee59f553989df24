"""RSS and Atom feeds, and other XML."""

from lxml import etree
from lxml.etree import _Element as Element

from research_core.errors import Unreadable
from research_core.reading.html import read_fragment
from research_core.reading.html.metadata import useful_links
from research_core.reading.parsed import Parsed, one_line

_PARSER = etree.XMLParser(
    encoding="utf-8", recover=True, resolve_entities=False, no_network=True, remove_comments=True
)


def read_feed(text: str, url: str) -> Parsed:
    root = _root(text)
    parts, links = [], []
    for entry in root.iter("{*}item", "{*}entry"):
        title = one_line(_field(entry, "title"))
        body = read_fragment(_field(entry, "encoded", "content", "description", "summary"), url)["text"]
        parts += [f"## {title}" if title else "", _field(entry, "pubDate", "published", "date"), body]
        if (link := entry.find("{*}link")) is not None:
            links.append((link.get("href") or link.text or "", title))
    title = root.findtext(".//{*}title") or ""
    return Parsed(text="\n\n".join(filter(None, parts)), title=title, links=useful_links(links, url))


def read_xml(text: str) -> Parsed:
    """A line for each element that holds text or attributes, under its name."""
    lines: list[str] = []

    def walk(element: Element) -> None:
        mixed = (element.text or "").strip() or any((child.tail or "").strip() for child in element)
        values = [f"{_local(str(name))}={value!s}" for name, value in element.items()]
        if line := one_line(" ".join([*values, "".join(element.itertext()) if mixed else ""])):
            lines.append(f"{_local(str(element.tag))}: {line}")
        for child in () if mixed else element.iterchildren("*"):
            walk(child)

    walk(_root(text))
    return Parsed(text="\n".join(lines))


def _root(text: str) -> Element:
    root = etree.fromstring(text.strip().encode(errors="replace"), _PARSER)
    if root is None:
        raise Unreadable("The XML is damaged and cannot be read.")
    return root


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _field(entry: Element, *names: str) -> str:
    texts = ("".join(found.itertext()).strip() for name in names for found in entry.iterfind(f"{{*}}{name}"))
    return next(filter(None, texts), "")
