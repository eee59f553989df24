"""Counting how fast people write."""

import time
from collections import deque


class MessageCounts:
    """Each user's messages in the last minute."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str]] = deque()
        self._counts: dict[str, int] = {}
        self._told: set[str] = set()

    def add(self, user: str) -> None:
        self._recent.append((time.monotonic(), user))
        self._counts[user] = self._counts.get(user, 0) + 1

    def count(self, user: str) -> int:
        while self._recent and self._recent[0][0] < time.monotonic() - 60:
            _, earlier = self._recent.popleft()
            self._counts[earlier] -= 1
            if not self._counts[earlier]:
                del self._counts[earlier]
                self._told.discard(earlier)
        return self._counts.get(user, 0)

    def first_refusal(self, user: str) -> bool:
        first = user not in self._told
        self._told.add(user)
        return first
