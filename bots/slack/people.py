"""Who is a full member of the workspace, and who else can read a channel."""

import time
from typing import Any

from bots.conversation.platform import ChatGone
from bots.slack.api import CHANNEL, MEMBERS, USER, Api
from research_core.errors import Refused

REMEMBER_SECONDS = 300
MAX_MEMBERS_CHECKED = 50


class People:
    def __init__(self, api: Api, team: str) -> None:
        self._api = api
        self._team = team
        self._profiles: dict[str, tuple[float, dict[str, Any]]] = {}

    async def is_member(self, user: str) -> bool:
        profile = await self._profile(user)
        at_home = self._team in (profile.get("team_id"), *profile.get("enterprise_user", {}).get("teams", []))
        flags = ("is_restricted", "is_ultra_restricted", "is_stranger", "deleted")
        return at_home and not any(profile.get(flag) for flag in flags)

    async def has_outsiders(self, channel: str) -> bool:
        """True as well when it cannot be told, which costs only a confirmation."""
        try:
            async with self._api.call(CHANNEL) as client:
                info = (await client.conversations_info(channel=channel))["channel"]
            if info.get("is_ext_shared") or info.get("is_pending_ext_shared"):
                return True
            async with self._api.call(MEMBERS) as client:
                page = await client.conversations_members(channel=channel, limit=MAX_MEMBERS_CHECKED)
            if page.get("response_metadata", {"next_cursor": ""}).get("next_cursor"):
                return True
            for user in page["members"]:
                if not await self.is_member(user):
                    return True
        except (Refused, ChatGone):
            return True
        return False

    async def _profile(self, user: str) -> dict[str, Any]:
        expires, profile = self._profiles.get(user, (0.0, {}))
        if time.monotonic() >= expires:
            try:
                async with self._api.call(USER) as client:
                    profile = (await client.users_info(user=user))["user"]
            except Refused as error:
                if not any(code in str(error) for code in ("user_not_found", "user_not_visible")):
                    raise
                profile = {}
            self._profiles[user] = (time.monotonic() + REMEMBER_SECONDS, profile)
        return profile
