"""Fonts, colours and logo: the default, a deployment's design file, and named styles."""

import colorsys
import io
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from research_core.errors import FootnoteError, first_fault
from research_core.settings import Settings

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
FontName = Annotated[str, Field(pattern=r"^[\w .-]{1,60}$")]

_LOGO_PIXELS = (900, 240)
_GREEN, _AMBER, _RED, _GREY = "#1f8a4c", "#d98a00", "#cf3434", "#808890"
_TONES = {
    "expected": (_GREEN, 0.42),
    "compatible": (_GREEN, 0.16),
    "tension": (_AMBER, 0.28),
    "contradicts": (_RED, 0.40),
    "unknown": (_GREY, 0.20),
    "not_applicable": (_GREY, 0.07),
    "high": (_GREEN, 0.18),
    "medium": (_AMBER, 0.20),
    "low": (_RED, 0.16),
    "notice": (_AMBER, 0.14),
}


class DesignSettings(Settings):
    footnote_design: Path | None = None


@dataclass(frozen=True)
class Logo:
    png: bytes
    aspect: float


class Design(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    body_font: FontName | None = None
    heading_font: FontName | None = None
    code_font: FontName | None = None
    serif: Literal["none", "body", "all"] = "body"
    """Where a serif font stands in for one that is unset or not installed."""
    font_folder: Path | None = None
    accent: Colour = "#0f6468"
    ink: Colour = "#1c2429"
    paper: Colour = "#ffffff"
    page_size: Literal["a4", "us-letter"] = "a4"
    logo: Path | None = None

    def colours(self) -> dict[str, str]:
        """Every colour that a format may use, by name."""
        return {
            "accent": self.accent,
            "ink": self.ink,
            "paper": self.paper,
            "muted": _mix(self.paper, self.ink, 0.68),
            "rule": _mix(self.paper, self.ink, 0.16),
            "tint": _mix(self.paper, self.accent, 0.07),
            "caution": _mix(self.ink, _AMBER, 0.6),
            **{tone: _mix(self.paper, colour, share) for tone, (colour, share) in _TONES.items()},
        }

    def fonts(self, sans: list[str], serif: list[str], mono: list[str]) -> dict[str, list[str]]:
        """The fonts for each use, best first: the design's own, then those that suit the format."""
        stacks = {
            "body": [self.body_font, *(sans if self.serif == "none" else serif)],
            "heading": [self.heading_font, *(serif if self.serif == "all" else sans)],
            "code": [self.code_font, *mono],
        }
        return {use: [name for name in stack if name] for use, stack in stacks.items()}

    def in_the_dark(self) -> "Design":
        if sum(_channels(self.paper)) < sum(_channels(self.ink)):
            return self
        accent = _with_lightness(self.accent, 0.66)
        return self.model_copy(update={"accent": accent, "ink": "#e6eaec", "paper": "#15191d"})

    def on_paper(self) -> "Design":
        """Browsers print no background, so a dark design gets dark ink."""
        if self.in_the_dark() is not self:
            return self
        accent = _with_lightness(self.accent, 0.27)
        return self.model_copy(update={"accent": accent, "ink": self.paper, "paper": "#ffffff"})

    def read_logo(self) -> Logo | None:
        if not self.logo:
            return None
        from PIL import Image

        png = io.BytesIO()
        try:
            with Image.open(self.logo) as original:
                image = original.convert("RGBA")
        except OSError:
            raise FootnoteError(f"The logo {self.logo.name} cannot be read as a PNG or JPEG image.") from None
        image.thumbnail(_LOGO_PIXELS)
        image.save(png, "PNG")
        return Logo(png.getvalue(), image.width / image.height)


class _Style(Design):
    also: list[Annotated[str, Field(min_length=1)]] = []


class _DesignFile(Design):
    styles: dict[str, _Style] = {}


def load_design(style: str = "") -> Design:
    """The deployment's design under the first style that the text names."""
    path = DesignSettings.load().footnote_design
    deployment = _read(path) if path else _DesignFile()
    built_in = tomllib.loads(Path(__file__).with_name("styles.toml").read_text(encoding="utf-8"))
    styles = [*deployment.styles.items(), *_DesignFile(styles=built_in).styles.items()]
    chosen = next((found for name, found in styles if _mentions(style, [name, *found.also])), None)
    values: dict[str, Any] = deployment.model_dump(exclude={"styles"})
    if chosen:
        values |= chosen.model_dump(exclude={"also"}, exclude_unset=True)
    for key in ("logo", "font_folder"):
        if path and values[key]:
            values[key] = path.expanduser().parent / values[key]
    return Design(**values)


def _mentions(text: str, words: list[str]) -> bool:
    """An English word must be whole ("informal" is not "formal"); in other scripts a stem will do."""
    return any(re.search(rf"(?<![a-z-]){re.escape(word)}(?![a-z])", text, re.IGNORECASE) for word in words)


def _read(path: Path) -> _DesignFile:
    try:
        return _DesignFile.model_validate(tomllib.loads(path.expanduser().read_text(encoding="utf-8-sig")))
    except OSError as error:
        reason = str(error.strerror).lower()
    except ValidationError as error:
        keys, fault = first_fault(error)
        reason = f"{'.'.join(keys)}: {fault.lower()}"
    except ValueError as error:
        reason = f"it is not TOML ({error})"
    raise FootnoteError(f"The design file {path.name} in FOOTNOTE_DESIGN cannot be used: {reason}.")


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def _with_lightness(colour: str, lightness: float) -> str:
    hue, _, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in _channels(colour)))
    channels = colorsys.hls_to_rgb(hue, lightness, min(saturation, 0.55))
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _mix(base: str, other: str, share: float) -> str:
    pairs = zip(_channels(base), _channels(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()
