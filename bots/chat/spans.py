"""CommonMark as a flat run of styled text, which both platforms take as data and never parse as markup."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from research_core.report.text import columns

Style = Literal["bold", "italic", "strike", "code"]
Block = Literal["text", "quote", "pre"]

MAX_URL = 2000
MAX_NESTING = 50
"""Deeper markup is shown as typed: the parser would drop its text, or the tree overflow the stack."""
GRID_WIDTH = 40
"""What a phone shows of fixed-width text. A wider table becomes one record per row."""

# With references on, a bibliography line such as `[1]: https://...` would vanish.
_PARSER = MarkdownIt("js-default").disable("reference")
_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
_WEB_URL = re.compile(
    r"https?://([a-z0-9-]{1,63}\.)+[a-z0-9-]{1,63}(:[1-5]?[1-9]?\d{0,3}(?<!:))?([/?#]\S*)?", re.I
)
_BARE_URL = re.compile(r"(https?://[\w\-.~:/?#@!$&*+,;=%]*[\w/=#-])", re.ASCII)
_UNSENDABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class Span(NamedTuple):
    text: str
    styles: frozenset[Style] = frozenset()
    url: str = ""
    block: Block = "text"


def parse(markdown: str) -> list[Span]:
    markdown = _UNSENDABLE.sub(" ", markdown)
    tokens = _PARSER.parse(markdown)
    if any(each.level > MAX_NESTING for token in tokens for each in (token, *(token.children or ()))):
        return [Span(markdown)]
    spans = (span for span in _blocks(Node(tokens).children, "\n\n", "") if span.text)
    return [
        Span("".join(span.text for span in run), *look)
        for look, run in groupby(spans, key=lambda span: (span.styles, span.url, span.block))
    ]


def plain(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def _blocks(nodes: list[Node], gap: str, indent: str) -> Iterator[Span]:
    for place, node in enumerate(nodes):
        if place:
            yield Span(gap)
        yield from _block(node, indent)


def _block(node: Node, indent: str) -> Iterator[Span]:
    match node.type:
        case "heading":
            yield from _inline(node, frozenset({"bold"}))
        case "bullet_list" | "ordered_list":
            for place, item in enumerate(node.children):
                marker = f"{item.info}." if item.info else "◦" if indent else "•"
                yield Span(("\n" if place else "") + f"{indent}{marker} ")
                yield from _blocks(item.children, "\n", indent + "    ")
        case "blockquote":
            for span in _blocks(node.children, "\n\n", ""):
                yield span if span.block == "pre" else span._replace(block="quote")
        case "fence" | "code_block":
            yield Span(node.content.rstrip("\n"), block="pre")
        case "table":
            yield from _table(node)
        case "hr":
            yield Span("———")
        case _:
            yield from _inline(node)


def _inline(node: Node, styles: frozenset[Style] = frozenset(), url: str = "") -> Iterator[Span]:
    match node.type:
        case "text" | "text_special":
            for place, text in enumerate(_BARE_URL.split(node.content)):
                yield Span(text, styles, url or (text if place % 2 and _is_linkable(text) else ""))
        case "softbreak" | "hardbreak":
            yield Span("\n", styles, url)
        case "code_inline":
            # Telegram lets code hold no other style.
            yield Span(node.content, styles, url) if url else Span(node.content, frozenset({"code"}))
        case "link" | "image":
            yield from _link(node, styles, url)
        case kind:
            for child in node.children:
                yield from _inline(child, styles | {_STYLES[kind]} if kind in _STYLES else styles, url)


def _link(node: Node, styles: frozenset[Style], outer: str) -> Iterator[Span]:
    target = str(node.attrs.get("href") or node.attrs.get("src") or "")
    url = outer or (target if _is_linkable(target) else "")
    label = [span for child in node.children for span in _inline(child, styles, url)]
    if not plain(label).strip():
        yield Span(target, styles, url)
        return
    yield from label
    if not url and target.removeprefix("mailto:") not in ("", plain(label)) and not target.startswith("#"):
        yield Span(f" ({target})", styles)


def _is_linkable(url: str) -> bool:
    """Other schemes can mention people (`tg://user`), and a malformed address gets the message rejected."""
    return len(url) <= MAX_URL and bool(_WEB_URL.fullmatch(url))


def _table(table: Node) -> Iterator[Span]:
    rows = [
        [list(_inline(cell)) for cell in row.children] for part in table.children for row in part.children
    ]
    widths = [max(columns(plain(cell)) for cell in column) for column in zip(*rows, strict=True)]
    has_links = any(span.url for row in rows for cell in row for span in cell)
    if sum(widths) + 2 * (len(widths) - 1) <= GRID_WIDTH and not has_links:
        yield Span(_grid([[plain(cell) for cell in row] for row in rows], widths), block="pre")
    else:
        yield from _records(rows[0], rows[1:] or [[[] for _ in widths]])


def _grid(rows: list[list[str]], widths: list[int]) -> str:
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(
        "  ".join(
            cell + " " * (width - columns(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _records(header: list[list[Span]], rows: list[list[list[Span]]]) -> Iterator[Span]:
    for number, row in enumerate(rows):
        for column, (name, cell) in enumerate(zip(header, row, strict=True)):
            line = [*name, Span(": " if plain(name) else ""), *(cell or [Span("–")])]
            if column:
                yield from (Span("\n• "), *line)
            else:
                yield Span("\n\n" if number else "")
                yield from (s if "code" in s.styles else s._replace(styles=s.styles | {"bold"}) for s in line)
