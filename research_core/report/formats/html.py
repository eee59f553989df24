"""A web page in one file, which asks nothing of the network."""

from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from itertools import count

import lxml.html

from research_core.report.check import Arrived
from research_core.report.design import Design
from research_core.report.elements import Layout, Run
from research_core.report.templating import fill
from research_core.report.text import columns

_SANS = ["Inter", "Segoe UI", "Helvetica Neue", "Noto Sans"]
_SERIF = ["Charter", "Iowan Old Style", "Sitka Text", "Cambria", "Noto Serif"]
_MONO = ["SF Mono", "Menlo", "Consolas", "DejaVu Sans Mono"]


def write(layout: Layout, design: Design) -> bytes:
    script = fill("page.js")
    logo = design.read_logo()
    # The template numbers each distinct citation as it meets it, and ends with one card for each.
    cards: dict[Run, int] = defaultdict(count(1).__next__)
    return fill(
        "page.html",
        layout=layout,
        design=design,
        fonts=design.fonts(_SANS, _SERIF, _MONO),
        logo=logo and b64encode(logo.png).decode(),
        cards=cards,
        columns=columns,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    ).encode()


def read_back(content: bytes) -> Arrived:
    (main,) = lxml.html.fromstring(content).iter("main")
    return Arrived([heading.text or "" for heading in main.iter("h2")], main.text_content())
