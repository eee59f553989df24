import ipaddress
import os
import socket

import pytest

SETTING_PREFIXES = (
    "FOOTNOTE_",
    "OPENAI_",
    "SLACK_",
    "TELEGRAM_",
    "SEARXNG_",
    "BRAVE_",
    "TAVILY_",
    "EXA_",
    "SERPER_",
)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's settings, `.env` or home."""
    for name in list(os.environ):
        if name.startswith(SETTING_PREFIXES) or name in ("DATABASE_URL", "REDIS_URL", "PORT"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("FOOTNOTE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    connect = socket.socket.connect

    def guarded(self, address):
        if isinstance(address, tuple) and address[0] != "localhost":
            assert ipaddress.ip_address(address[0]).is_loopback, f"a test tried to reach {address}"
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)
