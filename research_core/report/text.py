"""Text and links made fit for any document."""

import re
import unicodedata
from urllib.parse import quote, urlsplit

# What XML forbids, other controls, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_SPACES = re.compile(r"[^\S\u00a0\u202f]+")
_NOT_ON_THE_PAGE = re.compile(r"\\?\||\n|```|\[struck out: |\w{0,40}\^\S+")
_FRAGMENT_WORDS = 5
_FRAGMENT_CHARS = 120


def one_line(text: str) -> str:
    return _SPACES.sub(" ", _UNPRINTABLE.sub("", text)).strip()


def many_lines(text: str) -> str:
    return "\n".join(_UNPRINTABLE.sub("", text).expandtabs(4).splitlines()).strip("\n")


def paragraphs(text: str) -> str:
    """Keeps the line breaks that mean something: round paragraphs, list items and table rows, and in code."""
    lines: list[str] = []
    for i, piece in enumerate(re.split(r"(?ms)(^```.*?^```$)", many_lines(text))):
        lines += [piece] if i % 2 else map(one_line, re.split(r"\n(?=\n|[-*•|] |\d{1,3}\. )", piece))
    return "\n".join(filter(None, lines))


def table_cells(text: str) -> list[list[str]]:
    """The cells of a passage that is a stored table and nothing else."""
    rows = [re.split(r"(?<!\\)\|", one_line(row)) for row in text.splitlines()]
    if any(len(row) < 3 or row[0] or row[-1] for row in rows):
        return []
    return [
        [cell.strip().replace("\\|", "|") for cell in row[1:-1]]
        for row in rows
        if set("".join(row)) - set("-: ")
    ]


def columns(text: str) -> int:
    """Its length, with each Chinese, Japanese or Korean character counted twice."""
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def shorten(text: str, limit: int) -> str:
    """Cut between words where there are any, so that a figure is not cut in two."""
    if len(text) <= limit:
        return text
    return (re.sub(r"[0-9A-Za-z\u00c0-\u06ff.,]{0,40}$", "", text[:limit]).rstrip() or text[:limit]) + "…"


def web_link(url: str) -> str:
    """The address, quoted so that no format reads syntax in it; empty unless it is http or https."""
    url = one_line(url)
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    if not (parts.hostname and url.lower().startswith(("http://", "https://"))):
        return ""
    start = len(parts.scheme) + len("://") + len(parts.netloc)
    return quote(url[:start], safe=":/@%[]") + quote(url[start:], safe=":/?#@!$&+,;=%")


def passage_link(link: str, passage: str, page: int | None) -> str:
    """A link that opens the PDF at its page, or scrolls a web page to the passage."""
    if not link:
        return ""
    base = link.partition("#")[0]
    if page:
        return f"{base}#page={page}"
    # A match cannot span cells or the marks that only the stored text has, and it covers whole words.
    longest = max(_NOT_ON_THE_PAGE.split(passage), key=len)
    words = re.sub(r"^(?:[-#>]+|\d+\.) ", "", one_line(longest)).split()
    if not words:
        return link
    ends = [" ".join(words)]
    if len(words) > 2 * _FRAGMENT_WORDS:
        ends = [" ".join(words[:_FRAGMENT_WORDS]), " ".join(words[-_FRAGMENT_WORDS:])]
    if sum(map(len, ends)) > _FRAGMENT_CHARS:
        # Written without spaces: its first clause must do.
        ends = [re.split(r"(?<=.)[，。；、]", ends[0])[0][:_FRAGMENT_CHARS]]
    return f"{base}#:~:text=" + ",".join(quote(end, safe="").replace("-", "%2D") for end in ends)
