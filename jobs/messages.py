"""What passes through the inbox and the outbox, in no platform's terms."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from research_core.brief import Format
from research_core.requester import Progress, Question


class Address(BaseModel, frozen=True):
    """One conversation: a Slack thread, a Telegram chat or topic, or a terminal."""

    platform: str
    chat: str
    thread: str = ""

    @property
    def key(self) -> str:
        return f"{self.platform}:{self.chat}:{self.thread}"


class Attachment(BaseModel):
    name: str
    handle: str
    """Whatever the platform needs to download it; never holds a token."""
    size: int | None = None


class Incoming(BaseModel):
    """A message or a tap on a button."""

    address: Address
    id: str
    """Unique within the chat, and the same when the platform delivers it twice."""
    user: str
    user_name: str = ""
    text: str = ""
    """Plain text, without the bot's mention. A command such as `/source 3` keeps its slash."""
    action: str | None = None
    """The tapped `Button.action`."""
    reply_to: str | None = None
    """The id of the message that it replies to, or that holds the tapped button."""
    attachments: list[Attachment] = []
    private: bool = False
    """A one-to-one chat with the bot."""
    addressed: bool = False
    """Plainly meant for the bot: private, a mention, a command, a tap, or a reply to the bot's message."""
    language: str = ""
    """The platform's hint."""
    edit: str = ""
    """When it was edited, if this is news of an edit."""


class Button(BaseModel):
    label: str
    action: str
    """At most 64 bytes."""
    primary: bool = False


class FileRef(BaseModel):
    """A file that is made when it is sent."""

    job: str
    format: Format | Literal["zip"]
    report: int = -1
    """An index into the job's reports; `zip` is the whole workspace."""


class Post(BaseModel):
    kind: Literal["post"] = "post"
    text: str = ""
    """CommonMark with tables. Text from users, pages and models is escaped before it is put here."""
    buttons: list[Button] = []
    file: FileRef | None = None
    expects_reply: bool = False


class Queued(BaseModel):
    kind: Literal["queued"] = "queued"
    place: int


class Progressed(BaseModel):
    kind: Literal["progressed"] = "progressed"
    progress: Progress


class Asked(BaseModel):
    kind: Literal["asked"] = "asked"
    question: Question
    reminder: bool = False


class Assumed(BaseModel):
    """Nobody replied, and the job went on with `question.on_silence`."""

    kind: Literal["assumed"] = "assumed"
    question: Question


class Paused(BaseModel):
    kind: Literal["paused"] = "paused"
    cause: str


class Delivered(BaseModel):
    kind: Literal["delivered"] = "delivered"
    report: int
    """An index into the job's reports."""
    watched: bool = False


class Failed(BaseModel):
    kind: Literal["failed"] = "failed"
    cause: str
    has_evidence: bool = False


class Ended(BaseModel):
    """The last state of the progress message."""

    kind: Literal["ended"] = "ended"
    state: Literal["succeeded", "failed", "cancelled"]
    progress: Progress | None = None


Outgoing = Annotated[
    Post | Queued | Progressed | Asked | Assumed | Paused | Delivered | Failed | Ended,
    Field(discriminator="kind"),
]
"""`Queued`, `Progressed` and `Ended` are states of one message per run, edited in place."""
