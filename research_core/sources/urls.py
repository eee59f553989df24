"""One spelling for each address, so that a page is fetched and cited once."""

import re
import string
from functools import lru_cache

import httpx

from research_core.errors import Unreadable

MAX_URL_LENGTH = 4096
_TRACKING = re.compile(
    r"(utm_\w+|[gd]clid|[gw]braid|fbclid|msclkid|yclid|igshid|srsltid|mc_[ce]id|_hsenc|_hsmi|_ga|_gl)(=|$)",
    re.IGNORECASE,
)
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def canonical(url: str) -> str:
    """Without credentials, fragment or tracking. Anything but a web address comes back unchanged."""
    try:
        return str(web_url(url))
    except Unreadable:
        return url


@lru_cache(maxsize=2048)
def web_url(text: str) -> httpx.URL:
    if len(text) > MAX_URL_LENGTH:
        raise Unreadable(f"The address is longer than {MAX_URL_LENGTH:,} characters.")
    try:
        # A second parse drops the default port of a scheme that was in upper case.
        url = httpx.URL(str(httpx.URL(text.strip())))
        if url.scheme not in ("http", "https") or not url.host:
            raise Unreadable("Only http and https addresses can be fetched.")
        if not re.fullmatch(rb"[\w.:-]+", url.raw_host) or not 0 <= (url.port or 0) <= 65535:
            raise httpx.InvalidURL("host or port")
        path, _, query = re.sub("%([0-9a-fA-F]{2})?", _plain_escape, url.raw_path.decode()).partition("?")
        kept = "&".join(pair for pair in query.split("&") if pair and not _TRACKING.match(pair))
        target = f"{path}?{kept}" if kept else path
        url = httpx.URL(f"{origin(url)}{target}")
        return url.copy_with(raw_path=url.raw_path)
    except (httpx.InvalidURL, UnicodeError):
        raise Unreadable("The address is not a valid URL.") from None


def origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _plain_escape(match: re.Match[str]) -> str:
    if not match[1]:
        return "%25"
    character = chr(int(match[1], 16))
    return character if character in _UNRESERVED else match[0].upper()
