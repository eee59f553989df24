from pydantic import HttpUrl, SecretStr, field_validator

from bots.chat.settings import AdapterSettings, check_token


class TelegramSettings(AdapterSettings):
    telegram_bot_token: SecretStr | None = None
    footnote_telegram_api_url: HttpUrl = HttpUrl("https://api.telegram.org")
    footnote_public_url: HttpUrl | None = None

    _token = field_validator("telegram_bot_token")(check_token)

    @property
    def enabled(self) -> bool:
        return self.telegram_bot_token is not None

    @property
    def uses_webhook(self) -> bool:
        return self.footnote_public_url is not None
