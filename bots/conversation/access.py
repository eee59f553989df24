"""Who is served, who is an admin, and how a newcomer gets in."""

import secrets
import time
from typing import Literal

from bots.conversation.platform import Platform
from bots.conversation.settings import ChatSettings
from jobs.messages import Incoming
from jobs.store import Store

TERMINAL = "terminal"
Role = Literal["admin", "member"]
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
_CODE, _GUESSES, _PAIRED = "pairing:code", "pairing:guesses", "paired:"
_GUESSES_PER_USER, _GUESSES_IN_ALL, _GUESS_SECONDS = 5, 200, 3600


def is_terminal(platform: str) -> bool:
    return platform.partition("-")[0] == TERMINAL


def user_of(message: Incoming) -> str:
    platform = message.address.platform
    return f"{TERMINAL if is_terminal(platform) else platform}:{message.user}"


class Access:
    def __init__(self, store: Store, settings: ChatSettings) -> None:
        self._store = store
        self._admins = settings.footnote_admins
        self._listed = {
            *(f"telegram:{user}" for user in settings.footnote_telegram_users),
            *(f"slack:{user}" for user in settings.footnote_slack_users),
        }

    async def role(self, platform: Platform, message: Incoming) -> Role | None:
        user = user_of(message)
        if is_terminal(platform.name) or user in self._admins or message.user in self._admins:
            return "admin"
        paired: Role | None = await self._store.values.get(_PAIRED + user)
        if paired:
            return paired
        return "member" if user in self._listed or await platform.is_member(message.user) else None

    async def first_code(self) -> str | None:
        """The code that makes the first admin; None once there is one."""
        if await self._has_admin():
            return None
        return str(await self._store.values.setdefault(_CODE, _new_code()))

    async def invite(self) -> str:
        await self._store.values.set(_CODE, code := _new_code())
        return code

    async def pair(self, user: str, guess: str) -> Role | Literal["wrong_code", "too_many_guesses"]:
        values = self._store.values
        async with self._store.transaction():
            await self._store.db.lock(_CODE)
            since = time.time() - _GUESS_SECONDS
            guesses = [(who, when) for who, when in await values.get(_GUESSES) or [] if when > since]
            if len(guesses) >= _GUESSES_IN_ALL or sum(who == user for who, _ in guesses) >= _GUESSES_PER_USER:
                return "too_many_guesses"
            code = await values.get(_CODE)
            if not (code and secrets.compare_digest(_comparable(code), _comparable(guess))):
                await values.set(_GUESSES, [*guesses, (user, time.time())])
                return "wrong_code"
            await values.pop(_CODE)
            role: Role = "member" if await self._has_admin() else "admin"
            await values.setdefault(_PAIRED + user, role)
            return role

    async def _has_admin(self) -> bool:
        return bool(self._admins) or "admin" in (await self._store.values.under(_PAIRED)).values()


def _new_code() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(5)) for _ in range(2))


def _comparable(code: str) -> bytes:
    return code.upper().replace("-", "").encode(errors="replace")
