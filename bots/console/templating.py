"""The templates, with everything escaped and nothing undefined."""

from functools import lru_cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from bots import display
from bots.conversation.words import dollars

# Notes hold text from pages and models, so they get structure only: no HTML, links or images.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
_markdown.disable(["link", "image", "autolink", "reference"])


@lru_cache(maxsize=64)
def _prose(text: str) -> Markup:
    return Markup(_markdown.render(text))


templates = Environment(
    loader=PackageLoader("bots.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters.update(
    ago=display.ago,
    utc=display.utc,
    dollars=dollars,
    dearest_first=display.dearest_first,
    cost=display.cost,
    line_cost=display.line_cost,
    state_name=display.state_name,
    brief_facts=display.brief_facts,
    duration=display.duration,
    grouped="{:,}".format,
    prose=_prose,
)
templates.tests["web_address"] = lambda url: bool(url) and url.lower().startswith(("http://", "https://"))
