"""The design put into a presentation's theme and master, so that slides added by hand match."""

import io
from typing import Any

import pptx
from lxml import etree
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt

from research_core.report.design import Design
from research_core.report.templating import fill

# In points.
SLIDE_WIDTH, SLIDE_HEIGHT = 960, 540
LEFT, WIDTH = 60, 840
TITLE_TOP, TITLE_HEIGHT, TITLE_WIDTH = 30, 68, 720
TOP, HEIGHT = 120, 356
FOOT_TOP, FOOT_HEIGHT, FOOT_WIDTH = 490, 30, 780
COVER, TEXT, BARE = range(3)

_KEPT_LAYOUTS = ("Title Slide", "Title and Content", "Title Only")
_BOXES = {
    "TITLE": (LEFT, TITLE_TOP, TITLE_WIDTH, TITLE_HEIGHT),
    "CENTER_TITLE": (LEFT, 120, WIDTH, 180),
    "SUBTITLE": (LEFT, 318, WIDTH, 36),
    "BODY": (LEFT, TOP, WIDTH, HEIGHT),
    "OBJECT": (LEFT, TOP, WIDTH, HEIGHT),
    "SLIDE_NUMBER": (LEFT + WIDTH - 50, FOOT_TOP, 50, FOOT_HEIGHT),
}


def points(*box: float) -> list[Pt]:
    return [Pt(length) for length in box]


def place(mirrored: bool, *box: float) -> list[Pt]:
    left, top, width, height = box
    return points(SLIDE_WIDTH - left - width if mirrored else left, top, width, height)


def set_margins(box: Any, margin: int) -> None:
    box.margin_left = box.margin_right = box.margin_top = box.margin_bottom = margin


def fonts(design: Design) -> dict[str, str]:
    """Slides are read from afar, so they take a serif font only from a design that is serif throughout."""
    stacks = design.fonts(["Arial"], ["Georgia" if design.serif == "all" else "Arial"], ["Consolas"])
    return {use: names[0] for use, names in stacks.items()}


def new_presentation(design: Design, mirrored: bool) -> Any:
    presentation: Any = pptx.Presentation()
    presentation.slide_width, presentation.slide_height = points(SLIDE_WIDTH, SLIDE_HEIGHT)
    presentation.element.sldSz.attrib.pop("type", None)
    for layout in list(presentation.slide_layouts):
        if layout.name not in _KEPT_LAYOUTS:
            presentation.slide_layouts.remove(layout)

    master = presentation.slide_master
    colours = {name: colour[1:] for name, colour in design.colours().items()}
    parts = parse_xml(fill("slide_theme.xml", c=colours, font=fonts(design), namespaces=nsdecls("a", "p")))
    theme_part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme = parse_xml(theme_part.blob)
    for root, tag in ((theme, "a:clrScheme"), (theme, "a:fontScheme"), (master.element, "p:txStyles")):
        old = next(root.iter(qn(tag)))
        old.getparent().replace(old, parts.find(qn(tag)))
    theme_part.blob = etree.tostring(theme, xml_declaration=True, encoding="UTF-8", standalone=True)

    for owner in (master, *presentation.slide_layouts):
        for shape in list(owner.placeholders):
            if box := _BOXES.get(shape.placeholder_format.type.name):
                shape.left, shape.top, shape.width, shape.height = place(mirrored, *box)
                set_margins(shape.text_frame, 0)
            else:
                shape.element.getparent().remove(shape.element)
    cover = presentation.slide_layouts[COVER].element.cSld.spTree
    cover.insert(2, parts.find(qn("p:sp")))
    if logo := design.read_logo():
        _, image = master.part.get_or_add_image_part(io.BytesIO(logo.png))
        height = min(30, 105 / logo.aspect)
        corner = place(mirrored, LEFT + WIDTH - height * logo.aspect, TITLE_TOP, height * logo.aspect, height)
        master.element.cSld.spTree.add_pic(900, "Logo", "", image, *corner)
    return presentation
