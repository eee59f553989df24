"""Pages already read, shared by a process's jobs under the rules for a shared HTTP cache (RFC 9111)."""

import sys
import time
from collections import OrderedDict
from dataclasses import dataclass

import httpx

from research_core.sources.base import Document
from research_core.sources.http import http_time

MAX_BYTES = 32 * 2**20
LONGEST_FRESH = 24 * 3600
LONGEST_GUESS = 3600
_RULE_HEADERS = ("cache-control", "expires", "etag", "last-modified", "vary")
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


@dataclass(frozen=True)
class Entry:
    document: Document
    headers: dict[str, str]
    fresh_until: float
    size: int

    @property
    def fresh(self) -> bool:
        return time.time() < self.fresh_until

    def conditions(self) -> dict[str, str]:
        """The request headers that ask whether the page has changed."""
        return {ask: self.headers[name] for name, ask in _VALIDATORS.items() if name in self.headers}


class PageCache:
    """Holds parsed documents, as parsing costs more than fetching."""

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._entries: OrderedDict[str, Entry] = OrderedDict()
        self._max_bytes = max_bytes
        self.size = 0

    def get(self, url: str) -> Entry | None:
        if url in self._entries:
            self._entries.move_to_end(url)
        return self._entries.get(url)

    def put(self, url: str, document: Document, headers: httpx.Headers, renews: Entry | None = None) -> None:
        self.drop(url)
        rules = (renews.headers if renews else {}) | {
            name: headers[name] for name in _RULE_HEADERS if name in headers and headers[name].isascii()
        }
        seconds = _seconds_fresh(dict(headers) | rules)
        size = sys.getsizeof(document.text) + sum(600 + len(link.url) for link in document.links) + 2000
        if seconds is None or size > self._max_bytes / 4:
            return
        entry = Entry(document, rules, time.time() + seconds, size)
        if entry.fresh or entry.conditions():
            self._entries[url] = entry
            self.size += size
        while self.size > self._max_bytes:
            self.drop(next(iter(self._entries)))

    def drop(self, url: str) -> None:
        if entry := self._entries.pop(url, None):
            self.size -= entry.size


def _seconds_fresh(headers: dict[str, str]) -> float | None:
    """None when the reply may not be stored at all."""
    parts = (part.strip().partition("=") for part in headers.get("cache-control", "").lower().split(","))
    control = {name: value.strip('"') for name, _, value in parts}
    if "no-store" in control or "private" in control or "*" in headers.get("vary", ""):
        return None
    if "no-cache" in control:
        return 0
    sent = http_time(headers.get("date", "")) or time.time()
    if (max_age := control.get("s-maxage", control.get("max-age"))) is not None:
        lifetime = _seconds(max_age)
    elif "expires" in headers:
        lifetime = (http_time(headers["expires"]) or sent) - sent
    else:
        lifetime = min((sent - (http_time(headers.get("last-modified", "")) or sent)) / 10, LONGEST_GUESS)
    age = max(_seconds(headers.get("age", "")), time.time() - sent)
    return max(0, min(lifetime - age, LONGEST_FRESH))


def _seconds(text: str) -> float:
    return float(text[:12]) if text.isdecimal() else 0
