"""Markdown, by way of HTML, which takes out emphasis, link markup and wrapping."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from research_core.reading.html import read_fragment
from research_core.reading.html.metadata import stated_date
from research_core.reading.parsed import Parsed

_FRONT_MATTER = re.compile(r"--- *\n(\w[\w-]*:.*?)\n(?:---|\.\.\.) *\n", re.DOTALL)
_KNOWN_TAG = re.compile(
    r"<!--|</?(?:a|b|br|code|del|em|i|img|ins|kbd|mark|s|small|span|strong|su[bp]|u)[\s/>]", re.I
)


def _inline_html(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """`List<String>` is text, though it looks like a tag."""
    content = tokens[index].content
    return content if _KNOWN_TAG.match(content) else escape(content)


_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MARKDOWN.add_render_rule("html_inline", _inline_html)


def read_markdown(text: str, url: str, *, front_matter: bool = True) -> Parsed:
    fields: dict[str, str] = {}
    if front_matter and (found := _FRONT_MATTER.match(text)):
        fields = dict(re.findall(r"""(?m)^(\w+): *["']?(.+?)["']? *$""", found[1]))
        text = text[found.end() :]
    parsed = read_fragment(_MARKDOWN.render(text), url)
    parsed["title"] = fields.pop("title", "")
    parsed["author"] = fields.get("author")
    parsed["published"] = stated_date(fields.get("date", ""))
    parsed["text"] = "\n\n".join([parsed["text"], *(f"{name}: {value}" for name, value in fields.items())])
    return parsed
