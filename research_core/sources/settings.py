"""Where a deployment may search and fetch."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, field_validator

from research_core.model.settings import OPENAI_URL
from research_core.settings import CommaList, Settings

WEB_PROVIDERS = ("searxng", "brave", "tavily", "exa", "serper", "openai", "keyless")
OTHER_SERVICES = ("wikipedia", "arxiv", "openalex", "crossref", "wayback")


def _sendable(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError("a key has no spaces and only ASCII characters")
    return SecretStr(text)


Key = Annotated[SecretStr, AfterValidator(_sendable)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class SourceSettings(Settings):
    footnote_search: CommaList = Field(default_factory=list)
    searxng_url: HttpUrl | None = None
    brave_api_key: Key | None = None
    tavily_api_key: Key | None = None
    exa_api_key: Key | None = None
    serper_api_key: Key | None = None
    openalex_api_key: Key | None = None
    openai_api_key: SecretStr | None = None
    openai_base_url: str = OPENAI_URL
    footnote_search_model: str = "gpt-6-luna"
    footnote_contact: str = ""
    footnote_allow_hosts: CommaList = Field(default_factory=list)
    footnote_browser: str = ""
    footnote_docs: UserPath | None = None
    footnote_mcp_config: UserPath | None = None
    footnote_home: UserPath = Path("~/.footnote")

    def may_contact(self, service: str) -> bool:
        return not self.footnote_search or service in self.footnote_search

    @field_validator("footnote_search")
    @classmethod
    def _known_services(cls, given: list[str]) -> list[str]:
        names = list(dict.fromkeys(name.lower() for name in given))
        known = WEB_PROVIDERS + OTHER_SERVICES
        if names != ["none"] and not set(names) <= set(known):
            raise ValueError(f"use none alone, or any of {', '.join(known)}")
        return names

    @field_validator("footnote_allow_hosts")
    @classmethod
    def _hosts_or_ranges(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            if not re.fullmatch(r"(\*\.)?[\w-]+(\.[\w-]+)*", entry):
                try:
                    ipaddress.ip_network(entry, strict=False)
                except ValueError:
                    raise ValueError("give host names, addresses or CIDR ranges, with no port") from None
        return [entry.lower() for entry in entries]

    @field_validator("footnote_contact")
    @classmethod
    def _fits_a_header(cls, contact: str) -> str:
        if not re.fullmatch(r"[!-~]*", contact):
            raise ValueError("give one email address or URL")
        return contact
