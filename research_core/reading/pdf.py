"""A PDF's text, page by page."""

import re
import unicodedata
from collections import Counter
from contextlib import closing
from ctypes import c_double
from itertools import accumulate

import pypdfium2 as pdfium

from research_core.errors import Unreadable
from research_core.reading.limits import MAX_PAGES
from research_core.reading.parsed import Parsed
from research_core.reading.reflow import reflow
from research_core.reading.works import work_id_on

_DIGITS = re.compile(r"\d(?:(?:\r\n)?[-−]?\d)+")
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\xad\u200b\ufeff\uffff]")
_LIGATURES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3]")
_RIGHT_TO_LEFT_SHARE = 0.2
_FILE_NAME = re.compile(r"(?i)untitled|^microsoft \w+ - |\.(?:docx?|pdf|dvi|tex|indd|pptx?|qxd)$")


def read_pdf(content: bytes) -> Parsed:
    try:
        with closing(pdfium.PdfDocument(content)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"The PDF has {len(pdf):,} pages, more than the limit of {MAX_PAGES:,}.")
            pages = [_page_text(pdf, number) for number in range(len(pdf))]
            title, author = pdf.get_metadata_value("Title"), pdf.get_metadata_value("Author")
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise Unreadable("The PDF is encrypted and needs a password; send an unlocked copy.") from None
        raise Unreadable("The PDF is damaged and cannot be opened.") from None
    work_id = work_id_on(pages[0]) if pages else None
    pages = [reflow(page) for page in _without_margins(_unhyphenated(pages))]
    blank = sum(not page for page in pages)
    letters = sum(sum(map(str.isalpha, page)) for page in pages)
    if not letters or blank > 0.9 * len(pages):
        raise Unreadable("The PDF is scanned images with no text; run it through OCR first.")
    # PDFium turns some such words round and not others, which can even lose a negation.
    if sum(len(_RIGHT_TO_LEFT.findall(page)) for page in pages) > _RIGHT_TO_LEFT_SHARE * letters:
        raise Unreadable(
            "The PDF is in a right-to-left script, whose letters cannot be read from a PDF in their true "
            "order; send it as a Word file, a web page or text."
        )
    first_line = next(page for page in pages if page).partition("\n")[0]
    if not title or _FILE_NAME.search(title):
        title = first_line if 8 < len(first_line) < 150 else ""
    return Parsed(
        text="\n\n".join(pages),
        page_starts=list(accumulate((len(page) + 2 for page in pages[:-1]), initial=0)),
        title=title,
        author=author or None,
        work_id=work_id,
    )


def _page_text(pdf: pdfium.PdfDocument, number: int) -> str:
    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
        text = _DIGITS.sub(lambda digits: _with_exponent(layer, digits), layer.get_text_range())
    text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return _NOT_TEXT.sub("", text).replace("\r\n", "\n")


def _with_exponent(layer: pdfium.PdfTextPage, digits: re.Match[str]) -> str:
    """Raised digits after a number are marked, so that 2 to the 30th does not become 230."""

    def place(offset: int) -> tuple[float, float]:
        index = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(layer.raw, offset)
        x, y = c_double(), c_double()
        pdfium.raw.FPDFText_GetCharOrigin(layer.raw, index, x, y)
        return x.value, y.value

    def raised(offset: int) -> bool:
        x, y = place(offset)
        return x > left and 1.5 < y - baseline < 9

    left, baseline = place(digits.start())
    if not raised(digits.end() - 1):
        return digits[0]
    split = next(n for n, sign in enumerate(digits[0]) if not sign.isspace() and raised(digits.start() + n))
    return f"{digits[0][:split].rstrip()}^{digits[0][split:]}"


def _unhyphenated(pages: list[str]) -> list[str]:
    """PDFium marks a hyphen at a line's end with U+FFFE. It stays where it seems to belong to the word."""
    compounds = {word for page in pages for word in re.findall(r"\b\w++-\w+", page)}

    def joined(found: re.Match[str]) -> str:
        compound = f"{found[1]}-{found[2]}"
        return compound if compound in compounds or not found[2][:1].islower() else found[1] + found[2]

    return [re.sub(r"(?<!\w)(\w*+)\ufffe(\w*)", joined, page).replace("\ufffe", "") for page in pages]


def _without_margins(pages: list[str]) -> list[str]:
    """Drops running heads and page numbers: first or last lines that recur, or count up with the pages."""

    def pattern(line: str, number: int) -> str:
        return re.sub(r"\b\d{1,4}\b", lambda found: str(int(found[0]) - number), line, count=1)

    split = [page.strip().split("\n") for page in pages]
    for edge in (0, -1):
        forms = [{lines[edge], pattern(lines[edge], n)} if lines else set() for n, lines in enumerate(split)]
        seen = Counter(form for page in forms for form in page)
        for number, lines in enumerate(split):
            recurs = any(seen[form] >= max(3, len(pages) / 3) for form in forms[number])
            if recurs and len(lines) > 3 and len(lines[edge]) < 100 and (number or edge):
                del lines[edge]
    return ["\n".join(lines) for lines in split]
