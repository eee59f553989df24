"""Inline markup whose meaning would be lost if its text were simply run together."""

import re

from lxml.etree import _Element as Element

from research_core.reading.parsed import one_line


def text_in(element: Element) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


def raised_or_lowered(element: Element, before: str) -> str:
    """2<sup>30</sup> is 2^30, never 230. Reference marks are left out."""
    text = one_line(text_in(element))
    parent = element.getparent()
    if element.tag == "sub":
        return f"_{text}" if before.isdigit() else text
    if element.find(".//a[@href]") is not None or (
        parent is not None and parent.tag == "a" and not before.isalnum()
    ):
        return ""
    if text in ("st", "nd", "rd", "th", "er", "re", "ème", "TM") or not any(map(str.isalnum, text)):
        return text
    return f"^{text}" if re.fullmatch(r"[-−+]?[\w.]+", text) else f"^({text})"


def formula(element: Element) -> str:
    if source := element.get("alttext") or element.findtext(".//annotation"):
        return one_line(source)
    for tag, mark in (("msup", "^"), ("msub", "_"), ("mfrac", "/")):
        for part in element.iter(tag):
            if len(part) == 2:
                part[0].tail, part[1].tail = f"{mark}(", ")"
    return one_line(text_in(element))
