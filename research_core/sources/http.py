"""What every request to the outside shares."""

import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from functools import cache

import httpx

ROBOT_NAME = "FootnoteBot"
LONGEST_BACK_OFF = 3600.0


def user_agent(contact: str) -> str:
    return f"{ROBOT_NAME}/1.0 ({contact or 'self-hosted research assistant'})"


@cache
def tls_context() -> ssl.SSLContext:
    """Built once, as loading the certificates is slow."""
    return httpx.create_ssl_context()


def http_time(value: str) -> float | None:
    try:
        return mktime_tz(parts) if (parts := parsedate_tz(value)) else None
    except (ValueError, OverflowError):
        return None


def retry_after(headers: httpx.Headers) -> float | None:
    value = headers.get("retry-after", "")
    if value.isdecimal():
        return min(float(value), LONGEST_BACK_OFF)
    moment = http_time(value)
    return None if moment is None else min(max(moment - time.time(), 0), LONGEST_BACK_OFF)
