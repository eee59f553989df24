"""Tells a page's own text from what surrounds it, by where its prose is and what the markup calls things."""

from itertools import accumulate

from research_core.reading.html.blocks import Block, Box

LABEL_CHARACTERS = 25
"""So much of any block counts for nothing: menus and labels are made of short blocks."""
WRAPPER_SHARE = 0.5
MAIN_SHARE = 0.7
NAMED_MAIN_SHARE = 0.35

_TEXT_TAGS = {"p", "pre", "ul", "ol", "dl", "li", "dd", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}


def main_blocks(blocks: list[Block], page: Box) -> list[Block]:
    layout = _Layout(blocks)
    layout.drop(page, ("comments",), 0.97)
    layout.drop(page, ("hidden", "furniture"), WRAPPER_SHARE)
    main = layout.narrow(page)
    layout.drop_link_lists(main)
    kept = [blocks[n] for n in range(main.start, main.end) if layout.kept[n]]
    while kept and (kept[-1].kind == "heading" or kept[-1].is_link):
        kept.pop()
    start = next((n for n, block in enumerate(kept) if block.kind == "heading" or not block.is_link), 0)
    return kept[start:]


def _prose(block: Block) -> float:
    if block.kind == "heading" or block.is_link:
        return 0
    return max(block.size - block.linked - LABEL_CHARACTERS, 0.1)


class _Layout:
    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self.kept = [True] * len(blocks)
        self._weights = list(map(_prose, blocks))
        self._weigh()

    def _weigh(self) -> None:
        weights = (weight * kept for weight, kept in zip(self._weights, self.kept, strict=True))
        self._sums = list(accumulate(weights, initial=0.0))

    def prose(self, box: Box) -> float:
        return self._sums[box.end] - self._sums[box.start]

    def _remove(self, box: Box) -> None:
        self.kept[box.start : box.end] = [False] * (box.end - box.start)

    def drop(self, page: Box, roles: tuple[str, ...], wrapper_share: float) -> None:
        """A box that holds most of the page's prose wraps the page, whatever it is called."""
        most = wrapper_share * self.prose(page)
        waiting = [page]
        while waiting:
            box = waiting.pop()
            if box.role in roles and self.prose(box) <= most:
                self._remove(box)
            else:
                waiting += box.children
        self._weigh()

    def narrow(self, box: Box) -> Box:
        """Goes inward for as long as one box holds nearly all the prose and is not a part of a longer text."""
        while box.children:
            inner = max(box.children, key=self.prose)
            share = self.prose(inner) / max(self.prose(box), 1)
            if share < (NAMED_MAIN_SHARE if self._holds_named_body(inner) else MAIN_SHARE):
                break
            if self._is_part(inner, box):
                break
            box = inner
        return box

    def _holds_named_body(self, box: Box) -> bool:
        while box.role != "body" and box.children:
            inner = max(box.children, key=self.prose)
            if self.prose(inner) < MAIN_SHARE * self.prose(box):
                return False
            box = inner
        return box.role == "body"

    def _is_part(self, inner: Box, box: Box) -> bool:
        if inner.tag in _TEXT_TAGS or inner.end - inner.start == 1:
            return True
        others = [other for other in box.children if other is not inner and self.prose(other) > 1]
        if any(other.name == inner.name != "" or other.tag == inner.tag == "section" for other in others):
            return True
        loose = self.prose(box) - sum(map(self.prose, box.children))
        beside = loose + sum(self.prose(other) for other in others if other.tag in _TEXT_TAGS)
        return beside > 1 and inner.role != "body"

    def drop_link_lists(self, box: Box) -> None:
        for child in box.children:
            blocks = [b for b in self.blocks[child.start : child.end] if b.kind != "heading"]
            if child.end - child.start < 2:
                continue
            if sum(b.is_link for b in blocks) > 1 and self.prose(child) < 0.3 * sum(b.linked for b in blocks):
                self._remove(child)
            else:
                self.drop_link_lists(child)
