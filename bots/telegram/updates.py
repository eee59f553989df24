"""Telegram's updates as `Incoming` messages."""

import re

from telegram import CallbackQuery, Message, User

from jobs.messages import Address, Attachment, Incoming

_COMMAND = re.compile(r"(/\w+)@(\w+)")


def address_of(message: Message) -> Address:
    # Ordinary reply chains in a supergroup have a thread id too.
    topic = message.message_thread_id if message.is_topic_message else None
    return Address(platform="telegram", chat=str(message.chat_id), thread=str(topic or ""))


def from_message(message: Message, me: User) -> Incoming | None:
    # An anonymous admin writes as the group, with a placeholder bot in `from`.
    sender = message.sender_chat or message.from_user
    if sender is None or message.is_automatic_forward or (isinstance(sender, User) and sender.is_bot):
        return None
    text, attachments = text_of(message), attachments_of(message)
    if not text and not attachments:
        return None
    if command := _COMMAND.match(text):
        if command[2].lower() != (me.username or "").lower():
            return None
        text = command[1] + text[command.end() :]
    text, mentions = re.subn(rf"(?<![\w/])@{me.username}\b[:,]? ?", "", text, flags=re.I | re.ASCII)

    parent = parent_of(message)
    to_bot = parent is not None and parent.from_user is not None and parent.from_user.id == me.id
    if parent and mentions and not to_bot:
        attachments += attachments_of(parent, documents_only=True)
    private = message.chat.type == "private"
    return Incoming(
        address=address_of(message),
        id=str(message.message_id),
        user=str(sender.id),
        user_name=sender.full_name or "",
        text=text.strip(),
        reply_to=str(parent.message_id) if parent else None,
        attachments=attachments,
        private=private,
        addressed=private or to_bot or bool(mentions) or bool(re.match(r"/\w", text)),
        language=(message.from_user.language_code if message.from_user else None) or "",
        edit=str(int(message.edit_date.timestamp())) if message.edit_date else "",
    )


def from_tap(query: CallbackQuery) -> Incoming | None:
    holder = query.message
    if holder is None or query.data is None:
        return None
    chat = Address(platform="telegram", chat=str(holder.chat.id))
    return Incoming(
        address=address_of(holder) if isinstance(holder, Message) else chat,
        id=f"tap:{query.id}",
        user=str(query.from_user.id),
        user_name=query.from_user.full_name,
        action=query.data,
        reply_to=str(holder.message_id),
        private=holder.chat.type == "private",
        addressed=True,
        language=query.from_user.language_code or "",
    )


def parent_of(message: Message) -> Message | None:
    """In a topic, a message that replies to nothing points at the topic's creation."""
    parent = message.reply_to_message
    return None if parent is None or parent.forum_topic_created else parent


def text_of(message: Message) -> str:
    """With the address behind each link written out."""
    text = message.text or message.caption or (message.sticker.emoji if message.sticker else "") or ""
    units = text.encode("utf-16-le", "replace")
    links = [entity for entity in message.entities or message.caption_entities if entity.url]
    for link in sorted(links, key=lambda entity: entity.offset, reverse=True):
        end = 2 * (link.offset + link.length)
        units = units[:end] + f" ({link.url})".encode("utf-16-le", "replace") + units[end:]
    return units.decode("utf-16-le", "replace")


def attachments_of(message: Message, documents_only: bool = False) -> list[Attachment]:
    """Pictures and recordings count too, so that their sender is told that they cannot be read."""
    if document := message.document:
        return [
            Attachment(
                name=document.file_name or "document", handle=document.file_id, size=document.file_size
            )
        ]
    media = {
        "photo.jpg": message.photo[-1] if message.photo else None,
        "voice.ogg": message.voice,
        "audio.mp3": message.audio,
        "video.mp4": message.video or message.video_note,
    }
    return [
        Attachment(name=name, handle=file.file_id, size=file.file_size)
        for name, file in media.items()
        if file and not documents_only
    ]
