"""Chooses the parser for some bytes. Each is imported when first needed, to keep helpers small."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from w3lib.encoding import html_to_unicode

from research_core.errors import Unreadable
from research_core.reading.html import read_html
from research_core.reading.limits import MAX_CHARACTERS, SUFFIXES
from research_core.reading.parsed import Parsed, one_line
from research_core.reading.works import work_id_of

LONGEST_TITLE = 300
UNDECODED_SHARE = 0.002

_MEDIA_TYPES = {"csv": "csv", "tab-separated-values": "csv", "markdown": "markdown", "x-markdown": "markdown"}
_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_PAGE_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body|title|meta)\b", re.I | re.S
)
_FEED_START = re.compile(r"<(?:rss|feed|rdf:RDF)[\s>]")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_FENCE = re.compile(r"\A\s*```(?:csv|tsv|json)?\n(.*)\n```\s*\Z", re.DOTALL)
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ufffe\uffff]")


def parse(content: bytes, url: str, content_type: str) -> Parsed:
    if not content.strip():
        raise Unreadable("The file is empty.")
    on_web = url.startswith(("http://", "https://"))
    name = PurePosixPath(unquote(urlsplit(url).path) if on_web else url)
    parsed = _parse(content, url, content_type, SUFFIXES.get(name.suffix.lower(), ""))
    text = parsed["text"]
    if len(text) > MAX_CHARACTERS:
        raise Unreadable(f"The text is longer than the limit of {MAX_CHARACTERS:,} characters.")
    if "page_starts" not in parsed:
        text = parsed["text"] = _CONTROLS.sub("", text)
    if not text.strip():
        raise Unreadable("The file has no text.")
    if text.count("\ufffd") > 2 + UNDECODED_SHARE * len(text):
        raise Unreadable("The text is garbled: it is not in the encoding that it names. Save it as UTF-8.")
    heading = re.match("# (.+)", text)
    title = parsed.get("title") or (heading[1] if heading else name.name or url)
    parsed["title"] = one_line(_CONTROLS.sub("", title))[:LONGEST_TITLE]
    parsed["work_id"] = work_id_of(url) if on_web and not parsed.get("work_id") else parsed.get("work_id")
    return parsed


def _parse(content: bytes, url: str, content_type: str, named: str) -> Parsed:
    if b"%PDF-" in content[: 1024 if named == "pdf" or "pdf" in content_type else 16]:
        from research_core.reading.pdf import read_pdf

        return read_pdf(content)
    if content.startswith(_OFFICE_SIGNATURES):
        from research_core.reading.office import read_office

        return read_office(content)
    text = html_to_unicode(content_type, content, url=url if "://" in url else None)[1]
    text = _COLOURS.sub("", text)
    if len(_CONTROLS.findall(text, 0, 4000)) > 0.05 * min(len(text), 4000) + 2:
        raise Unreadable("The file is not text, or a kind of document that can be read.")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return _parse_text(text, url, _kind(text, content_type, named))


def _kind(text: str, content_type: str, named: str) -> str:
    """The content's own signs come first: servers and file names are often wrong."""
    media = content_type.partition(";")[0].strip().lower().rpartition("/")[2]
    start = text[:4000].lstrip()
    if _PAGE_START.match(start) and named != "markdown":
        return "html"
    if start.startswith("<") and _FEED_START.search(start):
        return "feed"
    if "html" in media or (named in ("html", "spreadsheet") and start.startswith("<")):
        return "html"
    if named in ("pdf", "office"):
        raise Unreadable("The file is damaged, or is not the kind of document that its name says.")
    if start.startswith("<?xml") or named == "xml":
        return "xml"
    return _MEDIA_TYPES.get(media) or named or ("html" if start.startswith("<") else "text")


def _parse_text(text: str, url: str, kind: str) -> Parsed:
    if kind == "html":
        return read_html(text, url)
    if kind == "markdown":
        from research_core.reading.markdown import read_markdown

        return read_markdown(text, url)
    if kind in ("feed", "xml"):
        from research_core.reading.feeds import read_feed, read_xml

        return read_feed(text, url) if kind == "feed" else read_xml(text)
    from research_core.reading.delimited import read_csv, table_in
    from research_core.reading.reflow import reflow
    from research_core.reading.structured import json_in

    data = _FENCE.sub(r"\1", text)  # As copied from a chat.
    if kind in ("csv", "spreadsheet"):
        return Parsed(text=read_csv(data))
    return Parsed(text=json_in(data) or table_in(data) or reflow(text))
