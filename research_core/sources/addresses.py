"""Which addresses may be fetched, enforced where the socket is opened."""

import asyncio
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from itertools import zip_longest
from typing import TYPE_CHECKING

import httpcore
import httpx

from research_core.errors import Unreadable
from research_core.sources.http import tls_context

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

Address = IPv4Address | IPv6Address

CONNECT_SECONDS = 5.0
# Threads of their own, so that slow DNS cannot fill the few that the rest of the process shares.
_LOOKUPS = ThreadPoolExecutor(32, "dns")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Global by the standard library's tables, in some Python versions or in all.
_NEVER_PUBLIC = [
    ip_network(block)
    for block in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "2002::/16", "3fff::/20")
]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if address not in _GLOBAL_UNICAST:
            return False
    special = address.is_multicast or any(address in block for block in _NEVER_PUBLIC)
    return address.is_global and not special


async def resolve(host: str) -> list[Address]:
    """Empty when the name does not resolve."""
    try:
        return [ip_address(host)]
    except ValueError:
        pass
    try:
        found = await asyncio.wrap_future(
            _LOOKUPS.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        )
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(ip_address(info[4][0]) for info in found))


class AddressRules:
    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._names: list[str] = []
        self._ranges: list[IPv4Network | IPv6Network] = []
        for entry in allowed:
            try:
                self._ranges.append(ip_network(entry, strict=False))
            except ValueError:
                self._names.append(entry)

    def permit(self, host: str, address: Address) -> bool:
        return is_public(address) or self._listed(host) or any(address in block for block in self._ranges)

    async def on_public_web(self, host: str) -> bool:
        """Whether a third party may be told of this host's pages."""
        if self._listed(host):
            return False
        if addresses := await resolve(host):
            return all(map(is_public, addresses))
        # A whole domain that no longer resolves is a dead site; a subdomain may be someone's intranet.
        domain = (await asyncio.to_thread(_suffixes)).privatesuffix(host)
        return domain is not None and host in (domain, f"www.{domain}")

    def _listed(self, host: str) -> bool:
        host = host.rstrip(".")
        return any(host.endswith(name[1:]) if name[0] == "*" else host == name for name in self._names)


class GuardedTransport(httpx.AsyncHTTPTransport):
    """Never uses a proxy, which would resolve names out of the rules' sight."""

    def __init__(self, rules: AddressRules) -> None:
        # httpx has no argument for a network backend; this pool is all that its constructor sets.
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls_context(),
            max_connections=None,
            max_keepalive_connections=32,
            keepalive_expiry=5,
            network_backend=_GuardedBackend(rules),
        )


class _GuardedBackend(httpcore.AsyncNetworkBackend):
    """Resolves once and dials the address it checked, so a changed DNS answer changes nothing."""

    def __init__(self, rules: AddressRules) -> None:
        self._rules = rules
        self._sockets = httpcore.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        addresses = await resolve(host)
        permitted = [address for address in addresses if self._rules.permit(host, address)]
        if addresses and not permitted:
            raise Unreadable("The address is not public, and FOOTNOTE_ALLOW_HOSTS does not list it.")
        for address in _alternate_families(permitted)[:4]:
            try:
                return await self._sockets.connect_tcp(str(address), port, CONNECT_SECONDS)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        raise httpcore.ConnectError(host)


def _alternate_families(addresses: list[Address]) -> list[Address]:
    families = ([address for address in addresses if address.version == version] for version in (4, 6))
    return [address for pair in zip_longest(*families) for address in pair if address is not None]


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)
