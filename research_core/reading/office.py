"""Word, PowerPoint, OpenDocument, RTF and EPUB files."""

import re
import zipfile
from io import BytesIO

import anydoc

from research_core.errors import Unreadable
from research_core.reading.limits import MAX_UNPACKED_BYTES, MEBIBYTE
from research_core.reading.parsed import Parsed

_TEXT_PARTS = re.compile(r"word/(?:document|footnotes)\.xml|ppt/slides/[^/]+\.xml")
_RAISED_DIGITS = re.compile(
    rb'((?:<w:vertAlign w:val="superscript"\s*/>|<a:rPr [^>]*baseline="[1-9]\d*")'
    rb"(?:(?!</[wa]:r>).){0,600}?<[wa]:t(?: [^>]*)?>)(?=(?:-|\xe2\x88\x92)?\d)",
    re.DOTALL,
)
_ENCRYPTED = "The file is encrypted and needs a password; send an unlocked copy."


def read_office(content: bytes) -> Parsed:
    try:
        if content.startswith(b"PK"):
            content = _prepared(content)
        elif "EncryptedPackage".encode("utf-16-le") in content:
            raise Unreadable(_ENCRYPTED)
        kind = anydoc.format_from_bytes(content)
        if kind in ("xlsx", "ods"):
            from research_core.reading.spreadsheet import read_spreadsheet

            return Parsed(text=read_spreadsheet(content))
        if kind is None:
            raise Unreadable("The file is an archive, or a kind of document that cannot be read.")
        markdown = anydoc.to_markdown_bytes(content, kind, ocr="reject")
    except anydoc.EncryptedError:
        raise Unreadable(_ENCRYPTED) from None
    except anydoc.ResourceLimitError:
        raise Unreadable("The file is too large or too deeply nested to read.") from None
    except (anydoc.ConvertError, zipfile.BadZipFile):
        raise Unreadable("The file is damaged and cannot be opened.") from None
    from research_core.reading.markdown import read_markdown

    return read_markdown(markdown, "", front_matter=False)


def _prepared(content: bytes) -> bytes:
    """The package with a `^` before raised digits, which the converter would run into their base."""
    with zipfile.ZipFile(BytesIO(content)) as package:
        if sum(part.file_size for part in package.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(
                f"The file unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEBIBYTE} MiB."
            )
        marked = {}
        for name in filter(_TEXT_PARTS.fullmatch, package.namelist()):
            text, count = _RAISED_DIGITS.subn(rb"\1^", package.read(name))
            if count:
                marked[name] = text
        if not marked:
            return content
        copy = BytesIO()
        with zipfile.ZipFile(copy, "w") as rewritten:
            for name in package.namelist():
                rewritten.writestr(name, marked.get(name) or package.read(name))
        return copy.getvalue()
