"""Cutting what a prompt would show to the tokens that there is room for."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from research_core.tokens import count_tokens

T = TypeVar("T")


def fitting(items: Iterable[T], text: Callable[[T], str], tokens: int) -> list[T]:
    """The items, in order, that still fit."""
    kept = []
    for item in items:
        if (size := count_tokens(text(item)) + 1) <= tokens:
            tokens -= size
            kept.append(item)
    return kept


def clipped(text: str, tokens: int) -> str:
    return "\n".join(fitting(text.split("\n"), str, tokens))


def batches(items: Iterable[T], text: Callable[[T], str], most: int, tokens: int) -> Iterator[list[T]]:
    batch: list[T] = []
    used = 0
    for item in items:
        size = count_tokens(text(item))
        if batch and (len(batch) == most or used + size > tokens):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch
