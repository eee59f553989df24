"""Which files are read, and what one may cost."""

MEBIBYTE = 1 << 20

MAX_BYTES = 50 * MEBIBYTE
MAX_UNPACKED_BYTES = 300 * MEBIBYTE
MAX_CHARACTERS = 20_000_000
MAX_PAGES = 3000
MAX_MEMORY = 768 * MEBIBYTE
MAX_SECONDS = 60.0
MAX_LINKS = 300
MAX_CELLS = 3_000_000
MAX_FILES = 100_000

_KINDS = {
    "html": ".html .htm .xhtml",
    "pdf": ".pdf",
    "office": ".docx .doc .odt .rtf .pptx .ppt .odp .epub",
    "spreadsheet": ".xlsx .xlsm .xlsb .xls .ods",
    "csv": ".csv .tsv",
    "markdown": ".md .markdown .mdx",
    "xml": ".xml .rss .atom",
    "text": ".txt .text .rst .adoc .org .tex .log .json .jsonl .ndjson .yaml .yml",
}
SUFFIXES = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
