"""The base of every group of settings: the environment first, then `.env`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from research_core.errors import FootnoteError, first_fault


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    """A field is named as its variable, in lower case."""

    model_config = SettingsConfigDict(
        env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore"
    )

    @classmethod
    def load(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            path, reason = first_fault(error)
            name = f"The setting {path[0].upper()}" if path else "A setting"
            raise FootnoteError(f"{name} is not valid: {reason.rstrip('.')}.") from None
