from pydantic import Field, HttpUrl, SecretStr

from research_core.settings import Settings


class AdapterSettings(Settings):
    footnote_chat_speed: float = Field(default=1, gt=0, allow_inf_nan=False)
    """Multiplies the platforms' rate limits, for an API server that allows more."""


def check_token(token: SecretStr | None) -> SecretStr | None:
    """Tokens go into headers and URLs, whose libraries would repeat a malformed one in their errors."""
    if token is None:
        return None
    value = token.get_secret_value().strip()
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise ValueError("a token has no spaces or special characters; copy it again")
    return SecretStr(value)


def join_url(base: HttpUrl, path: str) -> str:
    return f"{str(base).rstrip('/')}/{path}"
