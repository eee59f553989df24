"""Where the console listens, and its token."""

import os
import secrets
from pathlib import Path

from pydantic import Field, SecretStr

from research_core.errors import FootnoteError
from research_core.settings import Settings

TOKEN_FILE = "console-token"


class ConsoleSettings(Settings):
    footnote_host: str = "127.0.0.1"
    port: int = Field(8080, ge=0, le=65535)
    footnote_console_token: SecretStr | None = None

    def token(self, home: Path) -> str:
        """The configured token, or else one that is generated once and kept in `home`."""
        if self.footnote_console_token:
            return self.footnote_console_token.get_secret_value()
        path = home / TOKEN_FILE
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+", encoding="utf-8") as file:
                if not (token := file.read().strip()):
                    file.write(token := secrets.token_urlsafe(24))
        except OSError as error:
            raise FootnoteError(
                f"The console's token cannot be kept in {path} ({error.strerror}); "
                "set FOOTNOTE_CONSOLE_TOKEN."
            ) from None
        return token
