"""Slack's Web API, paced, with its failures translated."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bots.chat.rates import Rate, Rates
from bots.chat.settings import join_url
from bots.conversation.platform import ChatGone, MessageGone
from bots.slack.settings import SlackSettings
from research_core.errors import FootnoteError, Outage, Refused
from research_core.pacing import Pacer

POST = Rate("chat.postMessage", 57, 3)
UPDATE = Rate("chat.update", 45, 5)
REACT = Rate("reactions.add", 40, 10)
UPLOAD = Rate("files.getUploadURLExternal", 90, 10)
FILE = Rate("files.info", 90, 10)
USER = Rate("users.info", 50, 50)
CHANNEL = Rate("conversations.info", 40, 10)
MEMBERS = Rate("conversations.members", 90, 10)
REPLIES = Rate("conversations.replies", 40, 10)
AUTH = Rate("auth.test", 90, 10)
CONNECT = Rate("apps.connections.open", 1, 5)

TIMEOUT = aiohttp.ClientTimeout(total=120, connect=10, sock_read=15)

# Below this level, the libraries log whole messages and connection tickets.
library_log = logging.getLogger("slack")
library_log.setLevel(logging.ERROR)

_BAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
}
_CHAT_GONE = {
    "channel_not_found",
    "not_in_channel",
    "is_archived",
    "thread_not_found",
    "cannot_reply_to_message",
    "restricted_action",
    "restricted_action_read_only_channel",
    "restricted_action_thread_locked",
    "messages_tab_disabled",
}
_MESSAGE_GONE = {"message_not_found", "cant_update_message", "edit_window_closed"}
_PASSING = {
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
}


class Api:
    def __init__(self, settings: SlackSettings, token: str, pacer: Pacer) -> None:
        self.url = settings.footnote_slack_api_url
        self.rates = Rates(settings.footnote_chat_speed)
        self.session = aiohttp.ClientSession(timeout=TIMEOUT)
        self._pacer = pacer
        # The library's own retry after a broken connection can post twice.
        self.client = AsyncWebClient(
            token, join_url(self.url, ""), session=self.session, retry_handlers=[], logger=library_log
        )

    @asynccontextmanager
    async def call(self, rate: Rate, chat: str = "") -> AsyncIterator[AsyncWebClient]:
        service = f"slack:{rate.name}:{chat}"
        await self._pacer.turn(service)
        await self.rates.turn(rate, chat)
        try:
            yield self.client
        except SlackApiError as error:
            failure = _translate(error, "SLACK_APP_TOKEN" if rate is CONNECT else "SLACK_BOT_TOKEN")
            if isinstance(failure, Outage) and failure.retry_after:
                await self._pacer.back_off(service, failure.retry_after)
            raise failure from None
        except (aiohttp.ClientError, SlackRequestError, TimeoutError):
            raise Outage(f"Slack could not be reached at {self.url.host}.") from None


def _translate(error: SlackApiError, token_name: str) -> FootnoteError:
    response = error.response
    if not isinstance(response, AsyncSlackResponse):
        return Outage("Slack's answer could not be read.")
    data = response.data if isinstance(response.data, dict) else {}
    code = data.get("error")
    if response.status_code == 429:
        wait = response.headers.get("Retry-After", "")
        return Outage("Slack is limiting how fast the bot may send.", float(wait) if wait.isdigit() else None)
    if response.status_code >= 500 or code in _PASSING:
        return Outage(f"Slack is failing for now ({code or response.status_code}).")
    if code in _BAD_TOKEN:
        return Refused(f"Slack rejected {token_name} ({code}); copy it again from the app's settings.")
    if code == "missing_scope":
        return Refused(
            f"{token_name} lacks the scope {data.get('needed')}; add it and reinstall the Slack app."
        )
    if code in _CHAT_GONE:
        return ChatGone(f"The bot cannot post in that Slack conversation ({code}).")
    if code in _MESSAGE_GONE:
        return MessageGone(f"That Slack message can no longer be edited ({code}).")
    if code is None:
        return Refused(
            f"The server at FOOTNOTE_SLACK_API_URL is not Slack's API (HTTP {response.status_code})."
        )
    return Refused(f"Slack refused the request ({code}).")
