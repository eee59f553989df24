from pydantic import HttpUrl, SecretStr, field_validator

from bots.chat.settings import AdapterSettings, check_token


class SlackSettings(AdapterSettings):
    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    footnote_slack_api_url: HttpUrl = HttpUrl("https://slack.com/api/")

    _tokens = field_validator("slack_bot_token", "slack_app_token", "slack_signing_secret")(check_token)

    @property
    def enabled(self) -> bool:
        return self.slack_bot_token is not None

    @property
    def uses_webhook(self) -> bool:
        return self.slack_app_token is None and self.slack_signing_secret is not None
