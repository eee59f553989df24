"""Markdown, as a file."""

from markdown_it import MarkdownIt

from research_core.report import markdown
from research_core.report.check import Arrived
from research_core.report.design import Design
from research_core.report.elements import Layout


def write(layout: Layout, design: Design) -> bytes:
    return markdown.write(layout).encode()


def read_back(content: bytes) -> Arrived:
    tokens = MarkdownIt("commonmark").enable("table").parse(content.decode())
    texts = ["".join(child.content for child in token.children or []) for token in tokens]
    headings = [texts[i + 1] for i, token in enumerate(tokens) if token.type == "heading_open"]
    return Arrived(headings, "\n".join(texts))
