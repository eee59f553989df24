"""What a page says about itself. Nothing is guessed from its running text."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any
from urllib.parse import urljoin

from lxml import etree
from lxml.etree import _Element as Element

from research_core.reading.limits import MAX_LINKS
from research_core.reading.parsed import Parsed, one_line
from research_core.reading.works import doi_in, work_id_of

_DATE_NAMES = """
citation_publication_date citation_date citation_online_date article:published_time datepublished
og:published_time dc.date.issued dcterms.issued pubdate publishdate publish-date parsely-pub-date
"""
_DATE_FORMS = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%Y %b %d", "%a, %d %b %Y")
_MARKED_DATE = etree.XPath(
    "(//time[@pubdate or @itemprop='datePublished' or contains(@class, 'published')])[1]/@datetime"
)
_USELESS_LINK = re.compile(
    r"(?i)\.(?:jpe?g|png|gif|svg|webp|mp[34]|zip|css|js)$|/(?:share|sharer|intent|login|signin)\b"
)


def describe(root: Element, url: str) -> Parsed:
    meta: dict[str, str] = {}
    for tag in root.iter("meta"):
        name = tag.get("name") or tag.get("property") or tag.get("itemprop") or ""
        if content := one_line(tag.get("content", "")):
            meta.setdefault(name.lower(), content)
    article = next((item for item in _linked_data(root) if "datePublished" in item), {})
    dates = [*(meta.get(name, "") for name in _DATE_NAMES.split()), str(article.get("datePublished", ""))]
    author = meta.get("citation_author") or _name(article.get("author")) or meta.get("author")
    title = meta.get("citation_title") or meta.get("og:title") or root.findtext(".//title") or ""
    work_id = _work_id(meta) or work_id_of(url)
    return Parsed(
        text="",
        title=one_line(title),
        author=author[:200] if author and not author.startswith("http") else None,
        published=next(filter(None, map(stated_date, [*dates, *_MARKED_DATE(root)])), None),
        work_id=work_id,
        abstract_only="citation_title" in meta and work_id is not None and not work_id.startswith("rfc"),
    )


def stated_date(text: str) -> str | None:
    """An ISO date, when the text is a whole date that can be read in only one way."""
    if found := re.match(r"((?:19|20)\d\d)(?:[-/.年](\d\d?)[-/.月](\d\d?)|(\d\d)(\d\d)(?!\d))", text):
        with suppress(ValueError):
            return date(*(int(part) for part in found.groups() if part)).isoformat()
    if found := re.match(r".*?\d{4}(?: \w{3} \d\d?$)?", text):
        for form in _DATE_FORMS:
            with suppress(ValueError):
                return datetime.strptime(found[0], form).date().isoformat()
    return None


def useful_links(links: Iterable[tuple[str, str]], url: str, base: str = "") -> list[dict[str, str]]:
    """Each other web page once, by its absolute address."""
    found: dict[str, str] = {}
    seen = {""}
    for target, text in links:
        target = target.partition("#")[0].strip()
        if target in seen or len(text) < 2:
            continue
        seen.add(target)
        with suppress(ValueError):
            address = urljoin(urljoin(url, base) if base else url, target)
            if (
                address.startswith(("http://", "https://"))
                and address != url
                and not _USELESS_LINK.search(address)
            ):
                found.setdefault(address, text[:120])
        if len(found) == MAX_LINKS:
            break
    return [{"url": address, "text": text} for address, text in found.items()]


def _work_id(meta: dict[str, str]) -> str | None:
    if arxiv := meta.get("citation_arxiv_id"):
        return f"arxiv:{re.sub(r'v[0-9]+$', '', arxiv)}"
    doi = doi_in(meta.get("citation_doi") or meta.get("prism.doi") or meta.get("dc.identifier", ""))
    return doi or (f"pmid:{meta['citation_pmid']}" if "citation_pmid" in meta else None)


def _linked_data(root: Element) -> Iterator[dict[str, Any]]:
    for script in root.iterfind(".//script[@type='application/ld+json']"):
        with suppress(ValueError):
            data = json.loads(script.text or "", strict=False)
            items = data.get("@graph", data) if isinstance(data, dict) else data
            yield from (
                item for item in (items if isinstance(items, list) else [items]) if isinstance(item, dict)
            )


def _name(author: Any) -> str:
    if isinstance(author, list):
        return ", ".join(filter(None, map(_name, author[:3])))
    if isinstance(author, dict):
        return _name(author.get("name"))
    return one_line(author) if isinstance(author, str) else ""
