"""What an element's tag, role, id and classes say that it is for."""

import re
from functools import lru_cache
from typing import Literal

from lxml.etree import _Element as Element

Role = Literal["", "hidden", "comments", "furniture", "body"]

_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_FURNITURE_TAGS = {"nav", "footer", "aside", "dialog", "menu", "figcaption"}
_FURNITURE_ROLES = {
    "navigation",
    "banner",
    "contentinfo",
    "complementary",
    "search",
    "dialog",
    "alertdialog",
    "menu",
}
_ASIDES = {"note", "tip", "warning", "caution", "important", "admonition", "callout"}
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[^A-Za-z]+")
_HIDDEN = re.compile(
    r"(?:sr-only|visually-?hidden|screen-reader-text|headerlink|mw-editsection|noprint|linenos)"
)
_COMMENTS = re.compile(r"\b(?:comments?|commentlist|disqus|respond)\b")
_FURNITURE = re.compile(
    r"\b(?:nav|navbar|navigation|nav(?:header|footer|box|links?)|\w*menu|\w*sidebar\w*|footer|masthead|breadcrumbs?"
    r"|toc|pagination|pager|toolbar|share\w*|sharing|social\w*|related\w*|recommend\w*|popular|trending|promo\w*"
    r"|newsletter\w*|subscribe|subscription|signup|ads?|advert\w*|sponsor\w*|banner|cookies?|consent|gdpr"
    r"|modal|popup|byline|author|bio|dateline|timestamp|meta|tags|caption|credits?|outbrain|taboola"
    r"|copyright|skip|tagline|teaser|read more|more stories|gallery|slideshow|carousel|cta)\b"
)
_BODY = re.compile(r"\b(?:article|entry|post|story) ?(?:body|content|text)\b")
# Blog engines copy a post's tags and categories into its classes.
_LABEL = re.compile(r"(?:tag|category|has|with|no|is)-")


def role_of(element: Element) -> Role:
    if not element.keys():
        return "furniture" if element.tag in _FURNITURE_TAGS else ""
    get = element.get
    tag, role = element.tag, get("role")
    if role in ("note", "tabpanel") or (role or "").startswith("doc-foot"):
        return ""
    if get("hidden") not in (None, "until-found") or _HIDDEN_STYLE.search(get("style", "")):
        return "hidden"
    if tag in _FURNITURE_TAGS or role in _FURNITURE_ROLES:
        return "" if "footnote" in get("class", "") else "furniture"
    if get("itemprop") == "articleBody":
        return "body"
    # In a manual, the id of a section or a definition repeats its subject, which may be "comments".
    named_for_subject = tag not in ("div", "ul", "ol", "form", "table") or "sect" in get("class", "")
    return _role_by_name(get("class", "") if named_for_subject else f"{get('class', '')} {get('id', '')}")


def aside_label(element: Element) -> str:
    """The "Note" or "Warning" atop a box. As a heading, it would claim the text after the box too."""
    titled = element.tag in ("h3", "h4", "h5", "h6") or element.get("class") == "admonition-title"
    if not titled or len(element) or (box := element.getparent()) is None:
        return ""
    words = (element.text or "").split()
    return (
        words[0].rstrip(":：")
        if len(words) == 1 and _ASIDES.intersection(box.get("class", "").split())
        else ""
    )


@lru_cache(4096)
def _role_by_name(names: str) -> Role:
    kept = [name for name in names.split() if not _LABEL.match(name)]
    if any(map(_HIDDEN.fullmatch, kept)):
        return "hidden"
    words = _WORD_BREAK.sub(" ", " ".join(kept)).lower()
    if _COMMENTS.search(words):
        return "comments"
    if _FURNITURE.search(words):
        return "furniture"
    return "body" if _BODY.search(words) else ""
