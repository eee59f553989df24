"""A report as a file in any format."""

import re
from importlib import import_module
from typing import NamedTuple

import structlog

from research_core.brief import Format
from research_core.errors import FootnoteError
from research_core.report.check import Unfit, missing
from research_core.report.design import Design, load_design
from research_core.report.layout import Composer
from research_core.report.model import Report
from research_core.report.text import shorten

log = structlog.get_logger()

_NAME_CHARS = 50


class Rendered(NamedTuple):
    name: str
    content: bytes
    format: Format
    """The web page, when the format asked for could not show the report."""
    notice: str | None = None


def render(report: Report, format: Format, style: str = "") -> Rendered:
    """Blocks for up to a second or two, so call it in a thread."""
    # Markdown has no design, so a broken design file cannot keep it from anyone.
    design = Design() if format == "md" else load_design(style)
    layout = Composer(report).layout()
    module = import_module(f"research_core.report.formats.{format}")
    try:
        content = module.write(layout, design)
        if missing(report, layout, module.read_back(content)):
            raise Unfit("incomplete")
    except Unfit as unfit:
        if format in ("md", "html"):
            raise FootnoteError(
                f"The {format} file lacks some of the report's sections or citations."
            ) from None
        log.warning("delivering the web page instead", format=format, reason=unfit.notice)
        return render(report, "html", style)._replace(notice=report.label(unfit.notice))
    return Rendered(f"{_stem(layout.title, report.version)}.{format}", content, format)


def _stem(title: str, version: int) -> str:
    words = " ".join(re.findall(r"[^\W_]+", title.lower()))
    stem = shorten(words, _NAME_CHARS).rstrip("… ").replace(" ", "-") or "report"
    return f"{stem}-v{version}" if version > 1 else stem
