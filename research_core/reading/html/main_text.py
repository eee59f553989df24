"""Tells a page's own text from what surrounds it."""

from research_core.reading.html.blocks import Block, Box


def main_blocks(blocks: list[Block], page: Box) -> list[Block]:
    dropped: set[int] = set()

    def drop(box: Box) -> None:
        if box.role in ("hidden", "furniture", "comments") and box.end - box.start < len(blocks) / 2:
            dropped.update(range(box.start, box.end))
        for child in box.children:
            drop(child)

    drop(page)
    return [block for number, block in enumerate(blocks) if number not in dropped]
