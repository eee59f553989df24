"""The chat platforms. A library is imported only when its platform is configured."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from bots.slack.settings import SlackSettings
from bots.telegram.settings import TelegramSettings
from research_core.pacing import Pacer

if TYPE_CHECKING:
    from bots.slack.platform import Slack
    from bots.telegram.platform import Telegram


class Adapter(NamedTuple):
    settings: type[SlackSettings | TelegramSettings]
    token: str
    make: Callable[[Pacer], "Slack | Telegram"]

    @property
    def enabled(self) -> bool:
        return self.settings.load().enabled


def _slack(pacer: Pacer) -> "Slack":
    from bots.slack.platform import Slack

    return Slack(SlackSettings.load(), pacer)


def _telegram(pacer: Pacer) -> "Telegram":
    from bots.telegram.platform import Telegram

    return Telegram(TelegramSettings.load(), pacer)


ADAPTERS = {
    "slack": Adapter(SlackSettings, "SLACK_BOT_TOKEN", _slack),
    "telegram": Adapter(TelegramSettings, "TELEGRAM_BOT_TOKEN", _telegram),
}
