"""An address as three columns."""

from typing import Any

from sqlalchemy import ColumnElement, Row, Table

from jobs.messages import Address


def address_of(row: Row[Any]) -> Address:
    return Address(platform=row.platform, chat=row.chat, thread=row.thread)


def in_chat(table: Table, platform: str, chat: str) -> ColumnElement[bool]:
    return (table.c.platform == platform) & (table.c.chat == chat)


def at(table: Table, address: Address) -> ColumnElement[bool]:
    return in_chat(table, address.platform, address.chat) & (table.c.thread == address.thread)
