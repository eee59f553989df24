"""Which server and models to use."""

from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import NoDecode

from research_core.settings import Settings

Role = Literal["main", "fast", "verifier"]
OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_OPENAI_MODEL = "gpt-6.1-terra"
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class ModelSettings(Settings):
    openai_api_key: SecretStr | None = None
    openai_base_url: str | None = None
    footnote_model: str | None = None
    footnote_fast_model: str | None = None
    footnote_verifier_model: str | None = None
    footnote_model_timeout: float = Field(180, gt=0, allow_inf_nan=False)
    footnote_model_context: int | None = Field(None, ge=1024)
    footnote_model_concurrency: int | None = Field(None, ge=1)
    footnote_reasoning_effort: str | None = None
    footnote_model_prices: Annotated[dict[str, tuple[Price, Price]], NoDecode] = Field(default_factory=dict)
    """Dollars for a million tokens in and out, by model; under "" for every model."""

    @field_validator("openai_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it holds characters that no key has")
        return SecretStr(text) if text else None

    @field_validator("openai_base_url")
    @classmethod
    def _is_a_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must look like http://localhost:11434/v1")
        return url.strip().rstrip("/")

    @field_validator("footnote_model_prices", mode="before")
    @classmethod
    def _read_prices(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        entries = (entry.rpartition("=") for entry in value.split(","))
        prices = {name.strip(): pair.split("/") for name, _, pair in entries}
        if any(len(pair) != 2 for pair in prices.values()):
            raise ValueError("it must look like 0.5/2 or big=3/15,small=0.1/0.4")
        return prices

    @property
    def enabled(self) -> bool:
        return bool(self.openai_api_key or self.openai_base_url)

    @property
    def url(self) -> str:
        return self.openai_base_url or OPENAI_URL

    @property
    def host(self) -> str:
        """The server's name for messages, without any credentials in its address."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_openai(self) -> bool:
        return self.host.endswith("api.openai.com")

    def model(self, role: Role) -> str | None:
        """None when it is for the server to say."""
        own = {"fast": self.footnote_fast_model, "verifier": self.footnote_verifier_model}.get(role)
        return own or self.footnote_model or (DEFAULT_OPENAI_MODEL if self.is_openai else None)
