"""Flattens a page into blocks of text, remembering which element holds which run of blocks."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from lxml import etree
from lxml.etree import _Element as Element

from research_core.reading.grid import check_size, has_header
from research_core.reading.html.inline import formula, raised_or_lowered, text_in
from research_core.reading.html.roles import Role, aside_label, role_of
from research_core.reading.parsed import fenced, one_line, table

Kind = Literal["text", "heading", "item", "code", "table"]

_NO_TEXT = (
    "title script style noscript template svg iframe object canvas button select textarea video audio rt"
)
_PLAIN = "b i em strong u font code tt kbd var samp abbr acronym cite q mark small big nobr wbr ins img"
_INLINE_TAGS = "a span time label sup sub s del strike dfn bdi ruby math data"
_INLINE = frozenset(_INLINE_TAGS.split())
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_LAYOUT_SIGNS = etree.XPath("boolean(.//h1 | .//h2 | .//h3 | .//td//table//tr[3] | .//td[p[6] or br[15]])")
_ROWS = etree.XPath("tr | thead/tr | tbody/tr | tfoot/tr | form/tr")
_WIDEST_SPAN = 100


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str
    linked: int
    """How much of its size is in links."""
    links: list[tuple[str, str]]
    mark: str = ""
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = size_of(self.text)

    @property
    def is_link(self) -> bool:
        return self.linked > 0.7 * self.size and self.kind != "table"


def size_of(text: str) -> int:
    """A length that is fair to Chinese and Japanese, which say more with each character."""
    return len(text) if text.isascii() else max(len(text), len(text.encode(errors="replace")) * 2 // 3)


@dataclass(slots=True)
class Box:
    tag: str
    name: str
    role: Role
    start: int
    end: int = 0
    children: list["Box"] = field(default_factory=list)


def flatten(root: Element) -> tuple[list[Block], Box]:
    """Changes the tree: tags that mean nothing here are removed in C before it is walked in Python."""
    for head in root.findall("head"):
        head.tag = "div"  # After an unknown tag, the parser leaves the page's text in the head.
    etree.strip_elements(root, *_NO_TEXT.split(), with_tail=False)
    for code in list(root.iter("pre")):
        for line_break in code.iter("br"):
            line_break.text = "\n"
        for line in code.iter("div"):
            line.tail = line.tail or "\n"
        etree.strip_tags(code, "span", "a")
    etree.strip_tags(root, *_PLAIN.split())
    writer, page = _Writer(), Box("", "", "", 0)
    writer.block(root, page)
    page.end = len(writer.blocks)
    return writer.blocks, page


def join(blocks: list[Block]) -> str:
    parts = [blocks[0].mark + blocks[0].text] if blocks else []
    for before, block in pairwise(blocks):
        parts += ["\n" if before.kind == block.kind == "item" else "\n\n", block.mark, block.text]
    return "".join(parts)


class _Writer:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._parts: list[str] = []
        self._links: list[tuple[str, str]] = []
        self._linked = 0
        self._in_link = False
        self._mark = ""
        self._lists: list[int | None] = []

    def _flush(self) -> None:
        if not self._parts:
            return
        if text := one_line("".join(self._parts)):
            kind: Kind = "heading" if self._mark.startswith("#") else "item" if self._mark else "text"
            linked = size_of(text) if self._in_link else min(self._linked, size_of(text))
            self.blocks.append(Block(kind, text, linked, self._links, self._mark))
            self._mark = ""
        self._parts, self._links, self._linked = [], [], 0

    def _contents(self, element: Element, box: Box) -> None:
        if element.text:
            self._parts.append(element.text)
        for child in element:
            if child.tag in _INLINE:
                self._inline(child, box)
            elif child.tag != "br":
                self.block(child, box)
            elif self._mark.startswith("#"):
                self._parts.append(" ")
            else:
                self._flush()
            if child.tail:
                self._parts.append(child.tail)

    def _inline(self, element: Element, box: Box) -> None:
        tag = element.tag
        role = role_of(element)
        if role == "hidden":
            return
        if tag in ("sup", "sub"):
            self._parts.append(raised_or_lowered(element, self._parts[-1][-1:] if self._parts else ""))
        elif tag == "math":
            self._parts.append(formula(element))
        elif tag in ("s", "del", "strike"):
            self._parts.append(f"[struck out: {text}]" if (text := one_line(text_in(element))) else "")
        elif tag == "a" and (target := element.get("href")):
            label = one_line(text_in(element))
            if label in ("¶", "#", "§") and target.startswith("#"):
                return
            self._links.append((target, label))
            outer, self._in_link = self._in_link, True
            self._contents(element, box)
            self._in_link = outer
            self._linked += size_of(label) if self._parts else 0
        elif role == "furniture" and not "".join(self._parts).strip() and not (element.tail or "").strip():
            self.block(element, box)
        else:
            self._contents(element, box)

    def block(self, element: Element, parent: Box) -> None:
        self._flush()
        tag = str(element.tag)
        box = Box(tag, element.get("class", ""), role_of(element), len(self.blocks))
        if tag == "pre":
            if code := text_in(element).strip("\r\n").rstrip():
                self.blocks.append(Block("code", fenced(code), 0, []))
        elif label := aside_label(element):
            self.blocks.append(Block("text", f"{label}:", 0, []))
        elif tag != "table" or not self._table(element, box):
            self._container(element, box)
        box.end = len(self.blocks)
        if box.end > box.start:
            parent.children.append(box)

    def _container(self, element: Element, box: Box) -> None:
        tag = box.tag
        if tag in ("ul", "ol"):
            self._lists.append(_number(element.get("start"), 1) if tag == "ol" else None)
        elif tag == "li":
            number = self._lists[-1] if self._lists else None
            indent = "  " * min(max(len(self._lists) - 1, 0), 6)
            self._mark = indent + ("- " if number is None else f"{number}. ")
            if number is not None:
                self._lists[-1] = number + 1
        elif tag in _HEADINGS:
            self._mark = _HEADINGS[tag]
        elif tag == "dt" and element.get("id"):
            self._mark = _HEADINGS["h6"]  # A manual's entry: what follows makes sense only under its name.
        self._contents(element, box)
        self._flush()
        if tag in ("ul", "ol"):
            self._lists.pop()
        elif tag in ("li", "dt") or tag in _HEADINGS:
            self._mark = ""

    def _table(self, element: Element, box: Box) -> bool:
        """Writes a table of data; false for one that only lays out the page."""
        rows = _ROWS(element)
        if len(rows) < 2 or element.get("role") == "presentation" or _LAYOUT_SIGNS(element):
            return False
        grid: list[list[str]] = []
        links: list[tuple[str, str]] = []
        hanging: dict[int, tuple[str, int]] = {}
        header_rows = 0
        for row in rows:
            cells = [cell for cell in row if cell.tag in ("td", "th")]
            line = _row(cells, hanging, links)
            if not any(line):
                continue
            only_headers = all(cell.tag == "th" or not text_in(cell) for cell in cells)
            names = row.getparent().tag == "thead" or only_headers
            header_rows += names and header_rows == len(grid)
            grid.append(line)
        if not grid:
            return False
        width = max(map(len, grid))
        check_size(width * len(grid))
        grid = [line + [""] * (width - len(line)) for line in grid]
        if 1 < header_rows < len(grid):
            columns = zip(*grid[:header_rows], strict=True)
            grid[:header_rows] = [[" ".join(dict.fromkeys(column)) for column in columns]]
        for caption in element.iterchildren("caption"):
            self.block(caption, box)
        linked = sum(size_of(label) for _, label in links)
        # With no header cells the first row is judged by its words; with some at its side, it names nothing.
        header = header_rows > 0 or (rows[-1].find("th") is None and has_header(grid))
        self.blocks.append(Block("table", table(grid, header=header), linked, links))
        return True


def _row(
    cells: list[Element], hanging: dict[int, tuple[str, int]], links: list[tuple[str, str]]
) -> list[str]:
    """A cell that spans rows or columns is repeated in each, so that a row can be quoted alone."""
    line: list[str] = []

    def fill_from_above() -> None:
        while len(line) in hanging:
            text, left = hanging.pop(len(line))
            if left > 1:
                hanging[len(line)] = (text, left - 1)
            line.append(text)

    for cell in cells:
        fill_from_above()
        text = _cell(cell, links)
        down = _number(cell.get("rowspan"), 1)
        for _ in range(min(_number(cell.get("colspan"), 1) or 1, _WIDEST_SPAN) if len(cells) > 1 else 1):
            if down > 1:
                hanging[len(line)] = (text, down - 1)
            line.append(text)
    fill_from_above()
    return line


def _cell(cell: Element, links: list[tuple[str, str]]) -> str:
    if not len(cell):
        return one_line(cell.text or "")
    writer = _Writer()
    writer.block(cell, Box("", "", "", 0))
    links += [link for block in writer.blocks for link in block.links]
    return " ".join(
        block.text.strip("`\n") if block.kind == "code" else block.text for block in writer.blocks
    )


def _number(value: str | None, default: int) -> int:
    return int(value) if value and value.isdecimal() and len(value) < 9 else default
