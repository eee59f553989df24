"""Tells a page's own text from what surrounds it, by where its prose is and what the markup calls things."""

from collections.abc import Iterator
from itertools import accumulate

from research_core.reading.html.blocks import Block, Box

LABEL = 25
"""So much of any block counts for nothing: menus and labels are made of short blocks."""
SUBSTANTIAL = 500
MAIN_SHARE = 0.7
NAMED_MAIN_SHARE = 0.35

_TEXT_TAGS = {"p", "pre", "ul", "ol", "dl", "li", "dd", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}


def main_blocks(blocks: list[Block], page: Box) -> tuple[list[Block], list[Block]]:
    """The main text, and the lists of links that stood among it."""
    layout = _Layout(blocks)
    comments = list(layout.find(page, "comments"))
    if layout.prose(page) - sum(map(layout.prose, comments)) > SUBSTANTIAL:  # Otherwise they are the page.
        layout.remove(comments)
    layout.remove(list(layout.find(page, "hidden", "furniture")))
    main = layout.narrow(page)
    within = layout.kept_in(main)
    layout.remove(list(layout.link_lists(main)))
    kept = layout.kept_in(main)
    while kept and (kept[-1].kind == "heading" or kept[-1].is_link):
        kept.pop()
    start = next((n for n, block in enumerate(kept) if block.kind == "heading" or not block.is_link), 0)
    return kept[start:], [block for block in within if block.is_link]


class _Layout:
    def __init__(self, blocks: list[Block]) -> None:
        self._blocks = blocks
        self._kept = [True] * len(blocks)
        self._weights = [
            0 if block.kind == "heading" or block.is_link else max(block.size - block.linked - LABEL, 0.1)
            for block in blocks
        ]
        self._sizes = list(accumulate((block.size for block in blocks), initial=0))
        self._linked = list(accumulate((block.linked * block.is_link for block in blocks), initial=0))
        self._headline = next((n for n, block in enumerate(blocks) if block.mark == "# "), len(blocks))
        self.remove([])

    def prose(self, box: Box) -> float:
        return self._prose[box.end] - self._prose[box.start]

    def kept_in(self, box: Box) -> list[Block]:
        return [self._blocks[n] for n in range(box.start, box.end) if self._kept[n]]

    def remove(self, boxes: list[Box]) -> None:
        for box in boxes:
            self._kept[box.start : box.end] = [False] * (box.end - box.start)
        weights = (weight * kept for weight, kept in zip(self._weights, self._kept, strict=True))
        self._prose = list(accumulate(weights, initial=0.0))

    def find(self, page: Box, *roles: str) -> Iterator[Box]:
        waiting = [page]
        while waiting:
            box = waiting.pop()
            if box.role in roles and not self._wraps_page(box):
                yield box
            else:
                waiting += box.children

    def _wraps_page(self, box: Box) -> bool:
        """Names such as "with-sidebar" are given to boxes that hold the whole text."""
        if box.role == "comments":
            return box.start <= self._headline < box.end
        size = self._sizes[box.end] - self._sizes[box.start]
        large = self.prose(box) > SUBSTANTIAL or size > 0.7 * self._sizes[-1]
        return large and self.prose(box) > self._prose[-1] / 2

    def narrow(self, box: Box) -> Box:
        """Goes inward while one box holds nearly all the prose and is not a part of a longer text."""
        while box.children:
            inner = max(box.children, key=self.prose)
            enough = NAMED_MAIN_SHARE if self._holds_named_body(inner) else MAIN_SHARE
            if self.prose(inner) <= enough * self.prose(box) or self._is_part(inner, box):
                break
            box = inner
        return box

    def _holds_named_body(self, box: Box) -> bool:
        while box.role != "body" and box.children:
            inner = max(box.children, key=self.prose)
            if self.prose(inner) <= MAIN_SHARE * self.prose(box):
                return False
            box = inner
        return box.role == "body"

    def _is_part(self, inner: Box, box: Box) -> bool:
        if inner.tag in _TEXT_TAGS or inner.end - inner.start == 1:
            return True
        others = [other for other in box.children if other is not inner and self.prose(other) > 1]
        if any(self._alike(inner, other) for other in others):
            return True
        if inner.role == "body":
            return False
        # Such as the question above its answers.
        opening = self._prose[inner.start] - self._prose[self._headline]
        loose = self.prose(box) - sum(map(self.prose, box.children))
        beside = loose + sum(self.prose(other) for other in others if other.tag in _TEXT_TAGS)
        return beside > 1 or (box.start <= self._headline and opening > SUBSTANTIAL / 3)

    def _alike(self, one: Box, other: Box) -> bool:
        if one.name == other.name != "" or one.tag == other.tag == "section":
            return True
        first, second = self._blocks[one.start], self._blocks[other.start]
        return first.kind == "heading" and first.mark == second.mark

    def link_lists(self, box: Box) -> Iterator[Box]:
        for child in box.children:
            if child.end - child.start < 2:
                continue
            blocks = self._blocks[child.start : child.end]
            linked = self._linked[child.end] - self._linked[child.start]
            if (
                self.prose(child) < 0.3 * linked
                and sum(b.is_link and b.kind != "heading" for b in blocks) > 1
            ):
                yield child
            else:
                yield from self.link_lists(child)
