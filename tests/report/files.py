"""What a reader sees in a rendered file, read without the product's own code."""

import io
import zipfile

import lxml.html
import pypdfium2
from lxml import etree
from markdown_it import MarkdownIt

FORMATS = ["md", "html", "pdf", "docx", "pptx"]


def markdown_page(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return lxml.html.fromstring(f"<div>{parser.render(text)}</div>")


def members(content, prefix):
    archive = zipfile.ZipFile(io.BytesIO(content))
    assert len(set(archive.namelist())) == len(archive.namelist())
    return [archive.read(name) for name in archive.namelist() if name.startswith(prefix)]


def visible_text(rendered):
    match rendered.format:
        case "md":
            return markdown_page(rendered.content.decode()).text_content()
        case "html":
            return lxml.html.fromstring(rendered.content).find(".//main").text_content()
        case "pdf":
            return "".join(pdf_pages(rendered.content))
    prefix = "word/document.xml" if rendered.format == "docx" else ("ppt/slides/slide", "ppt/charts/chart")
    roots = map(etree.fromstring, members(rendered.content, prefix))
    return "".join(node.text or "" for root in roots for node in root.iter("{*}t", "{*}v"))


def pdf_pages(content):
    with pypdfium2.PdfDocument(content) as pdf:
        return [page.get_textpage().get_text_bounded() for page in pdf]


def squeezed(text):
    """Without spaces or word joiners. PDFium reads a hyphen that ends a line as U+0002."""
    return "".join(text.split()).translate({0x2060: None, 2: "-"})
