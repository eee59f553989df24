"""What the conversation needs from a chat platform, and what an adapter may call in return."""

from abc import ABC, abstractmethod
from typing import Protocol

from jobs.messages import Address, Attachment, Incoming, Post
from research_core.errors import FootnoteError


class ChatGone(FootnoteError):
    """Nothing can be sent there any more: the thread was deleted, or the bot removed or blocked."""


class MessageGone(FootnoteError):
    """The message can no longer be edited."""


class Listener(Protocol):
    async def receive(self, message: Incoming) -> bool:
        """Store the message if it is meant for the bot, and say whether it was, and new.

        It returns as soon as the message is durable; only then may the adapter acknowledge it.
        """

    async def moved(self, platform: str, old_chat: str, new_chat: str) -> None:
        """A chat's id changed."""


class Platform(ABC):
    """Sending waits for the platform's rate limits, and raises `Outage`, `Refused` or `ChatGone`."""

    name: str

    @abstractmethod
    async def listen(self, listener: Listener) -> None:
        """Hand over messages until cancelled."""

    def split(self, post: Post) -> list[Post]:
        """Parts that each fit one message, with the buttons on the last."""
        return [post]

    @abstractmethod
    async def send(self, to: Address, post: Post) -> str:
        """Post one part's text and buttons, and return the new message's id."""

    @abstractmethod
    async def edit(self, to: Address, message_id: str, post: Post) -> None: ...

    @abstractmethod
    async def upload(self, to: Address, name: str, content: bytes) -> str | None:
        """Post a file, and return its message's id where the platform tells it."""

    @abstractmethod
    async def download(self, attachment: Attachment) -> bytes:
        """Raises `Unreadable` with the cause."""

    async def show_seen(self, message: Incoming) -> None:  # noqa: B027
        """Show at once that the message arrived. It never raises."""

    async def is_member(self, user: str) -> bool:
        """Whether the platform itself vouches for the user, who then need not be listed."""
        return False

    async def has_outsiders(self, address: Address) -> bool:
        """Whether people whom the deployment does not vouch for can read there."""
        return False

    async def earlier_messages(self, message: Incoming) -> list[str]:
        """What was said in the thread before the bot was called in."""
        return []

    def link(self, address: Address) -> str | None:
        return None
